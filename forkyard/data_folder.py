"""Creating, checking and migrating the data folder."""

import os
import secrets
from pathlib import Path

import django

from forkyard.config import SetupError, config
from forkyard.privileges import service_user
from workers.linux import files

FORMAT = 1


def exists() -> bool:
    return (config().data_dir / "format").exists()


def open_data_folder() -> None:
    """Make it ready for this release, and load Django."""
    settings, user = config(), service_user()
    try:
        settings.data_dir.mkdir(mode=0o711, parents=True, exist_ok=True)
        with files.locked(settings.data_dir / "prepare.lock"):
            _check_format(settings.data_dir / "format")
            files.make_dir(settings.app_dir, 0o700, user.pw_uid, user.pw_gid)
            if not settings.secret_key_path.exists():
                with files.replacing(settings.secret_key_path) as key:
                    key.write_text(secrets.token_urlsafe(48))
            # SQLite gives its side files the owner of this one, even when root makes them.
            os.close(os.open(settings.sqlite_path, os.O_CREAT | os.O_NOFOLLOW, 0o600))
            for path in settings.app_dir.iterdir():
                os.chown(path, user.pw_uid, user.pw_gid, follow_symlinks=False)
            django.setup()
            _migrate()
    except OSError as error:
        raise SetupError(f"Cannot use {settings.data_dir} as the data folder: {error}.") from error


def _check_format(path: Path) -> None:
    if not path.exists():
        with files.replacing(path) as partial:
            partial.write_text(f"{FORMAT}\n")
    found = path.read_text().strip()
    if found != str(FORMAT):
        raise SetupError(
            f"{path.parent} has format {found[:20]!r}, and this release reads format {FORMAT}. "
            "Run the release that wrote it, or a later one."
        )


def _migrate() -> None:
    from django.core.management import call_command
    from django.db import DatabaseError, connection
    from django.db.migrations.executor import MigrationExecutor

    try:
        executor = MigrationExecutor(connection)
        loader = executor.loader
        if unknown := loader.applied_migrations.keys() - loader.graph.nodes.keys():
            app, name = max(unknown)
            raise SetupError(
                f"A later release has migrated this database ({app}.{name}). Run that release."
            )
        if executor.migration_plan(loader.graph.leaf_nodes()):
            call_command("migrate", interactive=False, verbosity=0)
    except DatabaseError as error:
        raise SetupError(f"Cannot use the database: {error}".strip()) from error
