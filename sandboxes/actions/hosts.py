"""Draining a host, and removing one that is empty."""

from django.contrib.auth.models import User
from django.db import transaction

from sandboxes import audit, placement
from sandboxes.errors import Conflict, NotFound
from sandboxes.models import Host


@transaction.atomic
def drain(admin: User | None, name: str, is_draining: bool = True) -> Host:
    """It takes no new work, and its sandboxes move.

    One that is down is given up: unless it is heard from first, they move as their backups.
    """
    host = _locked(name)
    is_up = placement.live().filter(name=name).exists()
    others = placement.live().filter(is_draining=False).exclude(name=name)
    if is_draining and is_up and not others.exists():
        raise Conflict("no_host", f"No other host is up to take the sandboxes of {name}.")
    is_given_up = is_draining and not is_up
    if (host.is_draining, host.is_given_up) != (is_draining, is_given_up):
        host.is_draining, host.is_given_up = is_draining, is_given_up
        host.save(update_fields=["is_draining", "is_given_up"])
        audit.record("host.drained" if is_draining else "host.reopened", actor=admin, name=name)
    return host


@transaction.atomic
def remove(admin: User | None, name: str) -> None:
    host = _locked(name)
    if count := host.sandboxes.count():
        raise Conflict("host_in_use", f"{name} still has {count} sandboxes. Drain it first.")
    if placement.live().filter(name=name).exists():
        raise Conflict("host_in_use", f"{name} is still up. Stop its worker first.")
    host.delete()
    audit.record("host.removed", actor=admin, name=name)


def _locked(name: str) -> Host:
    for host in Host.objects.select_for_update(no_key=True).filter(name=name):
        return host
    names = ", ".join(Host.objects.order_by("name").values_list("name", flat=True))
    raise NotFound("host_not_found", f"There is no host {name!r}. The hosts are: {names}.")
