"""`forkyard backup`: hosts fill the store, and the database and all that it names are copied."""

import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from functools import partial
from importlib.metadata import version

from kombu.exceptions import OperationalError
from redis import RedisError

from forkyard import data_folder, up
from forkyard.backup import contents, tables
from forkyard.backup.objects import Place, Transfer
from forkyard.backup.vault import Snapshot, Vault
from forkyard.config import SetupError, config
from ide.ssh import host_key
from sandboxes import placement
from sandboxes.errors import Problem
from sandboxes.models import Host
from workers.archive.crew import Report
from workers.archive.shelf import Shelf
from workers.blobs.models import Blob
from workers.cluster import saving_all
from workers.disks import pool
from workers.linux import mounts

_MOST_ROUNDS = 4
_SAMPLE = 20


def take(vault: Vault, report: Report, *, verify: bool) -> tuple[Snapshot, int]:
    """Returns the snapshot, and the bytes of images that were new to the vault."""
    shelf = Shelf()
    _require_right_store(shelf)
    vault.claim(shelf.folder)
    tables.clear_scratch()
    began = datetime.now(UTC)
    outdated = _fill_store(only_new=False)
    size = 0
    lacked: set[tuple[str, str]] = set()
    with tables.scratch_file() as path:
        for rounds_left in reversed(range(_MOST_ROUNDS)):
            name, there = f"{datetime.now(UTC):%Y-%m-%dT%H-%M-%SZ}", vault.digests()
            tables.dump(path)
            database = vault.put_database(path, () if verify else there)
            images = contents.images(tables.COPY)
            transfer = Transfer(_as_dumped(shelf), vault.objects, there, doubts=verify)
            unreadable = transfer.copy(set(images.values()) - {""}, report)
            size += sum(copied for copied, _ in transfer.copied.values())
            unreadable[""] = "no host has put it in the archive store"
            excused = contents.excused(tables.COPY, began)
            lacking = {
                what: unreadable[each]
                for what, each in images.items()
                if each in unreadable and what not in excused
            }
            # Nothing is locked, so images come and are collected meanwhile. Another round copies
            # only the difference. What is lacking twice running is really lacking.
            lacked, earlier = {(what, images[what]) for what in lacking}, lacked
            if lacked <= earlier or not rounds_left:
                break
            _fill_store(only_new=True)
    ssh_key = host_key.from_settings() or _ssh_key_file()
    snapshot = Snapshot(
        name=name,
        release=version("forkyard"),
        secret_key=config().secret_key,
        ssh_host_key=ssh_key.decode(errors="replace") if ssh_key else None,
        database=database,
        images=sorted(set(images.values()) - unreadable.keys()),
        gaps=outdated + [f"{what} is left out: {why}." for what, why in lacking.items()],
    )
    vault.add(snapshot)
    return snapshot, size


def _ssh_key_file() -> bytes | None:
    """The folder is the web process's, so a link there must not lead root elsewhere."""
    try:
        with open(os.open(host_key.file(), os.O_RDONLY | os.O_NOFOLLOW), "rb") as file:
            return file.read()
    except FileNotFoundError:
        return None


def _require_right_store(shelf: Shelf) -> None:
    sample = list(Blob.objects.exclude(stamp="").order_by("-used_at")[:_SAMPLE])
    if sample and not any(shelf.store.stamp(shelf.key(blob)) for blob in sample):
        raise SetupError(
            f"The server's archive is not at {shelf.store.url}. This command needs the same "
            "FORKYARD_ARCHIVE_URL and AWS_* variables as the server."
        )


def _as_dumped(shelf: Shelf) -> Place:
    generations = dict(Blob.objects.using(tables.COPY).values_list("digest", "generation"))
    return Place(
        shelf.store,
        lambda digest: shelf.key(Blob(digest=digest, generation=generations.get(digest, ""))),
    )


def _fill_store(*, only_new: bool) -> list[str]:
    """Returns a sentence on each host or disk whose latest work is not in the store."""
    gaps, waits = [], dict[str, Callable[[], list[str]]]()
    live = set(placement.live().values_list("name", flat=True))
    try:
        with _own_pool_if_unserved() as is_open:
            for name in Host.objects.order_by("name").values_list("name", flat=True):
                if is_open and name == config().host_name:
                    waits[name] = partial(saving_all.save_all, only_new=only_new, patience_s=0)
                elif name in live:
                    waits[name] = saving_all.ask(name, only_new=only_new)
                elif contents.sandboxes("default").filter(host=name, disk_is_archived=False):
                    gaps.append(f"Host {name} is down, so its disks are as it last saved them.")
            for name, wait in waits.items():
                try:
                    busy = wait()
                except Problem as problem:
                    gaps.append(f"Host {name} did not save all of its disks. {problem.detail}")
                else:
                    gaps += [f"The latest work in sandbox {pk} could not be saved." for pk in busy]
    except (OperationalError, RedisError) as error:
        raise SetupError(
            f"The hosts cannot be reached through Redis: {error}\nThis command needs the same "
            "FORKYARD_REDIS_URL as the server."
        ) from error
    return gaps


@contextmanager
def _own_pool_if_unserved() -> Iterator[bool]:
    """With no worker on this machine, this process does its part."""
    own = pool.current()
    with ExitStack() as undo:
        try:
            if is_unserved := bool(own.image) or own.path.exists():
                undo.enter_context(data_folder.serving())
        except data_folder.InUse:
            is_unserved = False
        if is_unserved:
            if not config().run_dir.exists():
                undo.callback(_remove_run_dir)
            up.make_run_dir()
            if own.image and not mounts.is_mounted(own.path):
                undo.callback(pool.close_pool)
            pool.open_pool()
        yield is_unserved


def _remove_run_dir() -> None:
    if not mounts.below(config().run_dir):
        shutil.rmtree(config().run_dir)
