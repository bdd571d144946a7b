"""The variables that a sandbox's commands, terminals and services start with."""

from sandboxes import secrets
from sandboxes.db import in_db
from sandboxes.models import Sandbox


def of(sandbox: Sandbox) -> dict[str, str]:
    return {**sandbox.template_env, **sandbox.env, **secrets.variables(sandbox)}


async def fetch(sandbox: Sandbox) -> dict[str, str]:
    """`of`, for async code. Most sandboxes need no trip to the database."""
    return await in_db(of, sandbox) if sandbox.secret_names else of(sandbox)
