"""What an admin may see. The number of queries does not depend on the number of rows."""

from datetime import datetime

from django.contrib.auth.models import User
from django.db.models import Exists, OuterRef, Q, QuerySet, Subquery

from ide.accounts import tokens, users
from ide.accounts.models import Identity
from sandboxes import limits, placement
from sandboxes.errors import NotFound
from sandboxes.models import AuditEntry, Host, Purpose, Sandbox


def _containing(search: str, *fields: str) -> Q:
    """Each word must occur in one of the fields."""
    return Q(
        *(
            Q(*((f"{field}__icontains", word) for field in fields), _connector=Q.OR)
            for word in search.split()
        )
    )


def _equal(**wanted: object) -> Q:
    return Q(**{lookup: value for lookup, value in wanted.items() if value})


def people(admin: User, search: str = "") -> QuerySet[User]:
    found = users.everyone(admin).filter(_containing(search, "username", "email"))
    is_connected = Exists(Identity.objects.filter(user=OuterRef("pk")))
    return limits.with_totals(found).annotate(is_connected=is_connected)


def get_person(admin: User, username: str) -> User:
    return people(admin).get(pk=users.get_user(username).pk)


def sandboxes(
    admin: User, search: str = "", owner: str = "", state: str | None = None, host: str = ""
) -> QuerySet[Sandbox]:
    users.require_admin(admin)
    return Sandbox.objects.select_related("owner").filter(
        _containing(search, "id", "name", "owner__username"),
        _equal(owner__username=owner.lower(), state=state, host=host),
        purpose=Purpose.USER,
        deleted_at=None,
    )


def get_sandbox(admin: User, sandbox_id: str) -> Sandbox:
    every = sandboxes(admin)
    if tokens.is_id(sandbox_id) and (found := every.filter(pk=sandbox_id).first()):
        return found
    raise NotFound("sandbox_not_found", "Nobody has a sandbox with this id. It may be deleted.")


def hosts(admin: User) -> QuerySet[Host]:
    users.require_admin(admin)
    return placement.overview()


def audit_entries(
    admin: User,
    *,
    action: str = "",
    actor: str = "",
    about: str = "",
    sandbox: str = "",
    since: datetime | None = None,
    until: datetime | None = None,
) -> QuerySet[AuditEntry]:
    users.require_admin(admin)
    entries = AuditEntry.objects.select_related("owner").filter(
        _equal(action__startswith=action.lower(), actor_name=actor.lower(), sandbox_id=sandbox),
        _equal(at__gte=since, at__lt=until),
    )
    its_sandbox = Sandbox.objects.filter(pk=OuterRef("sandbox_id"))
    entries = entries.annotate(sandbox_name=Subquery(its_sandbox.values("name")))
    if name := about.lower():
        # As text, or SQLite would take a name of digits for a number.
        return entries.filter(Q(owner__username=name) | Q(details__username__iexact=name))
    return entries
