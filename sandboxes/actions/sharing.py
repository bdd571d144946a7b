"""Letting other people in, by name or by a link, and letting them fork a copy of their own."""

import hmac
from datetime import timedelta

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet

from sandboxes import (
    access,
    activity,
    audit,
    events,
    limits,
    operations,
    placement,
    runtimes,
    sealing,
)
from sandboxes.actions import templates
from sandboxes.actions.checks import locked
from sandboxes.actions.creating import create, fork_names
from sandboxes.errors import Conflict, Invalid, NotFound, Problem
from sandboxes.models import Build, Operation, Role, Sandbox, Share, ShareLink, Template

MAX_LINKS = 20
MAX_PEOPLE = 1000
# Nobody looks a copy over before it is made, so it loses more than a template does by default.
LEFT_OUT = (".env.*", ".ssh", ".aws", ".netrc", ".pypirc")
KEPT = (".env.example", ".env.sample")
# A copy that is published this long after the last activity holds all of it.
_SETTLED = 2 * activity.PRECISION + timedelta(seconds=1)


@transaction.atomic
def share(owner: User, sandbox: Sandbox, person: User, role: Role) -> Share:
    """This is then their only role, whatever links they have used."""
    sandbox = locked(owner, sandbox)
    if person.pk == sandbox.owner_id:
        raise Invalid("invalid_request", "You own this sandbox already.")
    sandbox.shares.filter(user=person).delete()
    made = admit(owner, sandbox, person, role, None)
    _withdraw_unused_copy(sandbox)
    return made


@transaction.atomic
def unshare(actor: User, sandbox: Sandbox, person: User) -> None:
    """Anyone may remove themselves."""
    if person.pk != actor.pk:
        access.require(sandbox, Role.OWNER)
    sandbox = locked(actor, sandbox)
    if not remove(sandbox, sandbox.shares.filter(user=person)):
        raise NotFound("share_not_found", f"This sandbox is not shared with {person.username}.")
    audit.record("sandbox.unshared", actor=actor, sandbox=sandbox, username=person.username)


@transaction.atomic
def create_link(owner: User, sandbox: Sandbox, role: Role) -> ShareLink:
    sandbox = locked(owner, sandbox)
    if sandbox.share_links.count() >= MAX_LINKS:
        raise Conflict("too_many_links", f"A sandbox can have {MAX_LINKS} links. Revoke some.")
    link = sandbox.share_links.create(role=role)
    audit.record("share_link.created", actor=owner, sandbox=sandbox, link=link.id, role=role)
    events.about(sandbox, "shares.changed")
    return link


@transaction.atomic
def revoke_link(owner: User, sandbox: Sandbox, link_id: str) -> None:
    """Everyone who came in by it goes too."""
    sandbox = locked(owner, sandbox)
    link = next((link for link in sandbox.share_links.all() if link.id == link_id), None)
    if link is None:
        raise NotFound("link_not_found", "This sandbox has no link with that id.")
    remove(sandbox, link.shares.all())
    link.delete()
    audit.record("share_link.revoked", actor=owner, sandbox=sandbox, link=link_id)


def token_of(link: ShareLink) -> str:
    """It is worked out, not stored, so the database alone does not give it away."""
    digest = hmac.digest(sealing.derived_key("share links"), link.id.encode(), "sha256")
    return link.id + digest[:16].hex()


def find_link(token: str) -> ShareLink:
    live = ShareLink.objects.filter(sandbox__deleted_at=None, sandbox__owner__is_active=True)
    if token.isascii() and token.isalnum():
        for link in live.filter(pk=token[:12]).select_related("sandbox__owner"):
            if hmac.compare_digest(token, token_of(link)):
                return link
    raise NotFound("link_not_found", "This link was revoked, or its sandbox was deleted.")


