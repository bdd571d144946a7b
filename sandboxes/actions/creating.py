"""Making sandboxes: from a template, from the warm pool, or as forks."""

from datetime import timedelta
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from forkyard.config import MICROVMS, config
from sandboxes import (
    activity,
    admission,
    audit,
    events,
    limits,
    names,
    operations,
    placement,
    runtimes,
    secrets,
)
from sandboxes.access import get_checkpoint, sandboxes_of
from sandboxes.actions.checks import locked, require_disk, require_room
from sandboxes.actions.lifecycle import delete
from sandboxes.models import (
    Activity,
    Checkpoint,
    Operation,
    Purpose,
    Sandbox,
    State,
    TemplateVersion,
)
from sandboxes.prepared import Prepared
from sandboxes.templates import catalog, setups
from sandboxes.templates.sources import Git

Kind = Operation.Kind
MAX_READERS_PER_USER = 4
READER_MEMORY_MB = 256
_KEPT_BY_OWN_FORKS = (
    *("env", "labels", "idle", "memory_mb"),
    *("network", "secret_names", "services", "template_env"),
)


@transaction.atomic
def create(
    user: User,
    *,
    template: str | TemplateVersion = "base",
    git: Git | None = None,
    runtime: str | None = None,
    name: str | None = None,
    env: dict[str, str] | None = None,
    labels: dict[str, str] | None = None,
    size: limits.Size | limits.Wanted | None = None,
    idle: dict[str, int | None] | None = None,
    lifetime_s: int | None = None,
    network: dict[str, Any] | None = None,
    secret_names: list[str] | None = None,
    services: list[dict[str, Any]] | None = None,
    is_granted: bool = False,
) -> tuple[Sandbox, list[Operation]]:
    """The sandbox, and its start unless it came from the warm pool already running.

    A `template` that is a version is one that the caller has found the user may have.
    """
    runtime = runtimes.require(config().default_runtime if runtime is None else runtime, user)
    quotas = limits.lock_user(user)
    size, now = limits.settled(size, quotas), timezone.now()
    version, awaited = catalog.resolve(user, template)
    machine = {"template_version": version, "runtime": runtime, **vars(size)}
    needs_setup = bool(git or awaited)
    limits.require_quota(user, count=1, memory_mb=size.memory_mb, disk=True, is_granted=is_granted)
    host_name = placement.choose(runtime)
    given = secrets.checked_names(user, secret_names)
    # Another user's template runs that user's code, so it gets only secrets that are asked for.
    if given and secret_names is None and version.template.owner_id not in (None, user.pk):
        given = []
    personal = {
        "owner": user,
        "name": name or names.random_name(),
        "env": env or {},
        "labels": labels or {},
        "idle": idle or {},
        "network": network or {},
        "secret_names": given,
        "services": setups.merged(version.services, services or []),
        "template_env": version.env,
        "expires_at": now + timedelta(seconds=lifetime_s) if lifetime_s else None,
    }

    has_place = admission.places_for_newcomers(host_name) > 0
    if has_place and not needs_setup and (sandbox := _take_warm(host_name, machine)):
        fresh = dict.fromkeys(("created_at", "last_active_at", "checkpointed_at"), now)
        sandbox.change(purpose=Purpose.USER, **personal, **fresh)
        _announce(user, sandbox, template=str(template))
        audit.record("sandbox.running", actor=user, sandbox=sandbox, previous="warm")
        return sandbox, [operations.submit(sandbox, Kind.START, user)] if sandbox.services else []
    queued_at = None if has_place else now
    sandbox = Sandbox.objects.create(host_id=host_name, queued_at=queued_at, **machine, **personal)
    if needs_setup:
        setups.begin(sandbox, git, awaited)
    _announce(user, sandbox, template=str(template))
    return sandbox, [operations.submit(sandbox, Kind.START, user)]


def _first_warm(*values: Any) -> QuerySet[Sandbox]:
    warm = Sandbox.objects.filter(purpose=Purpose.WARM, state=State.RUNNING, deleted_at=None)
    wanted = dict(zip(("host", "template_version", *_MACHINE), values, strict=True))
    return warm.filter(**wanted).select_for_update(skip_locked=True).order_by("pk")[:1]


_MACHINE = ("runtime", "cpus", "memory_mb", "disk_mb")
_warm = Prepared(_first_warm, "host", "version", "runtime", 101, 102, 103)


def _take_warm(host_name: str, machine: dict[str, Any]) -> Sandbox | None:
    found = _warm(host_name, machine["template_version"].pk, *(machine[f] for f in _MACHINE))
    return found[0] if found else None


