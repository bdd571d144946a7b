"""Becoming root, and the unprivileged user that most of the server runs as."""

import os
import pwd
import shutil
import sys
from contextlib import suppress
from typing import NoReturn

from forkyard.config import SetupError, config
from workers.linux import programs

SYSTEM_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
_PASSED_THROUGH_SUDO = ("FORKYARD_", "AWS_", "SSL_CERT_", "NO_COLOR")


def use_system_path() -> None:
    """Users' paths often lack sbin, and root should prefer the system's programs to theirs."""
    os.environ["PATH"] = f"{SYSTEM_PATH}:{os.environ.get('PATH', '')}".rstrip(":")


def become_root(arguments: list[str]) -> None:
    """Return at once as root. Otherwise, run the same command again through sudo."""
    if os.geteuid() == 0:
        return
    if not shutil.which("sudo"):
        raise SetupError("This command needs root, and sudo is not installed. Run it as root.")
    _exec_sudo(arguments)


def can_do_without_root() -> bool:
    """Whether this user is meant to run web, gateway or beat as they are."""
    with suppress(KeyError):
        if pwd.getpwuid(os.geteuid()).pw_name == config().service_user:
            return True
    return not shutil.which("sudo")


def _exec_sudo(arguments: list[str]) -> NoReturn:
    # Root has another home, so relative and ~ paths are settled here.
    os.environ["FORKYARD_DATA_DIR"] = str(config().data_dir)
    os.environ["FORKYARD_CACHE_DIR"] = str(config().cache_dir)
    kept = [
        name
        for name in os.environ
        if name.startswith(_PASSED_THROUGH_SUDO) or name.lower().endswith("_proxy")
    ]
    prompt = "Forkyard needs root to isolate sandboxes. Password for %p: "
    sudo = ["sudo", f"--preserve-env={','.join(kept)}", f"--prompt={prompt}"]
    os.execvp("sudo", [*sudo, *python("forkyard"), *arguments])


def python(module: str) -> list[str]:
    """-P keeps the working folder off root's module path. -B leaves no root-owned files behind."""
    return [sys.executable, "-P", "-B", "-m", module]


def service_user() -> pwd.struct_passwd:
    """Created on first use."""
    name = config().service_user
    try:
        user = pwd.getpwnam(name)
    except KeyError:
        _add_user(name)
        user = pwd.getpwnam(name)
    if user.pw_uid == 0 or user.pw_gid == 0:
        raise SetupError(f"FORKYARD_USER must be an unprivileged user, and {name} is not.")
    return user


def _add_user(name: str) -> None:
    try:
        programs.run(
            *("useradd", "--system", "--user-group", "--no-create-home"),
            *("--home-dir", "/nonexistent", "--shell", "/usr/sbin/nologin", name),
        )
    except OSError as error:
        # Another server may have added it in the same moment.
        if name not in (entry.pw_name for entry in pwd.getpwall()):
            raise SetupError(
                f"Cannot add the system user {name}: {error}. Name an existing unprivileged user "
                "in FORKYARD_USER."
            ) from error
