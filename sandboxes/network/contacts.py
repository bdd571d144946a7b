"""The record of where sandboxes connected, and where they were refused."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from django.db import transaction
from django.db.models import F

from sandboxes.models import Contact, Sandbox
from sandboxes.network import rules
from sandboxes.network.policy import Refusal

MAX_KEPT = 500
LOOKUP = 0  # The port of a contact that got no further than its name.

_EXPLANATIONS: dict[str, str] = {
    Refusal.NO_EGRESS: "This sandbox's outbound network is off.",
    Refusal.NOT_ALLOWED: "It is not on this sandbox's allow-list.",
    Refusal.PRIVATE: "It is a private, loopback or link-local address, or the host's own. An admin "
    "can allow it in FORKYARD_EGRESS_ALLOW_PRIVATE.",
    "too_many_connections": "The sandbox had as many connections open as it may.",
    "no_such_name": "There is no such name.",
    "lookup_failed": "The host's DNS server did not answer.",
    "unreachable": "It refused the connection, or did not answer.",
    "untrusted_certificate": "Its certificate could not be verified, so no secret was sent to it.",
    "peer_asleep": "That sandbox could not be woken.",
}


class Key(NamedTuple):
    sandbox_id: str
    host: str
    port: int
    outcome: Contact.Outcome
    reason: str = ""


@dataclass
class Tally:
    last_at: datetime
    count: int = 0
    sent_bytes: int = 0
    received_bytes: int = 0


@transaction.atomic
def record(tallies: Mapping[Key, Tally]) -> None:
    ids = {key.sandbox_id for key in tallies}
    existing = set(Sandbox.objects.filter(pk__in=ids).values_list("id", flat=True))
    grown = set()
    for key, tally in tallies.items():
        amounts = {name: value for name, value in vars(tally).items() if name != "last_at"}
        more = {name: F(name) + value for name, value in amounts.items()}
        known = Contact.objects.filter(**key._asdict())
        if key.sandbox_id in existing and not known.update(last_at=tally.last_at, **more):
            Contact.objects.create(**key._asdict(), **vars(tally))
            grown.add(key.sandbox_id)
    for sandbox_id in grown:
        newest_first = Contact.objects.filter(sandbox=sandbox_id).order_by("-last_at")
        Contact.objects.filter(pk__in=newest_first[MAX_KEPT:].values("pk")).delete()


def explanation(contact: Contact) -> str | None:
    return _EXPLANATIONS.get(contact.reason)


def rule_to_allow(contact: Contact) -> str | None:
    """The allow-list entry that would let it through, if that is in the owner's power."""
    if contact.reason not in (Refusal.NO_EGRESS, Refusal.NOT_ALLOWED):
        return None
    try:
        target = rules.parse(contact.host).target
    except ValueError:
        return None
    ports = range(contact.port, contact.port + 1) if contact.port else rules.ALL_PORTS
    return str(rules.Rule(target, ports))
