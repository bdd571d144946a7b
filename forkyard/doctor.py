"""Checks that this machine can be a host. Each failure comes with its remedy."""

import os
import platform
import re
import shutil
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from forkyard import ssh_port, system_packages
from forkyard.config import MIB, PACKAGE_DIR, SetupError, config
from forkyard.oidc import oidc
from sandboxes.errors import Problem
from workers import stores
from workers.linux import cgroups, libc, loop, mounts, network, programs

OLDEST_KERNEL = (5, 19)
_TEMPLATE_BUILD_MB = 3072
_NOT_IN_A_CONTAINER = "Run Forkyard on a machine or in a VM, not in an unprivileged container."
_EMULATED = (
    "works, but emulated, because there is no KVM here. That is slow, and QEMU's makers do not "
    "count it as a security boundary."
)


class Unfit(Exception):
    def __init__(self, finding: str, remedy: str) -> None:
        super().__init__(f"{finding}\n        {remedy}")


class Skipped(Exception):
    """The check depends on another that failed."""


def _kernel() -> str:
    release, machine = platform.release(), platform.machine()
    if sys.platform != "linux" or machine not in ("x86_64", "aarch64"):
        raise Unfit(f"this is {platform.system()} on {machine}", "Use Linux on x86_64 or aarch64.")
    if tuple(map(int, re.findall(r"\d+", release)[:2])) < OLDEST_KERNEL:
        raise Unfit(
            f"Linux {release} cannot put an overlay on idmapped mounts",
            "Use Linux 5.19 or later, as in Debian 12 and Ubuntu 24.04.",
        )
    return f"Linux {release} on {machine}"


def _root() -> str:
    if os.geteuid() != 0:
        raise Unfit("this user is not root and cannot use sudo", "Run Forkyard as root.")
    capabilities = re.search(r"CapEff:\s+(\w+)", Path("/proc/self/status").read_text())
    if not capabilities or not int(capabilities[1], 16) >> 21 & 1:
        raise Unfit("root lacks CAP_SYS_ADMIN here", _NOT_IN_A_CONTAINER)
    return "root can make mounts and namespaces"


def _needs_root() -> None:
    try:
        _root()
    except Unfit:
        raise Skipped("needs root") from None


def _packages() -> str:
    if missing := system_packages.missing():
        raise Unfit(f"missing {', '.join(missing)}", system_packages.remedy(missing))
    if not shutil.which(config().oci_runtime):
        raise Unfit(
            f"{config().oci_runtime} is not installed",
            "Install it, or unset FORKYARD_OCI_RUNTIME to use runc.",
        )
    return "all installed"


def _cgroups() -> str:
    present = cgroups.controllers() if cgroups.ROOT.is_dir() else set()
    if missing := {"cpu", "freezer", "memory", "pids"} - present:
        raise Unfit(
            f"no {', '.join(sorted(missing))} controller in {cgroups.ROOT}",
            "Mount cgroups there, and boot without `cgroup_disable` (on a Raspberry Pi, with "
            "`cgroup_enable=memory`).",
        )
    return "v2" if cgroups.is_v2() else "v1"


def _user_namespaces() -> str:
    _needs_root()
    try:
        with mounts.user_namespace("0 100000 1", "0 100000 1"):
            return "available"
    except OSError as error:
        raise Unfit(str(error), "Run `sysctl -w user.max_user_namespaces=65536`.") from None


def _file_systems() -> str:
    _needs_root()
    kinds = ("ext4", "overlay", "xfs")
    for kind in kinds:
        try:
            # This loads the module if there is one.
            os.close(libc.call("fsopen", kind.encode(), 1))
        except OSError:
            raise Unfit(
                f"the kernel has no {kind}",
                f"Install your kernel's modules package, then run `modprobe {kind}`.",
            ) from None
    return ", ".join(kinds)


def _disks() -> str:
    """Mount a tiny disk the way that a sandbox's is mounted."""
    _needs_root()
    if not shutil.which("mkfs.ext4"):
        raise Skipped("needs e2fsprogs")
    with tempfile.TemporaryDirectory() as scratch:
        image, target = Path(scratch, "disk.img"), Path(scratch, "disk")
        target.mkdir()
        try:
            programs.run("mkfs.ext4", "-q", "-b", str(loop.BLOCK_SIZE), image, "1M")
            with loop.device(image) as device:
                mounts.mount("ext4", target, {"source": device})
        except OSError as error:
            raise Unfit(str(error), f"Run `modprobe loop`. {_NOT_IN_A_CONTAINER}") from None
        finally:
            mounts.remove(target)
    return "a test disk mounts"


def _network() -> str:
    """Route a scratch namespace the way that a sandbox's is routed."""
    _needs_root()
    try:
        network.probe()
    except OSError as error:
        raise Unfit(
            f"a network namespace cannot be given a NAT rule: {error.strerror}",
            "Install your kernel's modules package, then run "
            "`modprobe -a nf_tables nft_chain_nat nft_redir`.",
        ) from None
    return "nftables can redirect"


