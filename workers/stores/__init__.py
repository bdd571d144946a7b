"""Where archives are kept: a folder or an S3 bucket. Nothing here needs Django."""

from functools import cache
from pathlib import Path
from urllib.parse import unquote, urlsplit

from forkyard.config import config
from workers.stores.base import Store, unavailable
from workers.stores.folder import FolderStore

__all__ = ["Store", "at", "current", "is_beside_pool"]


@cache
def current() -> Store:
    url = config().archive_url
    return at(url) if url else FolderStore(config().data_dir / "archive")


def at(url: str) -> Store:
    parts = urlsplit(url)
    if parts.scheme == "file" and not parts.netloc and parts.path.strip("/"):
        return FolderStore(Path(unquote(parts.path)))
    if parts.scheme == "s3" and parts.netloc and not set(parts.netloc) & set("@:"):
        # boto3 takes 30 MB, which a server without S3 need not pay in every process.
        from workers.stores.s3 import S3Store

        return S3Store(parts.netloc, parts.path)
    # The value is left out of the message: it may hold a password.
    raise unavailable("FORKYARD_ARCHIVE_URL", "it must be s3://BUCKET/PREFIX or file:///FOLDER")


def is_beside_pool() -> bool:
    """Whether what is archived takes room that the pool may need."""
    store = current()
    return isinstance(store, FolderStore) and store.device() == config().data_dir.stat().st_dev
