"""The system's podman with runc, on storage, settings and cgroups of its own."""

import json
import os
import secrets
import select
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from bench import host
from bench.harness import BenchError
from bench.systems.base import Output
from workers.linux import cgroups, files

_BASE_IMAGE = "localhost/base"
_AS_USER = ("--user=user", "--workdir=/home/user")
_TIMEOUT_S = 600
# No setting moves these. Children come first.
_FIXED_PATHS = (
    "/var/lib/containers/cache/blob-info-cache-v1.boltdb",
    "/var/lib/containers/cache/blob-info-cache-v1.sqlite",
    "/var/lib/containers/cache",
    "/var/lib/containers",
    "/dev/shm/libpod_lock",
    "/run/runc",
)


@contextmanager
def prepared(scratch: Path, template_image: Path) -> Iterator["Podman"]:
    if not shutil.which("podman"):
        raise BenchError("podman is not installed. Run scripts/bench, which installs it.")
    strays = [path for path in map(Path, _FIXED_PATHS) if not path.exists()]
    podman = Podman(scratch)
    try:
        podman.import_base(template_image)
        yield podman
    finally:
        try:
            podman.call("rm", "--all", "--force", "--time=0")
        finally:
            podman.remove_cgroups()
            for path in strays:
                with suppress(OSError):
                    path.rmdir() if path.is_dir() else path.unlink()


class Podman:
    def __init__(self, scratch: Path) -> None:
        self._folder = folder = scratch / "podman"
        self._cgroup = scratch.name
        (folder / "tmp").mkdir(parents=True)
        self._env = {"PATH": os.environ["PATH"], "HOME": str(folder), "TMPDIR": str(folder / "tmp")}
        self._command = [
            *("podman", f"--root={folder}/root", f"--runroot={folder}/run"),
            *(f"--tmpdir={folder}/state", f"--network-config-dir={folder}/networks"),
            *("--runtime=runc", "--storage-driver=overlay", "--cgroup-manager=cgroupfs"),
            "--events-backend=none",
        ]
        self.run_arguments = [
            *("run", "--network=none", "--pull=never", f"--cgroup-parent=/{self._cgroup}"),
            # Its defaults are above the limits that some machines let even root set.
            *("--ulimit=nofile=4096:4096", "--ulimit=nproc=4096:4096", *_AS_USER),
        ]

    def call(self, *arguments: str) -> Output:
        with tempfile.TemporaryFile() as errors:
            process = subprocess.Popen(
                [*self._command, *arguments],
                env=self._env,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=errors,
                start_new_session=True,
            )
            assert process.stdout
            try:
                if not select.select([process.stdout], [], [], _TIMEOUT_S)[0]:
                    raise BenchError(f"podman {arguments[0]} was silent for {_TIMEOUT_S} s.")
                first_at = time.perf_counter()
                text = process.communicate()[0].decode()
                finished_at = time.perf_counter()
            finally:
                # Killed while it makes a container, it would leave parts that it has no record of.
                host.end(process, grace_s=3)
            if process.returncode != 0:
                errors.seek(0)
                raise BenchError(f"podman {arguments[0]} failed: {errors.read().decode().strip()}")
        return Output(text, first_at, finished_at)

    def import_base(self, template_image: Path) -> None:
        root, archive = self._folder / "template", self._folder / "template.tar"
        root.mkdir()
        host.run(["mount", "-o", "loop,ro,nodev,nosuid", template_image, root])
        host.run(["tar", "--create", "--numeric-owner", "--xattrs", "-f", archive, "-C", root, "."])
        host.run(["umount", root])
        self.call("import", "--quiet", str(archive), _BASE_IMAGE)
        archive.unlink()
        self.flush()

    def describe(self) -> str:
        info = json.loads(self.call("info", "--format=json").text)
        runtime = info["host"]["ociRuntime"]["version"].splitlines()[0]
        native_diff = info["store"]["graphStatus"]["Native Overlay Diff"]
        return (
            f"{info['version']['Version']}, {runtime}, cgroup {info['host']['cgroupVersion']}, "
            f"overlay on {host.file_system_type(self._folder)} (native diff: {native_diff})"
        )

    def run_in_new(self, command: str, image: str = _BASE_IMAGE) -> Output:
        return self.call(*self.run_arguments, "--rm", image, "bash", "-c", command)

    @contextmanager
    def box(self) -> Iterator["_Container"]:
        started = self.call(*self.run_arguments, "--detach", _BASE_IMAGE, "sleep", "infinity")
        container = _Container(self, started.text.strip())
        yield container
        self.call("rm", "--force", "--time=0", container.id)

    def flush(self) -> None:
        files.sync_file_system(self._folder)

    def disk_used(self) -> list[int]:
        return [shutil.disk_usage(self._folder).used]

    def remove_cgroups(self) -> None:
        """podman leaves the parent and conmon's behind."""
        pattern = f"{self._cgroup}/*/" if cgroups.is_v2() else f"*/{self._cgroup}/*/"
        children = {child.name for child in cgroups.ROOT.glob(pattern) if child.is_dir()}
        for name in [*(f"{self._cgroup}/{child}" for child in children), self._cgroup]:
            cgroup = cgroups.Cgroup(name)
            cgroup.kill(timeout_s=30)
            cgroup.remove()


@dataclass(frozen=True)
class _Container:
    podman: Podman
    id: str

    def run(self, command: str) -> Output:
        return self.podman.call("exec", *_AS_USER, self.id, "bash", "-c", command)

    @contextmanager
    def fork(self) -> Iterator["_Image"]:
        image = f"localhost/fork-{secrets.token_hex(4)}"
        self.podman.call("commit", "--quiet", self.id, image)
        yield _Image(self.podman, image)
        self.podman.call("rmi", image)

    checkpoint = fork


@dataclass(frozen=True)
class _Image:
    """A committed container. Each command gets a new container, podman's shortest way to output."""

    podman: Podman
    name: str

    def run(self, command: str) -> Output:
        return self.podman.run_in_new(command, self.name)