def _storage() -> str:
    settings = config()
    is_new = not any((settings.data_dir / name).exists() for name in ("pool", "pool.img"))
    # An old pool that has filled must still open, so that sandboxes can be deleted.
    needs = {"FORKYARD_DATA_DIR": (settings.data_dir, 4 * settings.pool_reserve_mb * is_new)}
    if is_new and not any(settings.cache_dir.glob("template-*/*.img")):
        needs["FORKYARD_CACHE_DIR"] = (settings.cache_dir, _TEMPLATE_BUILD_MB)
    for variable, (folder, needed_mb) in needs.items():
        if (free_mb := _free_mb(folder)) < needed_mb:
            raise Unfit(
                f"{folder} has {free_mb} MB free and needs {needed_mb} MB",
                f"Free some space, or point {variable} at a larger disk.",
            )
    if settings.pool_size_mb and settings.pool_size_mb < 4 * settings.pool_reserve_mb:
        raise Unfit(
            f"a pool of {settings.pool_size_mb} MB is too small for its reserve",
            "Make FORKYARD_POOL_SIZE_MB at least four times FORKYARD_POOL_RESERVE_MB, which is "
            f"{settings.pool_reserve_mb}.",
        )
    return f"{_free_mb(settings.data_dir) // 1024} GB free for {settings.data_dir}"


def _free_mb(folder: Path) -> int:
    nearest = next(path for path in (folder, *folder.parents) if os.path.exists(path))
    return shutil.disk_usage(nearest).free // MIB


def _front_end() -> str:
    if not any((PACKAGE_DIR.parent / "ide/static/app").glob("**/manifest.json")):
        raise Unfit("it has not been built", "Run `scripts/start` in the checkout.")
    return "built"


def _archive_store() -> str:
    if not config().archive_url:
        return f"the folder {config().data_dir / 'archive'}"
    _needs_root()
    try:
        stores.current().check()
    except Problem as problem:
        raise Unfit(
            problem.detail,
            "Put the store right, or correct FORKYARD_ARCHIVE_URL and the AWS_* variables. Until "
            "then no sandbox can be archived, and archived ones cannot wake.",
        ) from None
    return f"{stores.current().url} can be written and read"


def _ssh() -> str:
    settings = config()
    if not settings.ssh_enabled:
        return "turned off"
    if port := ssh_port.current():
        return f"the server listens on {settings.ssh_bind} port {port}"
    try:
        with ssh_port.listen() as listener:
            return f"{settings.ssh_bind} port {listener.getsockname()[1]} is free"
    except OSError as error:
        raise Unfit(ssh_port.failure(error), ssh_port.REMEDY) from None


def _sign_in() -> str:
    if not (settings := oidc()):
        return "by password"
    from forkyard import oidc_discovery

    try:
        oidc_discovery.check(settings)
    except oidc_discovery.ProviderFault as fault:
        raise Unfit(
            str(fault),
            "Put the provider right, or correct the FORKYARD_OIDC_* variables. Until then nobody "
            "can sign in through it, but `forkyard login-link NAME` works.",
        ) from None
    return f"{settings.issuer} answers. It must allow the redirect URI {settings.callback_url}"


CHECKS: dict[str, Callable[[], str]] = {
    "Kernel": _kernel,
    "Privileges": _root,
    "System packages": _packages,
    "Cgroups": _cgroups,
    "User namespaces": _user_namespaces,
    "File systems": _file_systems,
    "Loop devices": _disks,
    "Network": _network,
    "Storage": _storage,
    "Front end": _front_end,
}
# A server starts without these: a store that is down must not keep people from their local disks.
SERVICE_CHECKS: dict[str, Callable[[], str]] = {
    "Archive store": _archive_store,
    "Sign-in": _sign_in,
    "SSH": _ssh,
}


def _runtimes() -> list[tuple[str, str]]:
    """One that does not work is a failure only if a setting asks for it."""
    if os.geteuid() != 0:
        return [("skip", "Runtimes: needs root")]
    import django

    django.setup()
    from workers.runtimes import RUNTIMES

    asked_for, findings = config().runtimes_asked_for, []
    for name, runtime in RUNTIMES.items():
        found = runtime.availability()
        if found.problem and name in asked_for:
            verdict, text = "FAIL", f"{asked_for[name]} asks for it.\n        {found.problem}"
        elif found.problem:
            verdict, text = "no", found.problem
        else:
            verdict, text = "ok", _EMULATED if found.is_emulated else "works"
        findings.append((verdict, f"Runtime {name}: {text}"))
    return findings


def examine(checks: dict[str, Callable[[], str]]) -> list[tuple[str, str]]:
    """For each check, its verdict (ok, FAIL or skip) and what it found."""
    findings = []
    for name, check in checks.items():
        try:
            findings.append(("ok", f"{name}: {check()}"))
        except Skipped as reason:
            findings.append(("skip", f"{name}: {reason}"))
        except Unfit as reason:
            findings.append(("FAIL", f"{name}: {reason}"))
    return findings


def _lines(findings: list[tuple[str, str]]) -> str:
    return "\n".join(f"  {verdict:4}  {text}" for verdict, text in findings)


def report() -> bool:
    findings = examine(CHECKS | SERVICE_CHECKS) + _runtimes()
    is_fit = all(verdict in ("ok", "no") for verdict, _ in findings)
    print(_lines(findings))
    print(f"\nThis machine {'can' if is_fit else 'cannot yet'} run Forkyard.")
    return is_fit


def require_fit() -> None:
    if failures := [finding for finding in examine(CHECKS) if finding[0] == "FAIL"]:
        raise SetupError(f"This machine cannot yet run Forkyard.\n{_lines(failures)}")
