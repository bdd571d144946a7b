"""What an API key leaves of its owner's powers, and for how long. It travels with the `User`."""

from collections.abc import Callable
from dataclasses import dataclass

from django.contrib.auth.models import User

from sandboxes.errors import Problem
from sandboxes.models import Role


@dataclass(frozen=True)
class Scope:
    is_read_only: bool
    sandbox_id: str | None
    manages: bool = False
    """For the one call in hand, a sandbox's key may act as its owner."""
    is_anonymous: bool = False

    @property
    def roles(self) -> frozenset[Role]:
        if self.is_read_only:
            return frozenset({Role.VIEWER})
        return frozenset({Role.VIEWER, Role.EDITOR, *[Role.OWNER] * self.manages})


def limit(user: User, scope: Scope) -> None:
    vars(user)["key_scope"] = scope


def scope_of(user: User) -> Scope | None:
    """None for a session, or a key without limits."""
    scope: Scope | None = vars(user).get("key_scope")
    return scope


def anonymous(sandbox_id: str) -> User:
    """Stands for an embed's reader. No row has this id, so it owns nothing. Never save it."""
    user = User(pk=0)
    limit(user, Scope(is_read_only=False, sandbox_id=sandbox_id, is_anonymous=True))
    return user


def anonymous_fork_of(user: User) -> str | None:
    scope = scope_of(user)
    return scope.sandbox_id if scope and scope.is_anonymous else None


def note_key(user: User, holds: Callable[[], bool]) -> None:
    """`holds` asks the database whether the key still works. Long calls end once it does not."""
    vars(user)["key_holds"] = holds


def key_check_of(user: User) -> Callable[[], bool] | None:
    return vars(user).get("key_holds")


def beyond_key() -> Problem:
    detail = "This key is read-only or for one sandbox, and that rules this out. Use another key."
    return Problem("key_limited", detail, 403)
