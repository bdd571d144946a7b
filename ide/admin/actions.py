"""What an admin does to other people's things. None of it reads or wakes a sandbox."""

from collections.abc import Callable
from functools import partial
from typing import Literal

from django.contrib.auth.models import User
from django.db import transaction

from ide.accounts import users
from ide.admin import lists
from sandboxes import actions, audit, limits
from sandboxes.models import Operation, Quota, Sandbox

Order = Literal["stop", "archive", "delete"]

_ORDERS: dict[Order, Callable[[User, Sandbox], Operation]] = {
    # Or a microVM would carry on with whatever it was stopped for.
    "stop": partial(actions.stop, memory=False),
    "archive": actions.archive,
    "delete": actions.delete,
}


@transaction.atomic
def order(admin: User, sandbox_id: str, what: Order) -> Operation:
    """The order has an audit row of its own, since its host may be down or find nothing to do."""
    sandbox = lists.get_sandbox(admin, sandbox_id)
    operation = _ORDERS[what](admin, sandbox)
    audit.record(f"admin.{what}", actor=admin, sandbox=sandbox, name=sandbox.name)
    return operation


@transaction.atomic
def set_quotas(admin: User, username: str, **overrides: int | None) -> None:
    """What the user has already stays, even if it is more than this."""
    users.require_admin(admin)
    user = users.get_user(username)
    limits.lock_user(user)
    Quota.objects.update_or_create(user=user, defaults=overrides)
    audit.record("user.quotas_set", actor=admin, sandbox=None, username=user.username, **overrides)


@transaction.atomic
def change_user(
    actor: User, username: str, *, active: bool | None, admin: bool | None, connected: bool | None
) -> None:
    users.require_admin(actor)
    if active is not None:
        users.set_active(actor, username, active=active)
    if admin is not None:
        users.set_admin(actor, username, admin=admin)
    if connected is False:
        users.disconnect(users.get_user(username), actor=actor)
