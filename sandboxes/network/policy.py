"""Whether a sandbox may connect somewhere. Pure functions: nothing here resolves or dials."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from ipaddress import IPv4Address, IPv6Address, IPv6Network, ip_network
from typing import Any, Self

from sandboxes.network import rules
from sandboxes.network.rules import Address, Rule

# Stands for the host's own loopback, which a sandbox cannot otherwise name.
HOST_NAME = "host.forkyard.internal"
DEFAULTS: dict[str, Any] = {"egress": "public", "allow": [], "private": None}
MAX_RULES = 256

_NOT_PUBLIC = [
    ip_network(block)
    for block in (
        *("0.0.0.0/8", "127.0.0.0/8", "169.254.0.0/16"),
        *("10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "100.64.0.0/10"),
        *("192.0.0.0/24", "198.18.0.0/15", "224.0.0.0/3"),
        "168.63.129.16/32",  # Azure's host service, at what looks like a public address.
    )
]
_GLOBAL_UNICAST = IPv6Network("2000::/3")
_NAT64 = IPv6Network("64:ff9b::/96")


class Refusal(StrEnum):
    NO_EGRESS = "no_egress"
    NOT_ALLOWED = "not_in_allowlist"
    PRIVATE = "private_address"


@dataclass(frozen=True)
class Policy:
    egress: str
    allow: Sequence[Rule] = ()
    allow_private: Sequence[Rule] = ()
    """The operator's. It lifts the ban on private addresses, and never widens `allow`."""
    own_addresses: Collection[Address] = ()

    @classmethod
    def of(
        cls, network: Mapping[str, Any], allow_private: Sequence[Rule], own: Collection[Address]
    ) -> Self:
        network = DEFAULTS | dict(network)
        return cls(network["egress"], list(map(rules.parse, network["allow"])), allow_private, own)

    def judge_name(self, host: str, port: int | None, *, by_name: bool = False) -> Refusal | None:
        """A refusal that holds whatever the name resolves to. A lookup would itself leak data.

        With `by_name`, ranges of addresses do not count.
        """
        if self.egress == "none":
            return Refusal.NO_EGRESS
        may_match = (
            rule.matches(host, port) if isinstance(rule.target, str) else not by_name
            for rule in self.allow
        )
        return None if self.egress == "public" or any(may_match) else Refusal.NOT_ALLOWED

    def judge(self, host: str, port: int | None, address: Address) -> Refusal | None:
        """`address` is the one that would be dialled for `host`. No port stands for any."""
        if self.egress == "none":
            return Refusal.NO_EGRESS
        address = _unwrapped(address)
        is_open = is_public(address) and address not in self.own_addresses
        if not (is_open or any(rule.matches(host, port, address) for rule in self.allow_private)):
            return Refusal.PRIVATE
        if self.egress == "public" or any(rule.matches(host, port, address) for rule in self.allow):
            return None
        return Refusal.NOT_ALLOWED


def is_public(address: Address) -> bool:
    if isinstance(address, IPv4Address):
        return not any(address in block for block in _NOT_PUBLIC)
    tunnelled = [address.sixtofour] if address.sixtofour else address.teredo or []
    return address in _GLOBAL_UNICAST and all(map(is_public, tunnelled))


def _unwrapped(address: Address) -> Address:
    """The IPv4 address that a connection to an IPv6 one would really reach."""
    if isinstance(address, IPv6Address) and (address.ipv4_mapped or address in _NAT64):
        return IPv4Address(address.packed[-4:])
    return address
