"""One entry of an allow-list: a name, a wildcard or a range of addresses, with optional ports."""

import ipaddress
import re
from dataclasses import dataclass
from functools import lru_cache

Address = ipaddress.IPv4Address | ipaddress.IPv6Address
Network = ipaddress.IPv4Network | ipaddress.IPv6Network

ALL_PORTS = range(1, 65_536)
_NAME = re.compile(r"(?=.{1,253}\Z)(?:[a-z0-9_-]{1,63}\.)*[a-z0-9_-]{1,63}")
_EXAMPLES = "Write it like example.org, *.example.org, example.org:443 or 203.0.113.0/24."


@dataclass(frozen=True)
class Rule:
    target: str | Network
    """A name, `*.` and a name for all that are below it, `*` for everything, or addresses."""
    ports: range = ALL_PORTS

    def matches(self, host: str, port: int | None, address: Address | None = None) -> bool:
        """`address` is what `host` resolved to. No port stands for any."""
        if port is not None and port not in self.ports:
            return False
        if not isinstance(self.target, str):
            return address is not None and address in self.target
        return host.endswith(self.target[1:]) if self.target[0] == "*" else host == self.target

    def __str__(self) -> str:
        target = str(self.target)
        if not isinstance(self.target, str) and self.target.num_addresses == 1:
            target = str(self.target.network_address)
        if self.ports == ALL_PORTS:
            return target
        first, last = self.ports[0], self.ports[-1]
        ports = f"{first}-{last}" if last > first else f"{first}"
        return f"[{target}]:{ports}" if ":" in target else f"{target}:{ports}"


def is_name(text: str) -> bool:
    return _NAME.fullmatch(text) is not None


def as_address(text: str) -> Address | None:
    try:
        return ipaddress.ip_address(text)
    except ValueError:
        return None


@lru_cache(maxsize=4096)
def parse(text: str) -> Rule:
    """Raises a ValueError that says what is wrong."""
    shown = ascii(text[:80])
    text = text.strip().lower()
    if "://" in text:
        raise ValueError(f"{shown} is a URL, and only its host can be matched. {_EXAMPLES}")
    if bracketed := re.fullmatch(r"\[(.*)\](?::(.*))?", text):
        target, ports = bracketed.groups()
    elif text.count(":") == 1:
        target, ports = text.split(":")
    else:
        target, ports = text, None
    return Rule(_target(target, shown), ALL_PORTS if ports is None else _ports(ports, shown))


def _target(text: str, shown: str) -> str | Network:
    if text == "*":
        return text
    try:
        return ipaddress.ip_network(text, strict=False)
    except ValueError:
        pass
    wildcard = "*." if text.startswith("*.") else ""
    try:
        name = text.removeprefix(wildcard).removesuffix(".").encode("idna").decode()
    except UnicodeError:
        name = ""
    if not is_name(name) or name.rpartition(".")[2].isdecimal():
        raise ValueError(f"{shown} is not a host name or a range of addresses. {_EXAMPLES}")
    return wildcard + name


def _ports(text: str, shown: str) -> range:
    if bounds := re.fullmatch(r"([0-9]{1,5})(?:-([0-9]{1,5}))?", text):
        first, last = int(bounds[1]), int(bounds[2] or bounds[1])
        if first in ALL_PORTS and last in ALL_PORTS and first <= last:
            return range(first, last + 1)
    raise ValueError(f"{shown} needs a port from 1 to 65535, or a range such as 8000-8100.")
