"""Who may use which sandbox. Every surface fetches sandboxes through these functions."""

import re

from django.contrib.auth.models import User
from django.db.models import Exists, OuterRef, QuerySet

from sandboxes.errors import NotFound, Problem
from sandboxes.models import Checkpoint, Operation, Purpose, Role, Sandbox, Share
from sandboxes.prepared import Prepared
from sandboxes.scopes import anonymous_fork_of, beyond_key, key_check_of, scope_of

_ID = re.compile(r"[a-z0-9]{12}")

# All that each role lets its holder do. An editor could copy every file anyway.
_INCLUDES = {
    Role.OWNER: frozenset(Role),
    Role.EDITOR: frozenset({Role.EDITOR, Role.VIEWER, Role.FORK}),
    Role.VIEWER: frozenset({Role.VIEWER}),
    Role.FORK: frozenset({Role.FORK}),
}
# It cannot be shared, copied, published, reconfigured or deleted by the one whose work it holds.
_SUPERVISED = frozenset({Role.EDITOR, Role.VIEWER})
_REFUSALS = {
    Role.OWNER: "Only the sandbox's owner can do this.",
    Role.EDITOR: "Only the sandbox's editors can do this. Ask its owner to make you one.",
    Role.VIEWER: "This sandbox is shared with you only so that you can fork your own copy.",
    Role.FORK: "You may not fork this sandbox. Ask its owner to let you.",
}


def _live() -> QuerySet[Sandbox]:
    return Sandbox.objects.filter(deleted_at=None).select_related(
        "host", "template_version__template__owner"
    )


def sandboxes_of(user: User) -> QuerySet[Sandbox]:
    return _live().filter(owner=user, is_withheld=False)


def shared_with(user: User) -> QuerySet[Sandbox]:
    """Their `roles` are not filled in."""
    shares = Share.objects.filter(user=user).values("sandbox")
    return _live().filter(pk__in=shares, owner__is_active=True).select_related("owner")


def for_use(sandboxes: QuerySet[Sandbox]) -> QuerySet[Sandbox]:
    """Fills in `may_be_leaving`, which saves a use of a running sandbox a transaction."""
    leaving = Operation.objects.filter(
        sandbox=OuterRef("pk"), finished_at=None, kind__in=Operation.ENDS_RUNNING
    )
    return sandboxes.annotate(may_be_leaving=Exists(leaving))  # type: ignore[no-redef]


_own = Prepared(lambda owner, pk: for_use(sandboxes_of(User(pk=owner)).filter(pk=pk)), -1, "id")
_shared = Prepared(lambda user, pk: for_use(shared_with(User(pk=user)).filter(pk=pk)), -1, "id")
_anonymous = Prepared(lambda pk: for_use(_live().filter(pk=pk, purpose=Purpose.EMBED)), "id")
_shares = Prepared(lambda user, pk: Share.objects.filter(user=user, sandbox=pk), -1, "id")


def roles_from(shares: list[Share]) -> frozenset[Role]:
    return frozenset().union(*(_INCLUDES[Role(share.role)] for share in shares))


def shared_roles(user_id: int, sandbox_id: str) -> frozenset[Role]:
    return roles_from(_shares(user_id, sandbox_id))


def find_sandbox(user: User, sandbox_id: str) -> Sandbox:
    """With `roles` saying what the user may do. Missing and forbidden look the same."""
    return within_scope(user, _find_as_person(user, sandbox_id))


def within_scope(user: User, sandbox: Sandbox) -> Sandbox:
    """Takes from `roles` what supervision, or the user's key, does not allow."""
    if sandbox.is_supervised and sandbox.owner_id == user.pk:
        sandbox.roles = _SUPERVISED
    sandbox.key_holds = key_check_of(user)
    if scope := scope_of(user):
        sandbox.roles &= scope.roles
        sandbox.is_reached_by_limited_key = True
        if scope.sandbox_id not in (None, sandbox.id) or not sandbox.roles:
            raise no_such_sandbox()
    return sandbox


def _find_as_person(user: User, sandbox_id: str) -> Sandbox:
    if own_fork := anonymous_fork_of(user):
        for sandbox in _anonymous(own_fork) if own_fork == sandbox_id else ():
            return sandbox
    elif _ID.fullmatch(sandbox_id):
        for sandbox in _own(user.pk, sandbox_id):
            return sandbox
        for sandbox in _shared(user.pk, sandbox_id):
            sandbox.roles, sandbox.guest_id = shared_roles(user.pk, sandbox_id), user.pk
            if sandbox.roles:
                return sandbox
    raise no_such_sandbox()


def get_sandbox(user: User, sandbox_id: str, role: Role = Role.OWNER) -> Sandbox:
    return require(find_sandbox(user, sandbox_id), role)


def require(sandbox: Sandbox, role: Role) -> Sandbox:
    if role not in sandbox.roles:
        if sandbox.is_reached_by_limited_key:
            raise beyond_key()
        if sandbox.is_supervised and sandbox.guest_id is None:
            detail = "This sandbox belongs to a classroom, whose rules do not allow this."
            raise Problem("supervised", detail, 403)
        raise Problem("role_required", _REFUSALS[role], 403)
    return sandbox


def no_such_sandbox() -> NotFound:
    return NotFound("sandbox_not_found", "You have no sandbox with this id. It may be deleted.")


def checkpoints_of(sandbox: Sandbox) -> QuerySet[Checkpoint]:
    return sandbox.checkpoints.filter(is_ready=True, deleted_at=None)


def get_checkpoint(sandbox: Sandbox, checkpoint_id: str) -> Checkpoint:
    if _ID.fullmatch(checkpoint_id):
        for checkpoint in checkpoints_of(sandbox).filter(pk=checkpoint_id):
            return checkpoint
    raise NotFound("checkpoint_not_found", "This sandbox has no checkpoint with that id.")
