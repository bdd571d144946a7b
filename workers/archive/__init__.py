"""Disk images in an object store, as deduplicated chunks and a manifest.

A `report` argument is called from the calling thread several times a second, with the share of
the work that is done, even while the store hangs. It may raise to give up.
"""

from workers.archive.garbage import collect_garbage
from workers.archive.restoring import fetch
from workers.archive.saving import is_intact, save
from workers.archive.shelf import Damaged
from workers.stores import is_beside_pool

__all__ = ["Damaged", "collect_garbage", "fetch", "is_beside_pool", "is_intact", "save"]
