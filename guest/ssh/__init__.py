"""What an SSH client expects of a machine, and a template may lack: SFTP and scp servers.

Each is a process of the agent's own Python that runs as the user, so the kernel checks access.
"""

from guest import processes


def command_line(program: str, command: str | None) -> list[str]:
    """Runs the program, or a shell command to which it stands in for a missing one."""
    argv = processes.own_python(f"guest.ssh.{program}")
    if command is None:
        return argv
    stand_in = f'{program}() {{ {" ".join(argv)} "$@"; }}'
    return processes.shell_command(f"command -v {program} >/dev/null || {stand_in}\n{command}")
