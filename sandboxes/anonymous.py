"""Forks for an embed's readers. They get only what the host can spare, and never a user's place."""

from datetime import datetime, timedelta

from django.db.models import QuerySet
from django.utils import timezone

from forkyard.config import config
from sandboxes import admission, limits, operations, placement, runtimes
from sandboxes.errors import Invalid, Problem, Unavailable
from sandboxes.models import Host, Operation, Purpose, Sandbox, State, TemplateVersion

CPUS = 1
DISK_MB = 512
DESKTOP_MEMORY_MB = 1024
_TAKEN, _WARM = "embed", "warm"
_MOST_WARM = 4


def create(
    version: TemplateVersion, folder: str, *, has_desktop: bool
) -> tuple[Sandbox, list[Operation]]:
    """The fork, and its start unless a warm one was running. Call this in a transaction."""
    try:
        runtimes.require(config().embed_runtime)
    except Invalid as refusal:  # A reader asked for nothing wrong, and can choose no other.
        detail = "This server cannot run embeds just now: their runtime is not available."
        raise Unavailable(refusal.code, detail) from None
    if not (host := _host_with_room()):
        raise server_full()
    ready = warm(version.template_id).filter(state=State.RUNNING, memory_mb=_memory_mb(has_desktop))
    ready = ready.filter(runtime=config().embed_runtime, host__in=placement.usable())
    if sandbox := ready.select_for_update().first():
        sandbox.change(name=_TAKEN, last_active_at=timezone.now(), expires_at=_end_of_life())
        return sandbox, []
    start = _start(version, folder, has_desktop, _TAKEN, host)
    return start.sandbox, [start]


def warm_up(version: TemplateVersion, folder: str, *, has_desktop: bool) -> None:
    """Start one for the next reader. It goes as an idle one does. Call this in a transaction."""
    if config().warm_sandboxes and (host := _host_with_room()):
        is_wanted = (
            not warm(version.template_id).exists()
            and _forks().filter(name=_WARM).count() < _MOST_WARM
        )
        if is_wanted:
            _start(version, folder, has_desktop, _WARM, host)


def warm(template_id: int) -> QuerySet[Sandbox]:
    """An embed's template has only one version."""
    return _forks().filter(name=_WARM, template_version__template=template_id)


def _forks() -> QuerySet[Sandbox]:
    return Sandbox.objects.filter(purpose=Purpose.EMBED, deleted_at=None)


def _host_with_room() -> str | None:
    try:
        name = placement.choose(config().embed_runtime)
    except Problem:
        return None
    has_place = admission.places_for_newcomers(name) and Host.objects.get(name=name).has_spare
    is_allowed = _forks().filter(name=_TAKEN).count() < config().max_embed_forks
    return name if has_place and is_allowed else None


def _memory_mb(has_desktop: bool) -> int:
    wanted = max(config().embed_memory_mb, DESKTOP_MEMORY_MB * has_desktop)
    return min(wanted, limits.largest().memory_mb)


def _end_of_life() -> datetime:
    return timezone.now() + timedelta(seconds=config().embed_lifetime_s)


def _start(
    version: TemplateVersion, folder: str, has_desktop: bool, name: str, host: str
) -> Operation:
    sandbox = Sandbox.objects.create(
        purpose=Purpose.EMBED,
        name=name,
        host_id=host,
        template_version=version,
        template_env=version.env,
        services=version.services,
        folder=folder,
        runtime=config().embed_runtime,
        cpus=min(CPUS, limits.largest().cpus),
        memory_mb=_memory_mb(has_desktop),
        disk_mb=min(DISK_MB, limits.largest().disk_mb),
        network={"egress": "none"},
        expires_at=_end_of_life(),
    )
    return operations.submit(sandbox, Operation.Kind.START, None)


def server_full() -> Unavailable:
    return Unavailable("server_full", "The server is full just now. Try again in a few minutes.")
