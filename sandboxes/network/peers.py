"""Private networks. Sandboxes are in one when they have the same owner and name the same one."""

import re

from sandboxes.access import for_use
from sandboxes.models import Sandbox

SUFFIX = ".internal"


def host_name(sandbox: Sandbox) -> str:
    """Its name as a DNS label, or its id if the name has no letters for one."""
    label = re.sub(r"[^a-z0-9]+", "-", sandbox.name.lower())[:63].strip("-")
    return label if re.search("[a-z]", label) else sandbox.id


def members(sandbox: Sandbox) -> list[Sandbox]:
    """Oldest first, and itself included."""
    if sandbox.owner_id is None or not (network := sandbox.network.get("private")):
        return []
    joined = Sandbox.objects.filter(
        owner=sandbox.owner_id, deleted_at=None, network__private=network
    )
    return list(for_use(joined).select_related("host", "owner").order_by("created_at"))


def named(sandbox: Sandbox, host: str) -> Sandbox | None:
    """The member that `host` names. Of several with one name, the oldest has it."""
    label = host.removesuffix(SUFFIX)
    if "." in label:
        return None
    return next((peer for peer in members(sandbox) if label in (peer.id, host_name(peer))), None)
