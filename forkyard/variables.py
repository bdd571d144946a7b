"""Reading FORKYARD_* variables. A bad value is an error that names its variable."""

import os
import re
from pathlib import Path
from urllib.parse import urlsplit

from sandboxes.network import rules

# A setting whose name ends so may be given in a file instead.
_SECRETS = ("_KEY", "_SECRET", "_TOKEN", "_URL")


class SetupError(Exception):
    """Something the operator must put right. The command line prints it without a traceback."""


def read_secret_files() -> None:
    """Replace each FORKYARD_*_FILE with the variable that it stands for."""
    for variable in list(os.environ):
        found = re.fullmatch(r"FORKYARD_(\w+)_FILE", variable)
        if found and found[1].endswith(_SECRETS):
            os.environ[f"FORKYARD_{found[1]}"] = read_text(found[1]) or ""
            del os.environ[variable]


def read_text(name: str) -> str | None:
    text = os.environ.get(f"FORKYARD_{name}", "").strip() or None
    if not name.endswith(_SECRETS) or not (path := read_path(f"{name}_FILE")):
        return text
    if text:
        raise SetupError(f"Set FORKYARD_{name} or FORKYARD_{name}_FILE, not both.")
    try:
        text = path.read_text(errors="replace").strip()
    except OSError as error:
        raise SetupError(f"FORKYARD_{name}_FILE: cannot read {path}: {error.strerror}.") from None
    if not text:
        raise SetupError(f"FORKYARD_{name}_FILE: {path} is empty.")
    return text


def read_number(name: str, least: int = 1, most: int = 2**31 - 1) -> int | None:
    text = read_text(name)
    if text is None:
        return None
    if not (text.isascii() and text.isdigit() and least <= int(text) <= most):
        raise SetupError(
            f"FORKYARD_{name} must be a whole number from {least} to {most}, not {text!r}."
        )
    return int(text)


def read_seconds(name: str, default: int | None) -> int | None:
    try:
        return None if read_text(name) == "never" else read_number(name) or default
    except SetupError as error:
        raise SetupError(f"{error} To turn it off, say `never`.") from None


def read_choice(name: str, default: str, *others: str) -> str:
    text = (read_text(name) or default).lower()
    if text not in (default, *others):
        choices = ", ".join((default, *others))
        raise SetupError(f"FORKYARD_{name} must be one of {choices}, not {text!r}.")
    return text


def read_token(name: str) -> str | None:
    if (text := read_text(name)) and len(text) < 16:
        raise SetupError(f"FORKYARD_{name} must have at least 16 characters.")
    return text


def read_path(name: str) -> Path | None:
    text = read_text(name)
    if text and not text.startswith("/"):
        raise SetupError(f"FORKYARD_{name} must be an absolute path, not {text!r}.")
    return Path(text) if text else None


def read_url(name: str, *schemes: str) -> str | None:
    text = read_text(name)
    prefixes = tuple(f"{scheme}://" for scheme in schemes)
    if text is not None and not text.startswith(prefixes):
        # The value is left out of the message: it may hold a password.
        raise SetupError(f"FORKYARD_{name} must start with {' or '.join(prefixes)}.")
    return text


def read_origin(name: str) -> str | None:
    text = read_url(name, "http", "https")
    if text is None:
        return None
    try:
        parts = urlsplit(text)
        sound = parts.hostname and parts.port != 0 and not parts.path.strip("/")
    except ValueError:
        sound = False
    if not sound:
        raise SetupError(
            f"FORKYARD_{name} must be an address with no path, such as "
            f"https://forkyard.example.org, not {text!r}."
        )
    return f"{parts.scheme}://{parts.netloc.lower()}"


def read_gateway_url(name: str) -> str | None:
    text = read_url(name, "tls", "tcp")
    if text and not re.fullmatch(r"\w+://([\w.-]+|\[[0-9a-fA-F:.]+\]):[0-9]{4,5}", text):
        raise SetupError(
            f"FORKYARD_{name} must have a host and a port from 1024 up, such as "
            f"tls://host1.example.org:7443, not {text!r}."
        )
    return text


def read_host_and_port(name: str) -> tuple[str, int] | None:
    if (text := read_text(name)) is None:
        return None
    found = re.fullmatch(r"(?:([\w.-]+)|\[([0-9a-f:.]+)\]):([0-9]{1,5})", text.lower(), re.ASCII)
    if not found or not 0 < int(found[3]) < 65_536:
        raise SetupError(
            f"FORKYARD_{name} must be a host and a port, such as ssh.example.org:22, not {text!r}."
        )
    return found[1] or found[2], int(found[3])


def read_domain(name: str) -> str | None:
    if (text := read_text(name)) is None:
        return None
    domain = text.lower().removeprefix("*").strip(".")
    host, _, port = domain.partition(":")
    if not rules.is_name(host) or rules.as_address(host) or not re.fullmatch(r"[0-9]{0,5}", port):
        raise SetupError(
            f"FORKYARD_{name} must be a domain whose subdomains all lead to this server, such as "
            f"preview.example.net, not {text!r}."
        )
    return domain


def read_address_rules(name: str) -> tuple[str, ...]:
    try:
        return tuple(
            str(rules.parse(item)) for item in (read_text(name) or "").replace(",", " ").split()
        )
    except ValueError as error:
        raise SetupError(f"FORKYARD_{name}: {error}") from None
