"""The state machine, on its own."""

from itertools import permutations

import pytest
from django.contrib.auth.models import User

from sandboxes import limits
from sandboxes.errors import Conflict
from sandboxes.models import AuditEntry, Host, Sandbox, State, Template, TemplateVersion
from sandboxes.states import TRANSITIONS, transition


@pytest.fixture
def row(db):
    template = Template.objects.create(name="base")
    return Sandbox.objects.create(
        owner=User.objects.create(username="ada"),
        runtime="container",
        host=Host.objects.create(name="here"),
        template_version=TemplateVersion.objects.create(id="v1", template=template),
        **vars(limits.SMALLEST),
    )


@pytest.mark.parametrize(("before", "after"), list(permutations(State, 2)))
def test_a_change_is_audited_or_refused(row, before, after):
    # The row in hand is stale on purpose: the database's state is the one that counts.
    Sandbox.objects.update(state=before)

    if after in TRANSITIONS[before]:
        transition(row, after, actor=row.owner)
        assert Sandbox.objects.get().state == after
        entry = AuditEntry.objects.get()
        assert (entry.action, entry.actor_name) == (f"sandbox.{after}", "ada")
        assert entry.details == {"previous": before}
    else:
        with pytest.raises(Conflict):
            transition(row, after, actor=row.owner)
        assert Sandbox.objects.get().state == before
        assert not AuditEntry.objects.exists()
