"""Build results that all data folders on a machine share."""

import hashlib
import platform
import shutil
from collections.abc import Callable
from pathlib import Path

from forkyard.config import config
from workers.images.debian import Report
from workers.linux import files


def key(*inputs: str) -> str:
    return hashlib.sha256(repr((platform.machine(), inputs)).encode()).hexdigest()[:16]


def built(name: str, build: Callable[[Path], None], report: Report) -> Path:
    """The folder `name`, which `build` fills unless an earlier call did."""
    cache = config().cache_dir
    result = cache / name
    if result.exists():
        return result
    cache.mkdir(parents=True, exist_ok=True)
    with files.locked(cache / f"{name}.lock", lambda: report("Waiting for another build", 0)):
        if not result.exists():
            partial = files.partial_path(result)
            shutil.rmtree(partial, ignore_errors=True)
            try:
                # Private while it holds setuid programs.
                build(files.make_dir(partial, 0o700))
                files.sync_file_system(partial)
                partial.rename(result)
            finally:
                shutil.rmtree(partial, ignore_errors=True)
    return result
