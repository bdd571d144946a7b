"""Sends a network namespace's outbound traffic to the agent. It does what these commands do:

    ip address add 198.18.0.1/32 dev lo
    ip route add default dev lo src 198.18.0.1
    nft add chain ip forkyard output '{ type nat hook output priority -100;
        ip daddr { 127.0.0.0/8, 198.18.0.1 } accept; udp dport 53 redirect;
        ip protocol tcp redirect to :61999; drop; }'

It speaks netlink itself, because those two programs would add a tenth to every start.
"""

import os
import socket
import struct

from guest.network import ADDRESS, DNS_PORT, OUTBOUND_PORT

NETLINK_NETFILTER = 12

_LOOPBACK_INDEX = 1
_REQUEST, _ACK, _CREATE, _APPEND, _NESTED = 0x1, 0x4, 0x400, 0x800, 0x8000
_NEW_ADDRESS, _NEW_ROUTE = 20, 24
_PREFERRED_SOURCE = 7
_NFTABLES, _BATCH_BEGIN, _BATCH_END = 10, 16, 17
_NEW_TABLE, _NEW_CHAIN, _NEW_RULE = 0, 3, 6
_IP_HEADER, _TRANSPORT_HEADER = 1, 2
_VERDICT_REGISTER, _REGISTER = 0, 1
_DROP, _ACCEPT = 0, 1
_OUTPUT_HOOK, _NAT_PRIORITY = 3, -100
_TABLE, _CHAIN = "forkyard", "output"

# Numbered as in linux/rtnetlink.h and linux/netfilter/nf_tables.h.
Attributes = dict[int, "int | str | bytes | Attributes | list[Attributes]"]


def install(routes: socket.socket, filters: socket.socket) -> None:
    """The sockets are NETLINK_ROUTE and NETLINK_NETFILTER ones, made in the namespace."""
    add_default_route(routes, {_PREFERRED_SOURCE: socket.inet_aton(ADDRESS)})
    _redirect(filters)


def add_default_route(routes: socket.socket, attributes: Attributes) -> None:
    address = socket.inet_aton(ADDRESS)
    on_loopback = struct.pack("=4BI", socket.AF_INET, 32, 0, 0, _LOOPBACK_INDEX)
    main_table, static, link_scope, unicast = 254, 4, 253, 1
    default = struct.pack(
        "=8BI", socket.AF_INET, 0, 0, 0, main_table, static, link_scope, unicast, 0
    )
    by_loopback = _encode({4: struct.pack("=I", _LOOPBACK_INDEX), **attributes})
    _ask(routes, [_message(_NEW_ADDRESS, on_loopback + _encode({2: address}))])
    _ask(routes, [_message(_NEW_ROUTE, default + by_loopback)])


def _redirect(filters: socket.socket) -> None:
    address = socket.inet_aton(ADDRESS)
    to_port = _expression("immediate", {1: _REGISTER, 2: {1: OUTBOUND_PORT.to_bytes(2)}})
    rules = [
        [*_matches(_IP_HEADER, 16, bytes([127])), _verdict(_ACCEPT)],
        [*_matches(_IP_HEADER, 16, address), _verdict(_ACCEPT)],
        [
            *_matches(_IP_HEADER, 9, bytes([socket.IPPROTO_UDP])),
            *_matches(_TRANSPORT_HEADER, 2, DNS_PORT.to_bytes(2)),
            _expression("redir", {}),
        ],
        [
            *_matches(_IP_HEADER, 9, bytes([socket.IPPROTO_TCP])),
            to_port,
            _expression("redir", {1: _REGISTER}),
        ],
        # The sender gets an error at once, where it would otherwise wait for an answer.
        [_verdict(_DROP)],
    ]
    hook: Attributes = {1: _OUTPUT_HOOK, 2: _NAT_PRIORITY}
    changes = [
        _change(_NEW_TABLE, {1: _TABLE}),
        _change(_NEW_CHAIN, {1: _TABLE, 3: _CHAIN, 4: hook, 7: "nat"}),
        *(_change(_NEW_RULE, {1: _TABLE, 2: _CHAIN, 4: rule}) for rule in rules),
    ]
    batch = struct.pack("!2BH", 0, 0, _NFTABLES)
    begin, end = (_message(kind, batch, _REQUEST) for kind in (_BATCH_BEGIN, _BATCH_END))
    _ask(filters, changes, begin, end)


def _matches(header: int, offset: int, value: bytes) -> list[Attributes]:
    return [
        _expression("payload", {1: _REGISTER, 2: header, 3: offset, 4: len(value)}),
        _expression("cmp", {1: _REGISTER, 2: 0, 3: {1: value}}),
    ]


def _verdict(code: int) -> Attributes:
    return _expression("immediate", {1: _VERDICT_REGISTER, 2: {2: {1: code}}})


def _expression(name: str, data: Attributes) -> Attributes:
    return {1: name, 2: data}


def _change(kind: int, attributes: Attributes) -> bytes:
    body = struct.pack("!2BH", socket.AF_INET, 0, 0) + _encode(attributes)
    return _message(_NFTABLES << 8 | kind, body, _REQUEST | _ACK | _CREATE | _APPEND)


def _message(kind: int, body: bytes, flags: int = _REQUEST | _ACK | _CREATE) -> bytes:
    return struct.pack("=IHHII", 16 + len(body), kind, flags, 0, 0) + body


def _encode(attributes: Attributes) -> bytes:
    encoded = b""
    for number, value in attributes.items():
        if isinstance(value, list):
            number, value = number | _NESTED, b"".join(_encode({1: item}) for item in value)
        elif isinstance(value, dict):
            number, value = number | _NESTED, _encode(value)
        elif isinstance(value, int):
            value = value.to_bytes(4, signed=True)
        elif isinstance(value, str):
            value = value.encode() + b"\0"
        encoded += struct.pack("=HH", 4 + len(value), number) + value + bytes(-len(value) % 4)
    return encoded


def _ask(
    kernel: socket.socket, messages: list[bytes], begin: bytes = b"", end: bytes = b""
) -> None:
    kernel.send(begin + b"".join(messages) + end)
    for _ in messages:
        # The kernel has done the work by now, so its answers are waiting.
        (error,) = struct.unpack_from("=i", kernel.recv(8192, socket.MSG_DONTWAIT), 16)
        if error:
            raise OSError(-error, os.strerror(-error))
