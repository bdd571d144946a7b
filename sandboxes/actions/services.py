"""Declaring the commands that start whenever a sandbox does."""

from typing import Any

from django.contrib.auth.models import User
from django.db import transaction

from sandboxes.actions.checks import locked
from sandboxes.actions.lifecycle import update
from sandboxes.errors import Conflict, NotFound
from sandboxes.models import Sandbox

MAX_SERVICES = 16


def get_service(sandbox: Sandbox, name: str) -> dict[str, Any]:
    for service in sandbox.services:
        if service["name"] == name:
            return dict(service)
    raise NotFound("service_not_found", "This sandbox has no service of that name.")


@transaction.atomic
def declare_service(user: User, sandbox: Sandbox, service: dict[str, Any]) -> None:
    by_name = {each["name"]: each for each in [*locked(user, sandbox).services, service]}
    if len(by_name) > MAX_SERVICES:
        raise Conflict("too_many_services", f"A sandbox can have {MAX_SERVICES} services.")
    update(user, sandbox, services=list(by_name.values()))


@transaction.atomic
def remove_service(user: User, sandbox: Sandbox, name: str) -> None:
    sandbox = locked(user, sandbox)
    removed = get_service(sandbox, name)
    update(user, sandbox, services=[each for each in sandbox.services if each != removed])
