"""Template images: read-only ext4 file systems, named by their version."""

import hashlib
import os
import shutil
import tomllib
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from forkyard.config import MIB, TEMPLATES_DIR, checked_id, config
from guest.machine import EXT4_UUID_AT
from sandboxes.errors import Problem
from workers.images import cache, debian
from workers.images.debian import Report
from workers.linux import files, loop, mounts, programs

FORMAT_LABEL = "forkyard-tmpl-1"


@dataclass(frozen=True)
class Recipe:
    name: str
    description: str
    packages: list[str]
    setup: Path

    @classmethod
    def built_in(cls, name: str) -> "Recipe":
        folder = TEMPLATES_DIR / "sandboxes" / name
        fields = tomllib.loads((folder / "recipe.toml").read_text())
        return cls(name=name, setup=folder / "setup.sh", **fields)

    @property
    def hash(self) -> str:
        return cache.key(FORMAT_LABEL, debian.SUITE, *self.packages, self.setup.read_text())


def image_path(version: str) -> Path:
    return config().data_dir / "templates" / f"{checked_id(version)}.img"


def install(recipe: Recipe, report: Report) -> str:
    """Put the recipe's image in the data folder, by way of the cache. Returns its version."""
    return take_from_cache(cached(recipe, report))


def cached(recipe: Recipe, report: Report) -> Path:
    name = f"template-{recipe.name}-{recipe.hash}"
    return cache.built(name, partial(_build, recipe, report), report)


def take_from_cache(folder: Path) -> str:
    """Disks are useless without their template, so the data folder never depends on the cache."""
    (cached,) = folder.glob("*.img")
    image = image_path(cached.stem)
    files.make_dir(image.parent, 0o700)
    if not image.exists():
        with files.replacing(image) as copy:
            files.link_or_copy(cached, copy)
    return cached.stem


def stored_bytes(version: str) -> int:
    return image_path(version).stat().st_blocks * 512


def delete(version: str) -> None:
    mounts.remove(_mounts_dir() / checked_id(version))
    for path in (image_path(version), files.partial_path(image_path(version))):
        path.unlink(missing_ok=True)


def require(version: str) -> Path:
    if not (image := image_path(version)).exists():
        raise Problem("template_missing", f"The template's image, {image}, is missing on the host.")
    return image


def uuid(image: Path) -> str:
    with image.open("rb") as file:
        return os.pread(file.fileno(), 16, EXT4_UUID_AT).hex()


def mounted(version: str) -> Path:
    """One mount serves every sandbox on this version, so they share its page cache."""
    target = _mounts_dir() / checked_id(version)
    _mounts_dir().mkdir(mode=0o700, exist_ok=True)
    with files.locked(_mounts_dir().with_suffix(".lock")):
        if not mounts.is_mounted(target):
            image = require(version)
            target.mkdir(exist_ok=True)
            with loop.device(image, read_only=True) as device:
                options = {"source": device, "ro": None}
                mounts.mount("ext4", target, options, mounts.READ_ONLY | mounts.NO_DEV)
    return target


def unmount_unless(in_use: Callable[[], Collection[str]]) -> None:
    """`in_use` is asked under the lock that a start takes, so it cannot miss one."""
    if set(os.listdir(_mounts_dir())) <= set(in_use()):
        return
    with files.locked(_mounts_dir().with_suffix(".lock")):
        for version in set(os.listdir(_mounts_dir())) - set(in_use()):
            mounts.remove(_mounts_dir() / version)


def unmount_all() -> None:
    for target in _mounts_dir().glob("*"):
        mounts.remove(target)


def _mounts_dir() -> Path:
    return config().run_dir / "templates"


def _build(recipe: Recipe, report: Report, folder: Path) -> None:
    root, image = folder / "root", folder / "image"
    debian.bootstrap(
        root, "apt", recipe.packages, lambda step, done: report(step, 0.9 * done), recipe.setup
    )
    report("Packing the image", 0.9)
    size, inodes = _measure(root)
    programs.run(
        *("mkfs.ext4", "-q", "-L", FORMAT_LABEL, "-d", root, "-b", str(loop.BLOCK_SIZE)),
        *("-m", "0", "-N", str(inodes + 1024), "-O", "^has_journal,^resize_inode"),
        *(image, f"{(size * 11 // 10) // MIB + 64}M"),
    )
    shutil.rmtree(root)
    report("Checking the image", 0.97)
    with image.open("rb") as stream:
        version = hashlib.file_digest(stream, "sha256").hexdigest()[:16]
    image.chmod(0o400)
    image.rename(folder / f"{version}.img")


def _measure(root: Path) -> tuple[int, int]:
    """An upper bound on the bytes and inodes that a tree needs, whatever it is stored on now."""
    sizes = [path.lstat().st_size for path in root.rglob("*")]
    return sum(sizes) + len(sizes) * loop.BLOCK_SIZE, len(sizes)
