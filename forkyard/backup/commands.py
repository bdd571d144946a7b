"""The command line of `forkyard backup` and `forkyard restore`."""

import argparse
import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from forkyard.config import SetupError, config
from sandboxes.errors import Problem

# The backup was made, and something is not in it.
INCOMPLETE = 3
_REPORT_EVERY_S = 10


def add_backup_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("place", metavar="DEST", help="a folder, or s3://BUCKET/PREFIX")
    parser.add_argument("--keep", type=_count, metavar="N", help="then delete all but N snapshots")
    parser.add_argument("--verify", action="store_true", help="check and mend what DEST has")


def add_restore_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("place", metavar="SOURCE", help="what `backup` was given")
    parser.add_argument("--snapshot", metavar="NAME", help="default: the latest")
    parser.add_argument("--skip-damaged", action="store_true", help="do without damaged images")
    instead = parser.add_mutually_exclusive_group()
    instead.add_argument("--list", action="store_true", help="only name the snapshots")
    instead.add_argument("--print-key", action="store_true", help="only print the secret key")


def backup(options: argparse.Namespace) -> None:
    """Django is loaded."""
    from forkyard.backup import contents, taking
    from forkyard.backup.vault import Vault
    from sandboxes.models import Host
    from workers.linux import files

    def refuse() -> None:
        raise SetupError("Another backup of this server is under way.")

    with _explaining(options.place), files.locked(config().data_dir / "backup.lock", refuse):
        if not Host.objects.exists():
            raise SetupError(
                f"No server has run on {config().data_dir}, so there is nothing to back up. "
                "Give this command the server's FORKYARD_* variables."
            )
        vault = Vault(options.place)
        snapshot, size = taking.take(vault, _reporter(), verify=options.verify)
        print(
            f"Snapshot {snapshot.name} is in {vault.name}. Sandboxes: "
            f"{contents.sandboxes('default').count()}. New data: {size / 1e6:.1f} MB."
        )
        if snapshot.gaps:
            kept = ["No old snapshot was deleted."] if options.keep else []
            print("But it is incomplete:", *snapshot.gaps, *kept, sep="\n  ", file=sys.stderr)
            sys.exit(INCOMPLETE)
        if options.keep and (deleted := vault.prune(options.keep)):
            print(f"Deleted: {', '.join(deleted)}.")


def restore(options: argparse.Namespace) -> None:
    import django

    from forkyard import data_folder, privileges

    privileges.become_root(options.arguments)
    os.umask(0o077)
    # The data folder is left alone until the source is known to be a backup.
    django.setup()
    from forkyard.backup.vault import Vault

    with _explaining(options.place), ExitStack() as held:
        vault = Vault(options.place)
        snapshot = vault.snapshot(options.snapshot)
        if options.list or options.print_key:
            print("\n".join(vault.names()) if options.list else snapshot.secret_key)
            return
        try:
            held.enter_context(data_folder.serving())
        except data_folder.InUse:
            raise SetupError(
                f"A server is running on {config().data_dir}. Stop it, or its worker, first."
            ) from None
        from forkyard.backup import contents, restoring

        notes = restoring.restore(vault, snapshot, _reporter(), skip_damaged=options.skip_damaged)
        count = contents.sandboxes("default").count()
    print(f"Restored snapshot {snapshot.name}. Sandboxes: {count}. Now start the server.")
    for note in notes:
        print(f"  {note}", file=sys.stderr)


def _count(text: str) -> int:
    if not (text.isascii() and text.isdigit() and int(text)):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 1 up")
    return int(text)


def _reporter() -> Callable[[float], None]:
    shown_at = time.monotonic()

    def report(done: float) -> None:
        nonlocal shown_at
        if done >= 0.01 and time.monotonic() - shown_at > _REPORT_EVERY_S:
            print(f"  {done:4.0%} copied", flush=True)
            shown_at = time.monotonic()

    return report


@contextmanager
def _explaining(place: str) -> Iterator[None]:
    """A store's errors speak of the archive, whichever store it is."""
    from django.db import DatabaseError

    try:
        yield
    except Problem as problem:
        url = place.rstrip("/") if "://" in place else f"file://{os.path.realpath(place)}"
        detail = problem.detail.replace(f"The archive store ({url})", place)
        raise SetupError(detail.replace("(FORKYARD_ARCHIVE_URL)", f"({place})")) from None
    except (OSError, DatabaseError) as error:
        raise SetupError(f"It did not finish, and can be run again: {error}") from error
