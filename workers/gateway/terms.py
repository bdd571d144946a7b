"""What the database says about one sandbox's way to one host and port."""

from dataclasses import dataclass, field

from forkyard.config import config
from sandboxes import secrets
from sandboxes.errors import Problem
from sandboxes.models import Sandbox
from sandboxes.network import peers, rules
from sandboxes.network.policy import Policy
from sandboxes.prepared import Prepared
from workers.gateway import resolver

_sandbox = Prepared(lambda pk: Sandbox.objects.filter(pk=pk, deleted_at=None), "id")


@dataclass(frozen=True)
class Terms:
    policy: Policy
    peer: Sandbox | None = None
    """The member of its private network that the host names."""
    secrets: dict[bytes, bytes] = field(default_factory=dict, repr=False)


def read(sandbox_id: str, host: str, port: int | None) -> Terms:
    """Read afresh for each connection, so a change needs no message that could be lost."""
    for sandbox in _sandbox(sandbox_id):
        allow_private = list(map(rules.parse, config().egress_allow_private))
        policy = Policy.of(sandbox.network, allow_private, resolver.own_addresses())
        try:
            bound = secrets.bound_to(sandbox, host, port) if port else {}
        except Problem:  # Its commands say what is wrong.
            bound = {}
        return Terms(policy, peers.named(sandbox, host), bound)
    return Terms(Policy("none"))
