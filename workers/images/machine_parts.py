"""What microVMs need from Debian: a guest kernel, some of its modules, and QEMU.

QEMU comes with its own loader and libraries. So every host runs the same one, its jail holds
nothing of the host's, and it is recent enough to map a read-only file copy-on-write.
"""

import json
import lzma
import platform
import re
import shutil
import struct
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import zstandard

from forkyard.config import SetupError, config
from workers.images import cache, debian
from workers.images.debian import Report
from workers.linux import files, programs

QEMU = "qemu-system-x86_64"
QEMU_LOADER = "loader"
_PACKAGES = ("linux-image-cloud-amd64", "qemu-system-x86")
_MODULES = (
    *("virtio_mmio", "virtio_blk", "vmw_vsock_virtio_transport"),
    *("overlay", "loop", "nft_chain_nat", "nft_redir"),
)
_FIRMWARE = ("qemu/qboot.rom", "qemu/pvh.bin", "qemu/kvmvapic.bin")


@dataclass(frozen=True)
class Parts:
    folder: Path
    kernel_version: str
    qemu_version: str

    @property
    def kernel(self) -> Path:
        return self.folder / "vmlinux"

    @property
    def modules(self) -> Path:
        """They are named so that each sorts after those that it needs."""
        return self.folder / "modules"

    @property
    def qemu(self) -> Path:
        return self.folder / "qemu"


def host_problem() -> str | None:
    found = platform.machine()
    return None if found == "x86_64" else f"MicroVMs need an x86_64 host, and this is {found}."


def prepared() -> Parts | None:
    folder = config().cache_dir / _name()
    try:
        return Parts(folder, **json.loads((folder / "versions.json").read_text()))
    except FileNotFoundError:
        return None


def prepare(report: Report, *, again: bool = False) -> Parts:
    """`again` takes the packages as they are today. Running microVMs keep what they have."""
    if problem := host_problem():
        raise SetupError(problem)
    if again and (old := prepared()):
        new = cache.built(f"{_name()}-next", partial(_build, report), report)
        files.exchange(new, old.folder)
        shutil.rmtree(new)
    cache.built(_name(), partial(_build, report), report)
    parts = prepared()
    assert parts is not None
    return parts


def _name() -> str:
    return f"microvm-{cache.key(debian.SUITE, *_PACKAGES, *_MODULES, *_FIRMWARE)}"


def _build(report: Report, folder: Path) -> None:
    root = folder / "root"
    debian.bootstrap(
        root, "extract", _PACKAGES, lambda step, done: report(step, min(done * 15, 0.8))
    )
    report("Unpacking the kernel", 0.8)
    (packed,) = root.glob("boot/vmlinuz-*")
    parts = Parts(folder, packed.name.removeprefix("vmlinuz-"), "")
    parts.kernel.write_bytes(_elf_in(packed.read_bytes()))
    _copy_modules(root / "usr/lib/modules" / parts.kernel_version, parts.modules)
    qemu_version = _copy_qemu(root, parts.qemu)
    shutil.rmtree(root)
    for part in folder.iterdir():
        programs.run("chmod", "-R", "a+rX,go-w", part)
    versions = {"kernel_version": parts.kernel_version, "qemu_version": qemu_version}
    (folder / "versions.json").write_text(json.dumps(versions))


def _elf_in(image: bytes) -> bytes:
    """Firecracker takes no compressed kernel, and QEMU boots one more slowly."""
    # The fields are those of the x86 boot protocol.
    setup_sectors, (offset, length) = image[0x1F1], struct.unpack_from("<II", image, 0x248)
    payload = image[(setup_sectors + 1) * 512 + offset :][:length]
    if payload.startswith(zstandard.FRAME_HEADER):
        return zstandard.ZstdDecompressor().decompressobj().decompress(payload)
    try:
        return lzma.LZMADecompressor().decompress(payload)
    except lzma.LZMAError:
        raise SetupError("Debian's kernel is compressed with neither zstd nor xz.") from None


def _copy_modules(source: Path, target: Path) -> None:
    found = {
        path.name.removesuffix(".ko.xz").replace("-", "_"): path for path in source.rglob("*.ko.xz")
    }
    target.mkdir()
    copied: list[str] = []

    def copy(name: str) -> None:
        # One that has no file is built into the kernel.
        if name in found and name not in copied:
            content = lzma.decompress(found[name].read_bytes())
            for needed in re.findall(rb"\0depends=([^\0]+)", content):
                for each in needed.decode().replace("-", "_").split(","):
                    copy(each)
            copied.append(name)
            (target / f"{len(copied):02}-{name}.ko").write_bytes(content)

    for name in _MODULES:
        copy(name)


def _copy_qemu(root: Path, target: Path) -> str:
    (target / "lib").mkdir(parents=True)
    (loader,) = root.glob("usr/lib/*-linux-gnu/ld-linux-*")
    shutil.copy(loader, target / QEMU_LOADER)
    shutil.copy(root / "usr/bin" / QEMU, target)
    run = (loader, "--inhibit-cache", "--library-path", loader.parent)
    needed = re.findall(r"^\t(lib\S+) =>", programs.run(*run, "--list", target / QEMU), re.M)
    # glibc loads the last by itself when a thread exits.
    for name in (*needed, "libgcc_s.so.1"):
        shutil.copy(loader.parent / name, target / "lib" / name)
    for name in _FIRMWARE:
        shutil.copy(root / "usr/share" / name, target)
    banner = programs.run(*run, target / QEMU, "--version").splitlines()[0]
    return banner.removeprefix("QEMU emulator version ")
