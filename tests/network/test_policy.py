"""The egress rules as pure functions. Nothing here sends a packet."""

import subprocess
import sys
from ipaddress import IPv4Address, ip_address

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sandboxes.network import rules
from sandboxes.network.policy import Policy, Refusal

PUBLIC = ip_address("203.0.113.7")


def policy(egress="public", allow=(), private=(), own=()):
    return Policy.of({"egress": egress, "allow": allow}, [*map(rules.parse, private)], own)


NOT_PUBLIC = """
0.0.0.0 0.1.2.3 127.0.0.1 127.255.255.254 10.1.2.3 172.16.0.1 172.31.255.255 192.168.1.1
169.254.169.254 100.100.100.200 168.63.129.16 192.0.0.192 198.18.0.1 224.0.0.1 255.255.255.255
:: ::1 fe80::1 fe80::1%1 fec0::1 fd00:ec2::254 ff02::1 ::127.0.0.1 ::ffff:0:a00:1 64:ff9b:1::1
"""


@pytest.mark.parametrize("address", NOT_PUBLIC.split())
def test_what_is_not_public_is_refused_whatever_the_owner_allows(address):
    for chosen in (policy(), policy("allowlist", ["*", "0.0.0.0/0", "::/0", "example.org"])):
        assert chosen.judge("example.org", 80, ip_address(address)) == Refusal.PRIVATE


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.integers(0, 2**32 - 1) | st.integers(0x7F000000, 0x7FFFFFFF))
def test_an_ipv4_address_is_judged_the_same_inside_an_ipv6_one(number):
    plain, halves = IPv4Address(number), f"{number >> 16:x}:{number & 0xFFFF:x}"
    teredo = f"2001:0:cb00:7107::{~number >> 16 & 0xFFFF:x}:{~number & 0xFFFF:x}"
    for spelling in (f"::ffff:{plain}", f"64:ff9b::{plain}", f"2002:{halves}::1", teredo):
        assert policy().judge("x", 80, ip_address(spelling)) == policy().judge("x", 80, plain)


def test_the_hosts_own_public_address_is_refused():
    assert policy().judge("x", 80, PUBLIC) is None
    for spelling in (PUBLIC, ip_address(f"::ffff:{PUBLIC}")):
        assert policy(own={PUBLIC}).judge("x", 80, spelling) == Refusal.PRIVATE


def test_the_hosts_own_addresses_are_found():
    show = "from workers.gateway.resolver import own_addresses; print(*own_addresses())"
    script = f'ip address add {PUBLIC} dev lo && ip link set lo up && "$0" -c "{show}"'
    command = ["unshare", "--net", "sh", "-c", script, sys.executable]
    assert str(PUBLIC) in subprocess.check_output(command, text=True).split()


def test_the_operator_lifts_the_ban_and_no_more():
    mirror, private = ip_address("10.0.0.5"), ["mirror.corp:443", "192.168.7.0/24"]
    assert policy(private=private).judge("mirror.corp", 443, mirror) is None
    assert policy(private=private).judge("any", 22, ip_address("192.168.7.9")) is None
    assert policy(private=private).judge("mirror.corp", 22, mirror) == Refusal.PRIVATE
    assert policy(private=private).judge("alias.corp", 443, mirror) == Refusal.PRIVATE
    assert policy("allowlist", [], private).judge("mirror.corp", 443, mirror) == Refusal.NOT_ALLOWED
    assert policy("none", ["*"], private).judge("mirror.corp", 443, mirror) == Refusal.NO_EGRESS


@pytest.mark.parametrize(
    ("rule", "host", "port", "is_allowed"),
    [
        ("Example.ORG.", "example.org", 1, True),
        ("example.org", "www.example.org", 443, False),
        ("*.example.org", "a.b.example.org", 443, True),
        ("*.example.org", "example.org", 443, False),
        ("*.example.org", "badexample.org", 443, False),
        ("example.org:443", "example.org", 80, False),
        ("example.org:8000-8100", "example.org", 8100, True),
        ("*:443", "anything.test", 443, True),
        ("bücher.example", "xn--bcher-kva.example", 443, True),
        ("203.0.113.0/24", "anything.test", 22, True),
        ("203.0.113.0/24:5432", "anything.test", 22, False),
        ("198.51.100.0/24", "anything.test", 22, False),
        ("[2001:db8::/32]:443", "anything.test", 443, False),
    ],
)
def test_allow_list_entries(rule, host, port, is_allowed):
    assert (policy("allowlist", [rule]).judge(host, port, PUBLIC) is None) == is_allowed
    assert rules.parse(str(rules.parse(rule))) == rules.parse(rule)


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        ("https://example.org/x", "is a URL"),
        ("example.org:0", "needs a port"),
        ("example.org:90-80", "needs a port"),
        *((rule, "is not a host name") for rule in ("", "a b", "ex*.org", "1.2.3.4/33", "127.1")),
    ],
)
def test_a_bad_entry_is_explained(rule, cause):
    with pytest.raises(ValueError, match=cause):
        rules.parse(rule)
