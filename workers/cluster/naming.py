"""A host's name belongs to one data folder. Two with one name would take each other's tasks."""

import secrets

from forkyard.config import SetupError, config
from sandboxes import placement
from sandboxes.models import Host, Purpose, Sandbox
from workers.cluster import losses
from workers.linux import files


def identity() -> str:
    path = config().data_dir / "identity"
    if not path.exists():
        with files.replacing(path) as partial:
            partial.write_text(secrets.token_hex(16))
    return path.read_text().strip()


def claim() -> None:
    settings = config()
    # SQLite's file is in the data folder, so its host can only be this one.
    if not settings.database_url:
        return
    is_joining = Host.objects.exclude(name=settings.host_name).exists()
    can_join = settings.archive_url and settings.external_redis_url and settings.own_gateway_url
    if is_joining and not can_join:
        raise SetupError(
            "This database has other hosts, so this one needs their FORKYARD_REDIS_URL and "
            "FORKYARD_ARCHIVE_URL, and a FORKYARD_GATEWAY_URL of its own."
        )
    namesakes = Host.objects.filter(name=settings.host_name).exclude(identity__in=["", identity()])
    if namesake := namesakes.first():
        _succeed(namesake)


def _succeed(earlier: Host) -> None:
    name, remedy = earlier.name, "Give this one its own FORKYARD_HOST_NAME"
    if placement.live().filter(name=name).exists():
        raise SetupError(f"Another machine is the host {name!r}. {remedy}.")
    its_own = Sandbox.objects.filter(host=name, purpose=Purpose.USER, deleted_at=None)
    count = its_own.filter(has_disk=True, disk_is_archived=False).count()
    if count and not earlier.is_given_up:
        raise SetupError(
            f"The host {name!r} is another data folder, which has the disks of {count} sandboxes. "
            f"{remedy}. Or, if that folder is gone for good, run `forkyard hosts drain {name}` "
            "and start this again: they will carry on from their backups."
        )
    losses.inherit(name)
