"""What a user can do to a sandbox. Each action is one transaction.

An action that needs the host returns the operation to wait for.
"""

from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from forkyard.config import config
from sandboxes import audit, events, limits, names, operations
from sandboxes.access import no_such_sandbox, sandboxes_of
from sandboxes.errors import Conflict, Invalid, OutOfSpace
from sandboxes.models import Host, Operation, Sandbox, State, Template, TemplateVersion
from sandboxes.states import transition

Kind = Operation.Kind
RUNTIMES = ("container",)


@transaction.atomic
def create(
    user: User,
    *,
    template: str = "base",
    runtime: str = "container",
    name: str | None = None,
    env: dict[str, str] | None = None,
    labels: dict[str, str] | None = None,
    size: limits.Size | None = None,
) -> Operation:
    if runtime not in RUNTIMES:
        raise Invalid(
            "runtime_unavailable",
            f"This server has no runtime {runtime!r}. It has: {', '.join(RUNTIMES)}.",
        )
    version = _current_version(template)
    limits.reserve_quota(user, 1)
    sandbox = Sandbox.objects.create(
        owner=user,
        name=name or names.random_name(),
        env=env or {},
        labels=labels or {},
        template_version=version,
        runtime=runtime,
        host=_with_room(config().host_name),
        **vars(size or limits.default()),
    )
    audit.record("sandbox.created", actor=user, sandbox=sandbox, template=template)
    events.sandbox_changed(sandbox)
    return operations.submit(sandbox, Kind.START, user)


@transaction.atomic
def fork(
    user: User, source: Sandbox, *, count: int = 1, name: str | None = None
) -> list[Operation]:
    """The forks' starts, which follow one copy of the source's disk."""
    limits.reserve_quota(user, count)
    source = _locked(source)
    if source.state == State.FAILED and not source.has_disk:
        raise Conflict("no_disk", "This sandbox failed before it got a disk: nothing to fork.")
    host = _with_room(source.host_id)
    if name and count == 1:
        fork_names = [name]
    else:
        taken = set(sandboxes_of(user).values_list("name", flat=True))
        fork_names = names.numbered(name or f"{source.name}-fork", count, taken)

    copy = operations.submit(source, Kind.FORK, user)
    starts = []
    for fork_name in fork_names:
        child = Sandbox.objects.create(
            owner=user,
            name=fork_name,
            env=source.env,
            labels=source.labels,
            template_version_id=source.template_version_id,
            runtime=source.runtime,
            cpus=source.cpus,
            memory_mb=source.memory_mb,
            disk_mb=source.disk_mb,
            host=host,
            parent=source,
            is_fork=True,
        )
        audit.record("sandbox.created", actor=user, sandbox=child, parent=source.id)
        events.sandbox_changed(child)
        starts.append(operations.submit(child, Kind.START, user, after=copy))
    audit.record("sandbox.forked", actor=user, sandbox=source, forks=[s.sandbox_id for s in starts])
    return starts


@transaction.atomic
def update(
    user: User,
    sandbox: Sandbox,
    *,
    name: str | None = None,
    labels: dict[str, str] | None = None,
    env: dict[str, str] | None = None,
) -> None:
    sandbox = _locked(sandbox)
    given = {"name": name, "labels": labels, "env": env}
    changed = {f: v for f, v in given.items() if v is not None and v != getattr(sandbox, f)}
    if not changed:
        return
    for field, value in changed.items():
        setattr(sandbox, field, value)
    sandbox.save(update_fields=[*changed, "updated_at"])
    audit.record(
        "sandbox.updated", actor=user, sandbox=sandbox, fields=list(changed), name=sandbox.name
    )
    events.sandbox_changed(sandbox)


@transaction.atomic
def start(user: User, sandbox: Sandbox) -> Operation:
    sandbox = _locked(sandbox)
    last = operations.pending(sandbox.id).last()
    if last and last.kind == Kind.START:
        return last
    if sandbox.state == State.FAILED and sandbox.is_fork and not sandbox.has_disk:
        raise Conflict(
            "no_disk", "This fork failed before it got a disk. Delete it and fork again."
        )
    if sandbox.state != State.RUNNING:
        _with_room(sandbox.host_id)
    if last is None and sandbox.state in (State.STOPPED, State.FAILED):
        transition(sandbox, State.STARTING, actor=user)
    return operations.submit(sandbox, Kind.START, user)


@transaction.atomic
def pause(user: User, sandbox: Sandbox) -> Operation:
    return operations.submit(_locked(sandbox), Kind.PAUSE, user)


@transaction.atomic
def stop(user: User, sandbox: Sandbox) -> Operation:
    return operations.submit(_locked(sandbox), Kind.STOP, user)


@transaction.atomic
def restart(user: User, sandbox: Sandbox) -> Operation:
    stop(user, sandbox)
    return start(user, sandbox)


@transaction.atomic
def delete(user: User, sandbox: Sandbox) -> Operation:
    sandbox = _locked(sandbox)
    sandbox.deleted_at = timezone.now()
    sandbox.save(update_fields=["deleted_at"])
    audit.record("sandbox.deleted", actor=user, sandbox=sandbox, name=sandbox.name)
    events.publish(sandbox.owner_id, {"type": "sandbox.deleted", "id": sandbox.id})
    return operations.submit(sandbox, Kind.DELETE, user)


def pool_full() -> OutOfSpace:
    return OutOfSpace(
        "pool_full",
        "The server's storage is nearly full. Delete sandboxes that you no longer need, or ask "
        "an admin to free space.",
    )


def _locked(sandbox: Sandbox) -> Sandbox:
    for fresh in Sandbox.objects.select_for_update().filter(pk=sandbox.pk, deleted_at=None):
        return fresh
    raise no_such_sandbox()


def _with_room(host_name: str) -> Host:
    host = Host.objects.get(name=host_name)
    if not host.pool_has_room:
        raise pool_full()
    return host


def _current_version(name: str) -> TemplateVersion:
    ready = Template.objects.exclude(current=None)
    template = ready.select_related("current").filter(name=name).first()
    if template is None or template.current is None:
        known = ", ".join(ready.order_by("name").values_list("name", flat=True))
        raise Invalid("unknown_template", f"There is no template {name!r}. There is: {known}.")
    return template.current
