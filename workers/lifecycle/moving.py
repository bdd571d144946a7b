"""Moving a sandbox to another host, through the archive."""

from functools import partial

from django.db import transaction
from django.utils import timezone

from forkyard.config import config
from sandboxes import admission, audit, events, placement, queues
from sandboxes.models import Host, Purpose, Sandbox, State

MOVE_FAILED = "move_failed"


def destination(sandbox: Sandbox) -> str | None:
    """Where a sandbox that is about to start should do so instead, if anywhere."""
    if sandbox.purpose != Purpose.USER or not placement.is_cluster():
        return None
    here = Host.objects.get(name=config().host_name)
    is_unfit = not here.offers(sandbox.runtime) or (
        sandbox.disk_is_archived and not here.pool_has_room
    )
    if not (sandbox.moves_to or here.is_draining or is_unfit):
        return None
    names = [host.name for host in others(sandbox.runtime)]
    return sandbox.moves_to if sandbox.moves_to in names else next(iter(names), None)


def others(runtime: str) -> list[Host]:
    """Best first."""
    hosts = placement.ranked(runtime)
    return [host for host in hosts if host.name != config().host_name and host.pool_has_room]


@transaction.atomic
def hand_over(sandbox: Sandbox, name: str) -> None:
    """Nothing of it that matters is left on its host. Its operations go along."""
    sandbox.refresh_from_db(fields=["state"], from_queryset=Sandbox.objects.select_for_update())
    needs_place = sandbox.state == State.STARTING and sandbox.purpose == Purpose.USER
    must_queue = needs_place and not admission.places_for_newcomers(name)
    previous = sandbox.host_id
    sandbox.change(host_id=name, moves_to="", queued_at=timezone.now() if must_queue else None)
    audit.record("sandbox.moved", actor=None, sandbox=sandbox, previous=previous, host=name)
    events.sandbox_changed(sandbox)
    transaction.on_commit(partial(queues.ring, name, sandbox.id))
