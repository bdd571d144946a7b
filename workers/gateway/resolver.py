"""Names, resolved as the host itself would, and the host's own addresses."""

import asyncio
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from ipaddress import ip_address

import aiohappyeyeballs
import dns.asyncresolver
import dns.exception
import dns.rdatatype
import dns.resolver
import psutil

from sandboxes.network import policy, rules
from sandboxes.network.rules import Address

A = dns.rdatatype.A
# A connection follows its lookup at once, and a package manager makes many.
_REMEMBERED_S = 5
_MAX_ADDRESSES = 16
_NEXT_AFTER_S = 0.25
_MAX_RECORD_BYTES = 8192
# An SVCB or HTTPS record would send a browser to addresses and protocols that it cannot reach.
_PASSED_ON = {
    dns.rdatatype.from_text(name) for name in ["CAA", "CNAME", "MX", "NS", "SOA", "SRV", "TXT"]
}

_threads = ThreadPoolExecutor(64, thread_name_prefix="resolver")


class LookupFailed(Exception):
    def __init__(self, exists: bool | None) -> None:
        self.reason = "no_such_name" if exists is False else "lookup_failed"


async def addresses(host: str) -> tuple[Address, ...]:
    if address := rules.as_address("127.0.0.1" if host == policy.HOST_NAME else host):
        return (address,)
    period = time.monotonic() // _REMEMBERED_S
    return await asyncio.get_running_loop().run_in_executor(_threads, _resolve, host, period)


@lru_cache(maxsize=1024)
def _resolve(name: str, _period: float) -> tuple[Address, ...]:
    try:
        found = socket.getaddrinfo(name.encode(), None, type=socket.SOCK_STREAM)
    except socket.gaierror as error:
        is_missing = error.errno in (socket.EAI_NONAME, socket.EAI_NODATA)
        raise LookupFailed(exists=False if is_missing else None) from None
    return tuple(dict.fromkeys(ip_address(entry[4][0]) for entry in found))[:_MAX_ADDRESSES]


async def dial(addresses: list[Address], port: int) -> socket.socket:
    """Whichever of them answers first."""
    families = {4: socket.AF_INET, 6: socket.AF_INET6}
    choices = [
        (families[address.version], socket.SOCK_STREAM, 0, "", (str(address), port))
        for address in addresses
    ]
    return await aiohappyeyeballs.start_connection(choices, happy_eyeballs_delay=_NEXT_AFTER_S)


async def records(name: str, kind: int) -> list[bytes]:
    """Records other than addresses, as they go on the wire."""
    if kind not in _PASSED_ON:
        return []
    try:
        answer = await dns.asyncresolver.resolve(
            name, dns.rdatatype.RdataType(kind), raise_on_no_answer=False
        )
    except dns.exception.DNSException as error:
        is_missing = isinstance(error, dns.resolver.NXDOMAIN)
        raise LookupFailed(exists=False if is_missing else None) from None
    found, size = [], 0
    for record in answer.rrset or ():
        wire = record.to_wire()
        if (size := size + len(wire)) <= _MAX_RECORD_BYTES:
            found.append(wire)
    return found


def own_addresses() -> frozenset[Address]:
    return _own_addresses(int(time.monotonic()))


@lru_cache(maxsize=1)
def _own_addresses(_second: int) -> frozenset[Address]:
    return frozenset(
        ip_address(entry.address.partition("%")[0])
        for entries in psutil.net_if_addrs().values()
        for entry in entries
        if entry.family in (socket.AF_INET, socket.AF_INET6)
    )
