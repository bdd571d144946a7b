"""Reading a devcontainer.json. Whatever is not honoured is named in a note."""

import json
import posixpath
import re
import shlex
from collections.abc import Mapping
from typing import Any

import json5
from pydantic import BaseModel

from sandboxes.errors import Invalid
from sandboxes.templates import sources

PATHS = (".devcontainer/devcontainer.json", ".devcontainer.json")
MAX_BYTES = 64 * 1024
MAX_COMMANDS = 8
MAX_PORTS = 32

_MAX_NOTES = 30
_MAX_VALUE = 8192
# These ask for nothing to be done.
_DESCRIPTIVE = ("name", "$schema")
_PORT = re.compile(r"(?:localhost:|127\.0\.0\.1:)?([0-9]{1,5})(?:\.0)?")
_VARIABLE = re.compile(r"\$\{(containerEnv|localEnv|env):([^}:]*)(?::([^}]*))?\}|\$\{(\w+)\}")


class DevContainer(BaseModel):
    image: str | None = None
    env: dict[str, str] = {}
    post_create: dict[str, str] = {}
    """Shell text by name. A single command's name is empty."""
    post_start: dict[str, str] = {}
    ports: list[int] = []
    notes: list[str] = []


def read(content: bytes, folder: str, env: Mapping[str, str]) -> DevContainer:
    """`folder` is the repository's, and `env` has what `${containerEnv:NAME}` stands for."""
    reader, found = _Reader(folder, env), DevContainer()
    for key, value in _parse(content).items():
        if value is None or key in _DESCRIPTIVE:
            continue
        try:
            if key == "image":
                found.image = sources.checked_image(reader.text(value))
            elif key == "containerEnv":
                found.env = reader.variables(value)
            elif key == "postCreateCommand":
                found.post_create = reader.commands(value)
            elif key == "postStartCommand":
                found.post_start = reader.commands(value)
            elif key == "forwardPorts":
                found.ports = reader.ports(value)
            else:
                reader.notes.append(f"{_shown(key)} is not supported, and was ignored.")
        except ValueError as error:
            reader.notes.append(f"{key} was ignored: it {error}.")
    found.notes = reader.notes[:_MAX_NOTES]
    if more := reader.notes[_MAX_NOTES:]:
        found.notes.append(f"{len(more)} more settings were ignored.")
    return found


def _parse(content: bytes) -> dict[str, Any]:
    try:
        if len(content) > MAX_BYTES:
            raise ValueError(f"it is larger than {MAX_BYTES // 1024} KB")
        text = content.decode(json.detect_encoding(content))
        if not text.strip():
            raise ValueError("it is empty")
        settings = json5.loads(re.sub(r"\r\n?", "\n", text))
        if not isinstance(settings, dict):
            raise ValueError("it must hold one object, in braces")
    except UnicodeError:
        cause = "it is not UTF-8 text. Save it as UTF-8"
    except RecursionError:
        cause = "it is nested too deeply"
    except ValueError as error:
        cause = re.sub(r"^<string>:(\d+) ", r"line \1: ", str(error))
    else:
        return settings
    raise Invalid("invalid_devcontainer", f"devcontainer.json cannot be read: {cause}.")


def _shown(value: object) -> str:
    return json.dumps(value)[:80]


class _Reader:
    def __init__(self, folder: str, env: Mapping[str, str]) -> None:
        self.notes: list[str] = []
        self._env = env
        self._places = {
            f"{side}WorkspaceFolder{part}": value
            for side in ("container", "local")
            for part, value in (("", folder), ("Basename", posixpath.basename(folder)))
        }

    def text(self, value: object) -> str:
        if not isinstance(value, str):
            raise ValueError(f"must have text where it has {_shown(value)}")
        text = _VARIABLE.sub(self._substitute, value)
        # JSON spells a character beyond the first 65,536 as two halves.
        text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        if "\0" in text or len(text) > _MAX_VALUE:
            raise ValueError(f"must have no NUL, and at most {_MAX_VALUE} characters in a value")
        return text

    def _substitute(self, match: re.Match[str]) -> str:
        scope, name, default, place = match.groups()
        if place:  # Any other is the shell's.
            return self._places.get(place, match[0])
        if scope == "containerEnv":
            # In a command, the shell knows more: the image's variables, and secrets.
            return self._env.get(name, default if default is not None else f"${{{name}}}")
        self.notes.append(
            f"{_shown(match[0])} is not supported, and was read as {_shown(default or '')}."
        )
        return default or ""

    def variables(self, value: object) -> dict[str, str]:
        if not isinstance(value, dict):
            raise ValueError("must be an object of names and values")
        env = {}
        for name, item in value.items():
            if not (name.isascii() and name.isidentifier()):
                self.notes.append(f"containerEnv: {_shown(name)} is not a variable's name.")
            elif item is not None:
                env[name] = self.text(json.dumps(item) if isinstance(item, int | float) else item)
        if sum(map(len, env.values())) > MAX_BYTES:
            raise ValueError(f"must hold at most {MAX_BYTES // 1024} KB")
        return env

    def commands(self, value: object) -> dict[str, str]:
        named = value if isinstance(value, dict) else {"": value}
        if len(named) > MAX_COMMANDS:
            raise ValueError(f"must have at most {MAX_COMMANDS} commands")
        texts = {
            re.sub(r"[^a-z0-9]+", "-", name.lower())[:30] + f"-{number}" * bool(name): (
                shlex.join(map(self.text, item)) if isinstance(item, list) else self.text(item)
            )
            for number, (name, item) in enumerate(named.items(), 1)
        }
        return {name: text for name, text in texts.items() if text.strip()}

    def ports(self, value: object) -> list[int]:
        ports: list[int] = []
        for item in value if isinstance(value, list) else [value]:
            match = _PORT.fullmatch(str(item).strip())
            if match and 1 <= int(match[1]) <= 65_535 and len(ports) < MAX_PORTS:
                ports.append(int(match[1]))
            else:
                self.notes.append(
                    f"forwardPorts: {_shown(item)} was ignored. Up to {MAX_PORTS} of the sandbox's "
                    "own ports can be forwarded."
                )
        return list(dict.fromkeys(ports))
