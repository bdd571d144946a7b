"""A microVM's first file system: the guest bundle and the kernel's modules.

It lies in the guest's memory, so a snapshot needs no file of this release's to resume.
"""

import hashlib
import stat
from collections.abc import Iterator
from pathlib import Path

from guest.machine import MODULES
from workers.images import cache, guest_bundle
from workers.images.machine_parts import Parts
from workers.linux import files

_CONSOLE = (5, 1)


def current(parts: Parts) -> Path:
    """Made at first use. Its name changes whenever its content does."""
    folder = files.make_dir(guest_bundle.initramfs_dir(), 0o700)
    prefix = cache.key(parts.kernel_version)
    with files.locked(folder / "lock"):
        if not (made := next(folder.glob(f"{prefix}-*.cpio"), None)):
            content = b"".join(_entries(parts))
            made = folder / f"{prefix}-{hashlib.sha256(content).hexdigest()[:16]}.cpio"
            with files.replacing(made) as partial:
                partial.write_bytes(content)
                partial.chmod(0o444)
    return made


def _entries(parts: Parts) -> Iterator[bytes]:
    yield _entry("/dev", stat.S_IFDIR | 0o755)
    yield _entry("/dev/console", stat.S_IFCHR | 0o600, device=_CONSOLE)
    for source, target in (
        (guest_bundle.current(), guest_bundle.MOUNTED_AT),
        (parts.modules, MODULES),
    ):
        for path in (source, *sorted(source.rglob("*"))):
            name = Path(target, path.relative_to(source))
            if "stdlib" in name.parts:
                # The bytecode alone, in its source's place, saves every guest 10 MB.
                if name.suffix == ".py" or name.name == "__pycache__":
                    continue
                if name.suffix == ".pyc":
                    name = name.parents[1] / f"{name.name.partition('.')[0]}.pyc"
            yield _entry(
                str(name), path.stat().st_mode, path.read_bytes() if path.is_file() else b""
            )
    yield _entry("TRAILER!!!", 0)


def _entry(path: str, mode: int, content: bytes = b"", device: tuple[int, int] = (0, 0)) -> bytes:
    """In cpio's `newc` format, owned by root."""
    name = path.lstrip("/").encode() + b"\0"
    fields = (0, mode, 0, 0, 1, 0, len(content), 0, 0, *device, len(name), 0)
    header = b"070701" + b"".join(b"%08x" % field for field in fields) + name
    return b"".join(part + bytes(-len(part) % 4) for part in (header, content))
