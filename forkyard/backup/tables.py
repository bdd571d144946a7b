"""Moving a whole database to and from an SQLite file, which any later release can migrate."""

import os
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from django.apps import apps
from django.core.management.color import no_style
from django.db import DatabaseError, connection, connections, models, router, transaction
from django.db.backends.base.base import BaseDatabaseWrapper

from forkyard import data_folder
from forkyard.config import SetupError, config
from workers.archive.crew import batched

# The file's name among Django's connections.
COPY = "copy"
_BATCH = 500
_SCRATCH = "backup-scratch-"
_MIGRATE = """
from forkyard import config, data_folder
try:
    data_folder.open_data_folder()
except config.SetupError as error:
    raise SystemExit(str(error))
"""


@contextmanager
def scratch_file() -> Iterator[Path]:
    """A path that the connection COPY opens. It lies in a data folder of its own."""
    with tempfile.TemporaryDirectory(prefix=_SCRATCH, dir=config().data_dir) as folder:
        Path(folder, "format").write_text(f"{data_folder.FORMAT}\n")
        path = Path(folder, config().sqlite_path.relative_to(config().data_dir))
        path.parent.mkdir()
        options = {"ENGINE": "django.db.backends.sqlite3", "NAME": path}
        connections.settings[COPY] = connections.configure_settings({"default": options})["default"]
        try:
            yield path
        finally:
            connections[COPY].close()
            del connections[COPY], connections.settings[COPY]


def clear_scratch() -> None:
    """Of commands that were killed."""
    for folder in config().data_dir.glob(f"{_SCRATCH}*"):
        shutil.rmtree(folder)


def migrate(path: Path) -> None:
    """In another process, because a migration's own code uses the default database."""
    env = {name: value for name, value in os.environ.items() if not name.startswith("FORKYARD_")}
    env |= {"FORKYARD_DATA_DIR": str(path.parent.parent), "FORKYARD_USER": config().service_user}
    command = [sys.executable, "-P", "-B", "-c", _MIGRATE]
    result = subprocess.run(command, env=env, capture_output=True, text=True)
    if result.returncode != 0:
        raise SetupError(f"The backup's database cannot be opened. {result.stderr.strip()}")


def dump(path: Path) -> None:
    """The server's database at one instant. Its writers do not wait."""
    connections[COPY].close()
    if connection.vendor == "sqlite":
        connection.ensure_connection()
        with closing(sqlite3.connect(path)) as copy:
            connection.connection.backup(copy)
        return
    if not path.exists():
        migrate(path)
    with transaction.atomic(COPY), transaction.atomic():
        connection.cursor().execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
        _copy_rows("default", COPY, ())
    # This folds the write-ahead log into the file.
    connections[COPY].close()


def load(left_alone: Collection[type[models.Model]]) -> None:
    """Replace the rows of the server's database with the file's. Call this in a transaction."""
    copied = _copy_rows(COPY, "default", left_alone)
    with connection.cursor() as cursor:
        for statement in connection.ops.sequence_reset_sql(no_style(), copied):
            cursor.execute(statement)


def _copy_rows(
    source: str, target: str, left_alone: Collection[type[models.Model]]
) -> list[type[models.Model]]:
    """In any order, since foreign keys are checked at the commit. No model's own code runs."""
    database, copied = connections[target], []
    quote = database.ops.quote_name
    for model in apps.get_models(include_auto_created=True):
        meta = model._meta
        has_table = meta.managed and not meta.proxy and router.allow_migrate_model(target, model)
        if not has_table or model in left_alone:
            continue
        fields = [field for field in meta.local_concrete_fields if not field.generated]
        columns = ", ".join(quote(str(field.column)) for field in fields)
        places = ", ".join(["%s"] * len(fields))
        insert = f"INSERT INTO {quote(meta.db_table)} ({columns}) VALUES ({places})"
        rows = model._base_manager.using(source).order_by("pk")
        values = rows.values_list(*(field.attname for field in fields)).iterator(_BATCH)
        try:
            with database.cursor() as cursor:
                cursor.execute(f"DELETE FROM {quote(meta.db_table)}")
                for batch in batched(values, _BATCH):
                    prepared = [
                        [_prepared(*each, database) for each in zip(fields, row, strict=True)]
                        for row in batch
                    ]
                    cursor.executemany(insert, prepared)
        except DatabaseError as error:
            raise SetupError(f"The table {meta.db_table} cannot be copied: {error}") from error
        copied.append(model)
    return copied


def _prepared(field: "models.Field[Any, Any]", value: Any, database: BaseDatabaseWrapper) -> Any:
    if value is None and not field.null:
        return field.get_db_prep_value(None, database)  # It is JSON's null.
    return field.get_db_prep_save(value, database)
