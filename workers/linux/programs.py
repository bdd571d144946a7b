import subprocess
from pathlib import Path


class ProgramFailed(OSError):
    pass


def run(*command: str | Path) -> str:
    """The program's output, or an error that quotes the end of it."""
    result = subprocess.run(
        command,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
    )
    if result.returncode != 0:
        raise ProgramFailed(f"{command[0]} failed: {result.stdout.strip()[-1000:]}")
    return result.stdout
