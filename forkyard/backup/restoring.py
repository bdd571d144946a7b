"""`forkyard restore`: a snapshot becomes this installation, with every sandbox archived.

The database changes last, in one transaction, so a restore that fails can be run again.
"""

import os
from collections.abc import Collection
from pathlib import Path

from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from forkyard.backup import contents, tables
from forkyard.backup.objects import Place, Transfer
from forkyard.backup.vault import Snapshot, Vault
from forkyard.config import SetupError, config
from forkyard.privileges import service_user
from ide.ssh import host_key
from sandboxes import audit, placement
from sandboxes.models import AWAKE, Build, Checkpoint, Host, Operation, Sandbox, State
from workers.archive.crew import Report, batched
from workers.archive.shelf import Shelf
from workers.blobs.models import Blob, Installation, new_token
from workers.linux import files

# The same each time, so that a second attempt leaves no second copy.
_GENERATION = "restored"
_BATCH = 500


def restore(vault: Vault, snapshot: Snapshot, report: Report, *, skip_damaged: bool) -> list[str]:
    """Returns what the operator should know."""
    _require_empty()
    if config().is_secret_key_given and config().secret_key != snapshot.secret_key:
        raise SetupError(
            "FORKYARD_SECRET_KEY is not the key that this backup's secrets are sealed with. Set it "
            "to what `forkyard restore SOURCE --print-key` prints."
        )
    with tables.scratch_file() as path:
        vault.get_database(snapshot, path)
        tables.migrate(path)
        _adopt_secret_key(snapshot)
        transfer = Transfer(vault.objects, _own_shelf(vault))
        unreadable = transfer.copy(snapshot.images, report)
        notes = snapshot.gaps + [
            f"{what} is damaged: {unreadable[manifest]}."
            for what, manifest in contents.images(tables.COPY).items()
            if manifest in unreadable
        ]
        if unreadable and not skip_damaged:
            remedy = "Nothing was restored. Try an earlier --snapshot, or add --skip-damaged."
            raise SetupError("\n".join([*notes[len(snapshot.gaps) :], remedy]))
        notes += _adopt_ssh_key(snapshot)
        with transaction.atomic():
            _require_empty()
            tables.load(left_alone=(Blob, Installation))
            _index(transfer.copied)
            _forget_images_other_than(set(snapshot.images) - unreadable.keys())
            _drop_work_under_way()
            _put_to_sleep_here()
            audit.record("installation.restored", actor=None, snapshot=snapshot.name)
    return notes


def _require_empty() -> None:
    if users := User.objects.count():
        raise SetupError(
            f"This installation is not empty: it has {users} user{'s' * (users > 1)}. Restore into "
            "a new FORKYARD_DATA_DIR, and with PostgreSQL into a new database."
        )
    if host := placement.live().exclude(name=config().host_name).first():
        raise SetupError(f"The host {host.name} was up a moment ago. Stop every worker first.")


def _own_shelf(vault: Vault) -> Place:
    """Under a name other than the source's: sharing one, each would collect the other's objects."""
    Installation.objects.filter(name=vault.installation()).update(name=new_token())
    shelf = Shelf()
    return Place(shelf.store, lambda digest: shelf.key(Blob(digest=digest, generation=_GENERATION)))


def _adopt_secret_key(snapshot: Snapshot) -> None:
    if not config().is_secret_key_given:
        _write_for_web(config().secret_key_path, snapshot.secret_key)
        # Sealed memory is checked with it, and this process has read the old one.
        vars(config()).pop("secret_key", None)


def _adopt_ssh_key(snapshot: Snapshot) -> list[str]:
    if not snapshot.ssh_host_key:
        return []
    _write_for_web(host_key.file(), snapshot.ssh_host_key)
    if host_key.public() == host_key.public_half(snapshot.ssh_host_key.encode()):
        return []
    return [
        f"SSH clients will see a new host key. To keep the old one, give {host_key.file()} to "
        "every web machine as FORKYARD_SSH_HOST_KEY_FILE."
    ]


def _write_for_web(path: Path, text: str) -> None:
    user = service_user()
    with files.replacing(path) as partial, partial.open("x") as file:
        file.write(text)
        os.fchown(file.fileno(), user.pw_uid, user.pw_gid)


def _index(copied: dict[str, tuple[int, str]]) -> None:
    Blob.objects.all().delete()
    blobs = (
        Blob(digest=digest, generation=_GENERATION, size=size, stamp=stamp)
        for digest, (size, stamp) in copied.items()
    )
    for batch in batched(blobs, _BATCH):
        Blob.objects.bulk_create(batch)


def _forget_images_other_than(present: Collection[str]) -> None:
    Sandbox.objects.filter(disk_is_archived=False).update(memory_manifest="")
    for _, rows, field in contents.references("default"):
        absent = (pk for pk, manifest in rows.values_list("pk", field) if manifest not in present)
        for batch in batched(absent, _BATCH):
            rows.filter(pk__in=batch).update(**{field: ""})
    Checkpoint.objects.exclude(pk__in=contents.checkpoints("default").exclude(manifest="")).delete()
    Checkpoint.objects.filter(memory_manifest="").update(has_memory=False)
    Sandbox.objects.filter(memory_manifest="").update(has_memory=False)


def _drop_work_under_way() -> None:
    now = timezone.now()
    Operation.objects.all().delete()
    detail = "It was under way when the server was backed up. Build it again."
    failure = {"code": "build_interrupted", "detail": detail, "status": 409}
    unfinished = Build.objects.filter(finished_at=None)
    unfinished.update(state=Build.State.FAILED, failure=failure, finished_at=now)
    # The host deletes them when it starts, as it does any other.
    throwaway = Sandbox.objects.exclude(pk__in=contents.sandboxes("default"))
    throwaway.update(deleted_at=now, manifest="", memory_manifest="")


def _put_to_sleep_here() -> None:
    here, _ = Host.objects.get_or_create(name=config().host_name)
    Sandbox.objects.update(host=here, moves_to="", queued_at=None, progress=None, stored_bytes=0)
    Host.objects.exclude(pk=here.pk).delete()
    unheard = dict.fromkeys(("heartbeat_at", "lost_at", "saving_since"))
    Host.objects.update(identity="", is_draining=False, is_given_up=False, **unheard)
    Sandbox.objects.exclude(manifest="").update(
        state=State.ARCHIVED, disk_is_archived=True, problem_code="", problem_detail=""
    )
    diskless = Sandbox.objects.filter(manifest="")
    diskless.filter(state__in=[*AWAKE, State.ARCHIVED]).update(
        state=State.STOPPED, disk_is_archived=False
    )
    diskless.filter(has_disk=True).update(
        problem_code="no_disk",
        problem_detail="The server was restored from a backup that lacks this sandbox's disk.",
    )
