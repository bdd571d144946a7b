"""The system packages that a host needs, and installing those that it lacks."""

import os
import shutil
import subprocess
from collections.abc import Iterable

from forkyard.config import SetupError, config
from forkyard.privileges import SYSTEM_PATH
from workers.images.debian import KEYRING

_PROGRAMS = {
    "mkfs.ext4": "e2fsprogs",
    "mkfs.xfs": "xfsprogs",
    "mmdebstrap": "mmdebstrap",
    "gpgv": "gpgv",
    "mount": "mount",
    "setpriv": "util-linux",
    "unshare": "util-linux",
    "useradd": "passwd",
}


def redis_program() -> str | None:
    """Debian's redis-server is a link to redis-check-rdb, which acts on the name it is given.

    Taking that from redis-tools avoids the redis-server package, which starts a system service.
    """
    names = ("redis-server", "valkey-server", "redis-check-rdb")
    return next(filter(None, (shutil.which(name, path=SYSTEM_PATH) for name in names)), None)


def missing() -> list[str]:
    """By their names in Debian and Ubuntu."""
    packages = {package for program, package in _PROGRAMS.items() if not shutil.which(program)}
    if config().oci_runtime == "runc" and not shutil.which("runc"):
        packages.add("runc")
    if not config().external_redis_url and not redis_program():
        packages.add("redis-tools")
    if not KEYRING.exists():
        packages.add("debian-archive-keyring")
    return sorted(packages)


def remedy(packages: Iterable[str]) -> str:
    if shutil.which("apt-get"):
        return "Run `forkyard setup`, which installs them with apt."
    return (
        f"Install your distribution's equivalents of these Debian packages: {' '.join(packages)}."
    )


def install_missing() -> None:
    packages = missing()
    if not packages:
        return
    if not shutil.which("apt-get"):
        raise SetupError(f"Some system packages are missing. {remedy(packages)}")
    print(f"Installing system packages: {' '.join(packages)}", flush=True)
    # needrestart would otherwise ask questions, or restart other people's services.
    env = os.environ | {"DEBIAN_FRONTEND": "noninteractive", "NEEDRESTART_SUSPEND": "1"}
    apt = ["apt-get", "-q", "-y", "-o", "DPkg::Lock::Timeout=300"]
    # One broken third-party source fails the update, and need not fail the install.
    subprocess.run([*apt, "update"], env=env, stdin=subprocess.DEVNULL)
    install = [*apt, "install", "--no-install-recommends", *packages]
    if subprocess.run(install, env=env, stdin=subprocess.DEVNULL).returncode != 0:
        raise SetupError(
            f"apt could not install {' '.join(packages)}: see its messages above. On Ubuntu, "
            "they need the `universe` component."
        )
