"""Forks for an embed's readers. They get only what the host can spare, and never a user's place."""

from datetime import timedelta

from django.utils import timezone

from forkyard.config import config
from sandboxes import admission, limits, operations
from sandboxes.errors import Unavailable
from sandboxes.models import Host, Operation, Purpose, Sandbox, TemplateVersion

CPUS = 1
DISK_MB = 512
DESKTOP_MEMORY_MB = 1024


def create(version: TemplateVersion, folder: str, *, has_desktop: bool) -> Operation:
    """Its start. Call this in a transaction."""
    settings, most = config(), limits.largest()
    host = Host.objects.select_for_update().get(name=settings.host_name)
    forks = Sandbox.objects.filter(host=host, purpose=Purpose.EMBED, deleted_at=None)
    has_room = host.has_spare and host.pool_has_room and admission.places_for_newcomers(host.name)
    if not has_room or forks.count() >= settings.max_embed_forks:
        raise server_full()
    memory_mb = max(settings.embed_memory_mb, DESKTOP_MEMORY_MB * has_desktop)
    sandbox = Sandbox.objects.create(
        purpose=Purpose.EMBED,
        name="embed",
        host=host,
        template_version=version,
        template_env=version.env,
        services=version.services,
        folder=folder,
        runtime="container",
        cpus=min(CPUS, most.cpus),
        memory_mb=min(memory_mb, most.memory_mb),
        disk_mb=min(DISK_MB, most.disk_mb),
        network={"egress": "none"},
        expires_at=timezone.now() + timedelta(seconds=settings.embed_lifetime_s),
    )
    return operations.submit(sandbox, Operation.Kind.START, None)


def server_full() -> Unavailable:
    return Unavailable("server_full", "The server is full just now. Try again in a few minutes.")
