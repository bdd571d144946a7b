"""What the database says about one sandbox's ways out."""

from dataclasses import dataclass, field

from forkyard.config import config
from sandboxes import secrets
from sandboxes.models import Sandbox
from sandboxes.network import peers, rules
from sandboxes.network.policy import Policy
from sandboxes.prepared import Prepared
from workers.gateway import resolver

# A copy that another host has taken over reaches nothing.
_sandbox = Prepared(
    lambda pk: Sandbox.objects.filter(pk=pk, host=config().host_name, deleted_at=None), "id"
)


@dataclass(frozen=True)
class Terms:
    policy: Policy
    peers: dict[str, Sandbox] = field(default_factory=dict)
    bound: list[secrets.Bound] = field(default_factory=list)

    def secrets_for(self, host: str, port: int) -> list[secrets.Bound]:
        return [secret for secret in self.bound if secret.goes_to(host, port)]


def read(sandbox_id: str) -> Terms:
    """Read afresh for each connection, so a change needs no message that could be lost."""
    for sandbox in _sandbox(sandbox_id):
        allow_private = list(map(rules.parse, config().egress_allow_private))
        policy = Policy.of(sandbox.network, allow_private, resolver.own_addresses())
        return Terms(policy, peers.by_host_name(sandbox), secrets.bound(sandbox))
    return Terms(Policy("none"))
