"""Creating, checking and migrating the data folder."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import django

from forkyard.config import SetupError, config
from forkyard.privileges import service_user
from workers.linux import files

FORMAT = 1
_MIGRATING = 0x666F726B
_OWN_NAMES = ("app", "archive", "pool", "pool.img", "port", "reserve", "templates")


class InUse(SetupError):
    pass


def exists() -> bool:
    return (config().data_dir / "format").exists()


def open_data_folder() -> None:
    """Make it ready for this release, and load Django. A server may be running on it."""
    with _preparing() as (_, is_served):
        _migrate(
            "The running server is an earlier release. Restart it first." if is_served else None
        )


def open_without_root() -> None:
    """Load Django. With PostgreSQL and a given key, the data folder need not be there at all."""
    settings = config()
    if not settings.has_secret_key:
        raise SetupError(
            f"This user cannot read {settings.secret_key_path}. Set FORKYARD_SECRET_KEY to the "
            "server's key, or FORKYARD_SECRET_KEY_FILE to a file that holds it."
        )
    if not (settings.database_url or os.access(settings.sqlite_path, os.W_OK)):
        raise SetupError(
            f"This user cannot write to {settings.sqlite_path}. Set FORKYARD_DATABASE_URL."
        )
    django.setup()
    # Only root can take the lock under which SQLite is migrated.
    _migrate(None if settings.database_url else "The database needs migrating. Start the worker.")


def lay_out() -> None:
    """Make it, or check it, without opening the database."""
    with _preparing():
        pass


@contextmanager
def serving() -> Iterator[None]:
    """Open it as its one server."""
    with _preparing() as (server_lock, is_served):
        if is_served:
            raise InUse(
                f"A server is already running on {config().data_dir}. Stop it, or give this one "
                "its own FORKYARD_DATA_DIR and port."
            )
        _migrate(None)
        kept = os.dup(server_lock)
    with files.closing(kept):
        yield


@contextmanager
def _preparing() -> Iterator[tuple[int, bool]]:
    """Yields the server's lock, and whether another process holds it."""
    settings, user = config(), service_user()
    try:
        settings.data_dir.mkdir(mode=0o711, parents=True, exist_ok=True)
        with files.locked(settings.data_dir / "prepare.lock"):
            _check_format(settings.data_dir / "format")
            files.make_dir(settings.app_dir, 0o700, user.pw_uid, user.pw_gid)
            if not settings.has_secret_key:
                with files.replacing(settings.secret_key_path) as key:
                    key.write_text(secrets.token_urlsafe(48))
            # SQLite gives its side files the owner of this one, even when root makes them.
            if not settings.sqlite_path.exists():
                settings.sqlite_path.touch(0o600, exist_ok=False)
            for path in settings.app_dir.iterdir():
                with suppress(FileNotFoundError):
                    os.chown(path, user.pw_uid, user.pw_gid, follow_symlinks=False)
            django.setup()
            lock_path = settings.data_dir / "server.lock"
            with files.closing(os.open(lock_path, os.O_RDWR | os.O_CREAT, 0o600)) as server_lock:
                yield server_lock, not files.try_lock(server_lock)
    except OSError as error:
        raise SetupError(f"Cannot use {settings.data_dir} as the data folder: {error}.") from error


def _check_format(path: Path) -> None:
    if not path.exists():
        if taken := [name for name in _OWN_NAMES if (path.parent / name).exists()]:
            raise SetupError(
                f"{path.parent} is not a Forkyard data folder, and its `{taken[0]}` would be taken "
                "over. Point FORKYARD_DATA_DIR at a new or empty folder."
            )
        with files.replacing(path) as partial:
            partial.write_text(f"{FORMAT}\n")
    found = path.read_text().strip()
    if found != str(FORMAT):
        raise SetupError(
            f"{path.parent} has format {found[:20]!r}, and this release reads format {FORMAT}. "
            "Run the release that wrote it, or a later one."
        )


def _migrate(why_not: str | None) -> None:
    from django.core.management import call_command
    from django.db import DatabaseError, connection
    from django.db.migrations.executor import MigrationExecutor

    try:
        if connection.vendor == "postgresql":
            # Machines that start together take turns. The lock ends with the connection.
            connection.cursor().execute("SELECT pg_advisory_lock(%s)", [_MIGRATING])
        executor = MigrationExecutor(connection)
        loader = executor.loader
        if unknown := loader.applied_migrations.keys() - loader.graph.nodes.keys():
            app, name = max(unknown)
            raise SetupError(
                f"A later release has migrated this database ({app}.{name}). Run that release."
            )
        if executor.migration_plan(loader.graph.leaf_nodes()):
            if why_not:
                raise SetupError(why_not)
            call_command("migrate", interactive=False, verbosity=0)
    except DatabaseError as error:
        raise SetupError(f"Cannot use the database: {error}".strip()) from error
    finally:
        connection.close()