@transaction.atomic
def fork(
    user: User,
    source: Sandbox,
    *,
    count: int = 1,
    name: str | None = None,
    checkpoint_id: str | None = None,
    runtime: str | None = None,
    memory: bool = True,
    **own: Any,
) -> list[Operation]:
    """The forks' starts, which follow one copy of the source's disk or of its checkpoint.

    A microVM's `memory` comes too. `own` is fields that the forks get in place of the source's.
    """
    source = locked(user, source)
    runtime = runtimes.for_copy(source, user, runtime)
    why_cold = _why_cold(source, runtime, memory)
    checkpoint = None if checkpoint_id is None else get_checkpoint(source, checkpoint_id)
    limits.require_quota(user, count=count, memory_mb=count * source.memory_mb, disk=True)
    kept = {field: getattr(source, field) for field in _KEPT_BY_OWN_FORKS}
    require_disk(source)
    require_room(source.host_id)
    activity.touch([source.id], Activity.API)

    places = admission.places_for_newcomers(source.host_id)
    copy = operations.submit(source, Kind.FORK, user, checkpoint=checkpoint, is_cold=bool(why_cold))
    starts = []
    for number, fork_name in enumerate(fork_names(user, source, name, count)):
        child = _new_fork(
            source,
            checkpoint,
            owner=user,
            name=fork_name,
            runtime=runtime,
            folder=source.project_folder,
            queued_at=None if number < places else timezone.now(),
            **kept | {"expires_at": source.lasting_expiry} | own,
        )
        _announce(user, child, parent=source.id, checkpoint=checkpoint_id, disk_only=why_cold)
        starts.append(operations.submit(child, Kind.START, user, after=copy))
    audit.record("sandbox.forked", actor=user, sandbox=source, forks=[s.sandbox_id for s in starts])
    return starts


def _why_cold(source: Sandbox, runtime: str, memory: bool) -> str | None:
    if source.runtime not in MICROVMS:
        return "not_a_microvm"
    if runtime != source.runtime:
        return "other_runtime"
    return None if memory else "asked"


def fork_names(user: User, source: Sandbox, name: str | None, count: int) -> list[str]:
    if name and count == 1:
        return [name]
    taken = set(sandboxes_of(user).values_list("name", flat=True))
    return names.numbered(name or f"{source.name}-fork", count, taken)


@transaction.atomic
def open_reader(user: User, sandbox: Sandbox, checkpoint_id: str) -> tuple[str, list[Operation]]:
    """The id of a throwaway fork of a checkpoint, and its start if it is not running yet.

    The host never opens a path inside a disk, so this is the only way to read a checkpoint.
    """
    sandbox = locked(user, sandbox)
    checkpoint = get_checkpoint(sandbox, checkpoint_id)
    readers = Sandbox.objects.filter(purpose=Purpose.READER, parent__owner=user, deleted_at=None)
    usable = readers.filter(from_checkpoint=checkpoint, state__in=[State.STARTING, State.RUNNING])
    if reader := usable.select_for_update(of=["self"]).first():
        activity.touch([reader.id], Activity.API)
        return reader.id, list(operations.pending(reader.id))

    require_room(sandbox.host_id)
    for oldest in readers.order_by("-last_active_at")[MAX_READERS_PER_USER - 1 :]:
        delete(None, oldest)
    copy = operations.submit(sandbox, Kind.FORK, user, checkpoint=checkpoint, is_cold=True)
    reader = _new_fork(
        sandbox,
        checkpoint,
        purpose=Purpose.READER,
        runtime=runtimes.for_copy(sandbox, user),
        memory_mb=READER_MEMORY_MB,
        network={"egress": "none"},
    )
    return reader.id, [operations.submit(reader, Kind.START, user, after=copy)]


@transaction.atomic
def lend_checkpoint(
    user: User, source: Sandbox, checkpoint_id: str, *, memory_mb: int, **fields: Any
) -> Operation:
    """The start of a fork for somebody who supervises the source, and so may see all of it."""
    limits.lock_user(user)
    source = locked(None, source)
    checkpoint = get_checkpoint(source, checkpoint_id)
    limits.require_quota(user, count=1, memory_mb=memory_mb, disk=True, is_granted=True)
    require_room(source.host_id)
    copy = operations.submit(source, Kind.FORK, user, checkpoint=checkpoint, is_cold=True)
    child = _new_fork(
        source,
        checkpoint,
        owner=user,
        runtime=runtimes.for_copy(source, user),
        memory_mb=memory_mb,
        folder=source.project_folder,
        template_env=source.template_env,
        queued_at=None if admission.places_for_newcomers(source.host_id) else timezone.now(),
        **fields,
    )
    _announce(user, child, parent=source.id, checkpoint=checkpoint_id, disk_only="other_owner")
    return operations.submit(child, Kind.START, user, after=copy)


def _new_fork(
    source: Sandbox, checkpoint: Checkpoint | None, runtime: str, **fields: Any
) -> Sandbox:
    inherited = ("template_version_id", "cpus", "disk_mb", "host_id", "family")
    return Sandbox.objects.create(
        parent=source,
        is_fork=True,
        from_checkpoint=checkpoint,
        runtime=runtime,
        **{field: getattr(source, field) for field in inherited},
        **fields,
    )


def _announce(user: User, sandbox: Sandbox, **details: Any) -> None:
    audit.record("sandbox.created", actor=user, sandbox=sandbox, **details)
    events.sandbox_changed(sandbox)