@transaction.atomic
def use_link(person: User, token: str) -> Sandbox:
    sandbox = locked(person, find_link(token).sandbox)
    link = find_link(token)  # Again, now that it cannot be revoked meanwhile.
    if person.pk != sandbox.owner_id and not link.shares.filter(user=person).exists():
        admit(person, sandbox, person, Role(link.role), link)
    return access.find_sandbox(person, sandbox.id)


def admit(actor: User, sandbox: Sandbox, person: User, role: Role, link: ShareLink | None) -> Share:
    if sandbox.shares.count() >= MAX_PEOPLE:
        raise Conflict("too_many_people", f"A sandbox can be shared with {MAX_PEOPLE} people.")
    made = sandbox.shares.create(user=person, role=role, link=link)
    details = {"username": person.username, "role": role, "link": link and link.id}
    audit.record("sandbox.shared", actor=actor, sandbox=sandbox, **details)
    events.publish(person.pk, {"type": "access.changed"})
    events.about(sandbox, "shares.changed")
    return made


def remove(sandbox: Sandbox, shares: QuerySet[Share]) -> bool:
    user_ids = set(shares.values_list("user", flat=True))
    shares.delete()
    for user_id in user_ids:
        events.publish(user_id, {"type": "access.changed"})
    events.about(sandbox, "shares.changed")
    _withdraw_unused_copy(sandbox)
    return bool(user_ids)


def _withdraw_unused_copy(sandbox: Sandbox) -> None:
    """It counts against the owner's disk quota."""
    if not sandbox.shares.exclude(role=Role.VIEWER).exists():
        templates.withdraw_copy(sandbox)


@transaction.atomic
def publish_copy(
    person: User, source: Sandbox, count: int, runtime: str | None
) -> tuple[str, list[Operation]]:
    """The build that publishes the source as it is now, and the work that it still needs."""
    source = locked(person, source)
    assert source.owner is not None
    # Checked for real when the copies are made. These only save a build.
    runtimes.for_copy(source, person, runtime)
    limits.require_quota(person, count=count, memory_mb=count * source.memory_mb, disk=True)
    template, _ = Template.objects.get_or_create(
        {"is_listed": False}, owner=source.owner, name=source.copy_name, deleted_at=None
    )
    build = template.builds.defer("log").order_by("created_at").last()
    is_fresh = build and build.version_id and build.created_at > source.last_active_at + _SETTLED
    # People who fork together share one build.
    if not build or (build.finished_at and not is_fresh):
        build = templates.publish(source.owner, source, template, exclude=LEFT_OUT, keep=KEPT)
    return build.id, list(operations.pending(build.sandbox_id)) if build.sandbox_id else []


@transaction.atomic
def fork_copy(
    person: User, source_id: str, build_id: str, count: int, name: str | None, runtime: str | None
) -> tuple[list[str], list[Operation]]:
    """New sandboxes on what `publish_copy` built. They get nothing else of the source's."""
    limits.lock_user(person)
    # Before the template, as a revocation takes them.
    source = locked(None, access.get_sandbox(person, source_id, Role.FORK))
    build = Build.objects.defer("log").filter(pk=build_id).first()
    template = Template.objects.select_for_update(no_key=True).filter(builds=build_id).first()
    if not (build and build.version_id and template and template.current):
        # The cause may name the owner's files.
        code = build.failure["code"] if build and build.failure else "cancelled"
        raise Problem("publish_failed", f"The sandbox could not be copied ({code}).", 409)
    size = limits.Size(source.cpus, source.memory_mb, source.disk_mb)
    runtime = runtimes.for_copy(source, person, runtime)
    ids, starts = [], []
    if count > 1:
        placement.lock_all()
    for fork_name in fork_names(person, source, name, count):
        copy, start = create(
            person, template=template.current, name=fork_name, size=size, runtime=runtime
        )
        copy.change(parent=source, folder=source.project_folder)
        ids.append(copy.id)
        starts += start
    audit.record("sandbox.copied", actor=person, sandbox=source, count=count)
    return ids, starts
