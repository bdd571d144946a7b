"""Choosing among a user's sandboxes."""

from collections.abc import Collection

from django.contrib.auth.models import User
from django.db.models import QuerySet

from sandboxes.access import sandboxes_of
from sandboxes.models import Sandbox
from sandboxes.scopes import scope_of
from sandboxes.templates.setups import template_name

LabelRule = tuple[str, str | None]
"""A key, and its value or None for any."""


def label_rule(text: str) -> LabelRule:
    key, equals, value = text.partition("=")
    return key, value if equals else None


def matching(
    user: User,
    *,
    labels: Collection[LabelRule] = (),
    states: Collection[str] = (),
    name: str | None = None,
    template: str | None = None,
    parent_id: str | None = None,
) -> QuerySet[Sandbox]:
    rows = sandboxes_of(user)
    if (scope := scope_of(user)) and scope.sandbox_id:
        rows = rows.filter(pk=scope.sandbox_id)
    if states:
        rows = rows.filter(state__in=states)
    if not labels and name is template is parent_id is None:
        return rows

    # Here rather than in SQL, where a key such as `0` or `a.b` means different things to
    # different databases. A quota keeps the rows few.
    def passes(row: Sandbox) -> bool:
        return (
            all(key in row.labels and value in (None, row.labels[key]) for key, value in labels)
            and name in (None, row.name)
            and parent_id in (None, row.parent_id)
            and (template is None or template == template_name(row))
        )

    return rows.filter(pk__in=[row.pk for row in rows.all() if passes(row)])
