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


def by_host_name(sandbox: Sandbox) -> dict[str, Sandbox]:
    """Its members under each of their names. Of several with one name, the oldest has it."""
    joined = members(sandbox)
    labels = {host_name(peer): peer for peer in reversed(joined)} | {p.id: p for p in joined}
    return labels | {label + SUFFIX: peer for label, peer in labels.items()}
