"""Sends outbound TCP and DNS to the agent, as `guest.network.routing` does on Linux.

gVisor has no nftables, but takes a table in the format of legacy iptables:

    iptables -t nat -A OUTPUT -d 127.0.0.0/8 -j ACCEPT
    iptables -t nat -A OUTPUT -d 198.18.0.1 -j ACCEPT
    iptables -t nat -A OUTPUT -p udp --dport 53 -j REDIRECT --to-ports 53
    iptables -t nat -A OUTPUT -p tcp -j REDIRECT --to-ports 61999

Nothing else can leave, because loopback is the only device.
"""

import socket
import struct
from itertools import accumulate

from guest.network import ADDRESS, DNS_PORT, OUTBOUND_PORT, routing

# The layouts are those of linux/netfilter_ipv4/ip_tables.h and linux/netfilter/x_tables.h.
_REPLACE = struct.Struct("=32s3I5I5IIQ")
_ENTRY = struct.Struct("=4x4s4x4s64xH2x4xHH20x")
_SET_REPLACE = 64
_NAT_HOOKS = 0b11011
_ACCEPT = -2
_PORT_IS_GIVEN = 2
_DESTINATION, _SOURCE = 1, 2


def install() -> None:
    with socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, socket.NETLINK_ROUTE) as routes:
        # gVisor wants the destination spelt out, and knows the source by another number.
        attributes: routing.Attributes = {
            _DESTINATION: bytes(4),
            _SOURCE: socket.inet_aton(ADDRESS),
        }
        routing.add_default_route(routes, attributes)
    with socket.socket(socket.AF_INET, socket.SOCK_RAW, socket.IPPROTO_ICMP) as raw:
        raw.setsockopt(socket.SOL_IP, _SET_REPLACE, _nat_table())


def _nat_table() -> bytes:
    accept = _extension("", struct.pack("=i", _ACCEPT))
    to_dns = _extension("udp", struct.pack("=4HB", 0, 65_535, DNS_PORT, DNS_PORT, 0))
    policy = _rule(accept)
    output = [
        _rule(accept, to="127.0.0.0", mask="255.0.0.0"),
        _rule(accept, to=ADDRESS, mask="255.255.255.255"),
        _rule(_redirect(DNS_PORT), socket.IPPROTO_UDP, to_dns),
        _rule(_redirect(OUTBOUND_PORT), socket.IPPROTO_TCP),
    ]
    # One for each hook: before routing, input, forwarding, output, and after routing.
    chains = [[policy], [policy], [], [*output, policy], [policy]]
    *starts, _ = bounds = [0, *accumulate(len(b"".join(chain)) for chain in chains)]
    policies = [end - len(policy) for end in bounds[1:]]
    rules = [rule for chain in chains for rule in chain]
    rules.append(_rule(_extension("ERROR", struct.pack("30s", b"ERROR"))))
    body = b"".join(rules)
    return _REPLACE.pack(b"nat", _NAT_HOOKS, len(rules), len(body), *starts, *policies, 0, 0) + body


def _rule(
    target: bytes, protocol: int = 0, match: bytes = b"", to: str = "0.0.0.0", mask: str = "0.0.0.0"
) -> bytes:
    target_at = _ENTRY.size + len(match)
    destination = socket.inet_aton(to), socket.inet_aton(mask)
    return _ENTRY.pack(*destination, protocol, target_at, target_at + len(target)) + match + target


def _redirect(port: int) -> bytes:
    return _extension("REDIRECT", struct.pack("=II8x", 1, _PORT_IS_GIVEN) + port.to_bytes(2) * 2)


def _extension(name: str, data: bytes) -> bytes:
    data += bytes(-len(data) % 8)
    return struct.pack("=H29sx", 32 + len(data), name.encode()) + data
