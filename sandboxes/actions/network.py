"""Widening a sandbox's allow-list, and clearing the record of its contacts."""

from django.contrib.auth.models import User
from django.db import transaction

from sandboxes import audit
from sandboxes.actions.checks import locked
from sandboxes.actions.lifecycle import update
from sandboxes.errors import Conflict
from sandboxes.models import Sandbox
from sandboxes.network import policy


@transaction.atomic
def allow(user: User, sandbox: Sandbox, rule: str) -> None:
    """Add to the allow-list. A sandbox with no outbound network gets a list of just this."""
    network = policy.DEFAULTS | locked(user, sandbox).network
    if network["egress"] == "none":
        network |= {"egress": "allowlist", "allow": []}
    allowed = list(dict.fromkeys([*network["allow"], rule]))
    if len(allowed) > policy.MAX_RULES:
        raise Conflict("too_many_rules", f"An allow-list has at most {policy.MAX_RULES} entries.")
    update(user, sandbox, network={"egress": network["egress"], "allow": allowed})


@transaction.atomic
def clear_contacts(user: User, sandbox: Sandbox) -> None:
    locked(user, sandbox).contacts.all().delete()
    audit.record("contacts.cleared", actor=user, sandbox=sandbox)
