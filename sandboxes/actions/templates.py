"""Building, publishing, sharing and deleting templates."""

from collections.abc import Sequence
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from forkyard.config import config
from sandboxes import audit, limits, operations, placement, runtimes, secrets
from sandboxes.actions.checks import locked, require_disk, require_room
from sandboxes.errors import Conflict, Invalid, NotFound
from sandboxes.models import Build, Checkpoint, Operation, Sandbox, Supervision, Template
from sandboxes.templates import builds, catalog, setups, sources, versions

MAX_UNFINISHED_PER_USER = 4


def require_turn(user: User, name: str) -> None:
    """Raises unless the user may start a build of this name now."""
    if Supervision.objects.filter(user=user).exists():
        raise limits.supervised_account()
    settings, own = config(), catalog.listed().filter(owner=user)
    if not own.filter(name=name).exists():
        if Template.objects.filter(owner=None, name=name).exists():
            raise Conflict("name_taken", f"{name!r} is a built-in template. Choose another name.")
        if own.count() >= settings.max_templates_per_user:
            raise Conflict(
                "quota_exceeded",
                f"You can have {settings.max_templates_per_user} templates. Delete some, or ask an "
                "admin to raise FORKYARD_MAX_TEMPLATES_PER_USER.",
            )
    under_way = builds.unfinished().filter(owner=user).exclude(template=None)
    if under_way.filter(template__in=own.filter(name=name)).exists():
        raise Conflict("build_under_way", f"{name!r} is being built. Wait, or cancel that build.")
    require_build_slot(user)
    limits.require_quota(user, disk=True)
    placement.choose(settings.default_runtime)


def require_build_slot(user: User) -> None:
    if (
        builds.unfinished().filter(owner=user).exclude(template=None).count()
        >= MAX_UNFINISHED_PER_USER
    ):
        detail = f"You have {MAX_UNFINISHED_PER_USER} builds under way. Wait for one, or cancel it."
        raise Conflict("too_many_builds", detail)


def template_to_build(user: User, name: str, description: str | None = None) -> Template:
    """The user's template of this name, new if need be. Call this in the build's transaction."""
    limits.lock_user(user)
    require_turn(user, name)
    given = {} if description is None else {"description": description}
    template, _ = Template.objects.update_or_create(given, owner=user, name=name, deleted_at=None)
    audit.record("template.build_requested", actor=user, name=name)
    return template


@transaction.atomic
def publish(
    user: User,
    sandbox: Sandbox,
    template: Template,
    *,
    exclude: Sequence[str] = (),
    keep: Sequence[str] = (),
    with_services: bool = True,
    checkpoint: Checkpoint | None = None,
) -> Build:
    """The only way that a disk reaches another user: as the version that this build makes.

    A throwaway fork with no network, `env` or secrets deletes what must be left out, and sends
    its live files as a tar. With a template that is not listed, the caller decides who gets it.
    """
    sandbox = locked(user, sandbox)
    require_disk(sandbox)
    require_room(sandbox.host_id)
    source = sources.Published(name=sandbox.name, exclude=list(exclude), keep=list(keep))
    machine = {
        **{field: getattr(sandbox, field) for field in ("disk_mb", "host_id", "family")},
        "runtime": runtimes.for_copy(sandbox, user),
        "is_fork": True,
        "network": {"egress": "none"},
        # A builder starts no services. It only passes these on.
        "services": sandbox.services if with_services else [],
        "template_env": sandbox.template_env,
    }
    copy = operations.submit(
        sandbox, Operation.Kind.FORK, user, checkpoint=checkpoint, is_cold=True
    )
    audit.record("sandbox.published", actor=user, sandbox=sandbox, template=template.name)
    return builds.submit(template, source, sandbox.template_version, machine=machine, after=copy)


@transaction.atomic
def build_with_commands(
    user: User,
    template: Template,
    source: sources.Commands,
    env: dict[str, str],
    services: list[dict[str, Any]],
) -> Build:
    base, awaited = catalog.resolve(user, source.base)
    machine = {"template_env": base.env | env, "services": setups.merged(base.services, services)}
    return builds.submit(template, source, base, machine=machine, waits_for=awaited)


@transaction.atomic
def build_from_image(
    user: User, template: Template, source: sources.Image | sources.Upload, **fields: Any
) -> Build:
    if isinstance(source, sources.Image) and (name := source.login_secret):
        secrets.checked_names(user, [name])
        if user.secrets.get(name=name).hosts:
            raise Invalid("invalid_request", f"login_secret: {name} must not be bound to hosts.")
    return builds.submit_image(template, source, **fields)


@transaction.atomic
def cancel_build(user: User, build: Build) -> None:
    if build.owner_id != user.pk:
        raise NotFound("build_not_found", "You have no build with this id.")
    builds.unfinished().filter(pk=build.pk).update(is_cancelled=True)


@transaction.atomic
def update_template(actor: User, template: Template, **fields: Any) -> None:
    Template.objects.filter(pk=template.pk).update(**fields)
    audit.record("template.updated", actor=actor, name=template.name, **fields)


@transaction.atomic
def delete_template(user: User, template: Template) -> None:
    """Its sandboxes keep their versions, which go when the last of them does."""
    withdraw(template)
    audit.record("template.deleted", actor=user, name=template.name)


def withdraw_copy(sandbox: Sandbox) -> None:
    """Of what was published for others to fork. Call this in a transaction."""
    published = Template.objects.filter(name=sandbox.copy_name, deleted_at=None)
    for template in published.filter(owner=sandbox.owner_id) if sandbox.owner_id else ():
        withdraw(template)


def withdraw(template: Template) -> None:
    Template.objects.filter(pk=template.pk).update(deleted_at=timezone.now(), current=None)
    builds.unfinished().filter(template=template).update(is_cancelled=True)
    versions.retire(template.versions.all())


@transaction.atomic
def delete_version(user: User, template: Template, number: int) -> None:
    """If it was the current one, the one before takes over."""
    template = Template.objects.select_for_update(no_key=True).get(pk=template.pk)
    live = template.versions.filter(retired_at=None)
    if not live.filter(number=number).exists():
        raise NotFound("version_not_found", f"This template has no version {number}.")
    versions.retire(live.filter(number=number))
    template.current = live.order_by("number").last()
    template.save(update_fields=["current"])
    audit.record("template.version_deleted", actor=user, name=template.name, number=number)
