"""The kernels that are installed, found where Jupyter looks for them."""

import json
import os
from contextlib import suppress
from typing import NamedTuple

from guest import pipes, users
from guest.notebooks import USER
from guest.protocol import Message, Stream, StreamError

DEFAULT = "python3"
MAX_SPECS = 100


class Spec(NamedTuple):
    name: str
    display_name: str
    language: str
    argv: list[str]
    env: dict[str, str]
    interrupts_by_message: bool

    def describe(self) -> Message:
        return {"name": self.name, "display_name": self.display_name, "language": self.language}


def installed(env: dict[str, str]) -> dict[str, Spec]:
    env = users.look_up(USER).environment() | env
    data_home = env.get("XDG_DATA_HOME") or f"{env['HOME']}/.local/share"
    roots = [
        *env.get("JUPYTER_PATH", "").split(":"),
        env.get("JUPYTER_DATA_DIR") or f"{data_home}/jupyter",
        # A virtual environment or conda on the PATH keeps its own.
        *(f"{os.path.dirname(folder)}/share/jupyter" for folder in env["PATH"].split(":")),
        *("/usr/local/share/jupyter", "/usr/share/jupyter"),
    ]
    specs: dict[str, Spec] = {}
    for root in filter(None, roots):
        with suppress(OSError):
            for name in sorted(os.listdir(f"{root}/kernels")):
                if len(specs) < MAX_SPECS and (spec := _read(f"{root}/kernels/{name}")):
                    specs.setdefault(spec.name, spec)
    return specs


def _read(folder: str) -> Spec | None:
    name = os.path.basename(folder).lower()
    try:
        fields = json.loads(pipes.read_small_file(f"{folder}/kernel.json"))
        argv = [word.replace("{resource_dir}", folder) for word in fields["argv"]]
        spec = Spec(
            name,
            str(fields.get("display_name") or name)[:200],
            str(fields.get("language") or "")[:200],
            argv,
            {key: str(value) for key, value in (fields.get("env") or {}).items()},
            fields.get("interrupt_mode") == "message",
        )
    except (ValueError, KeyError, TypeError, AttributeError):
        return None
    return spec if argv and "".join(spec[:3]).isprintable() else None


def find(env: dict[str, str], name: str | None, language: str | None = None) -> Spec:
    """The kernel of that name, or else one for the language."""
    specs = installed(env)
    wanted = (name or language or DEFAULT).lower()
    if wanted in specs:
        return specs[wanted]
    language = (language or ("python" if wanted == DEFAULT else wanted)).lower()
    for spec in sorted(specs.values(), key=lambda spec: spec.name != DEFAULT):
        if spec.language.lower() == language:
            return spec
    advice = f"These are: {', '.join(specs)}." if specs else "Try `pip install ipykernel`."
    raise StreamError("kernel_not_found", f"No kernel {wanted[:80]!r} is installed. {advice}")


async def list_installed(stream: Stream, env: dict[str, str]) -> Message:
    return {"items": [spec.describe() for spec in installed(env).values()]}
