"""Setting a host up before its workers start, and clearing it after they have gone."""

import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack

from django.db import connection, transaction

from forkyard.config import MICROVMS, SetupError, config
from sandboxes import placement
from sandboxes.models import Host, Sandbox, State, Template, TemplateVersion
from sandboxes.templates import versions
from workers import runtimes
from workers.builds import starters
from workers.cluster import heartbeat, naming
from workers.disks import disk, pool
from workers.images import guest_bundle, machine_parts, templates
from workers.images.debian import Report
from workers.lifecycle import power
from workers.runtimes.container import holders_cgroup, parent_cgroup

logger = logging.getLogger(__name__)

# Shows the progress of one long step, if it reports any.
Progress = Callable[[str], AbstractContextManager[Report]]


def set_up(progress: Progress) -> None:
    naming.claim()
    with progress("Building the guest agent's Python") as report:
        guest_bundle.install(report)
    with progress("Building the base template") as report:
        version = _install_template(templates.Recipe.built_in("base"), report)
    _require_runtimes(progress)
    pool.open_pool()
    disk.prepare_blank()
    disk.clear_after_crash(runtimes.present())
    if templates.image_path(version).exists():
        templates.mounted(version)
    facts = {
        "identity": naming.identity(),
        "gateway_url": config().gateway_url,
        "runtimes": runtimes.availability(),
        "max_running": config().max_running,
        "saving_since": None,
    }
    Host.objects.update_or_create(name=config().host_name, defaults=facts | heartbeat.measures())


def _require_runtimes(progress: Progress) -> None:
    for name, setting in config().runtimes_asked_for.items():
        if name in MICROVMS:
            with progress("Preparing the guest kernel and QEMU") as report:
                machine_parts.prepare(report)
        if problem := runtimes.RUNTIMES[name].availability().problem:
            raise SetupError(f"{setting} asks for {name}, which does not work here. {problem}")


def _install_template(recipe: templates.Recipe, report: Report) -> str:
    known = TemplateVersion.objects.filter(template__owner=None, recipe_hash=recipe.hash)
    version = known.order_by("created_at").values_list("id", flat=True).last()
    has_fellows = placement.live().exclude(name=config().host_name).exists()
    if version and has_fellows and not templates.image_path(version).exists():
        return version  # It comes from the store when it is first needed.
    if version is None or not templates.image_path(version).exists():
        version = templates.install(recipe, report)
    size_bytes = templates.stored_bytes(version)
    with transaction.atomic():
        described = {"description": recipe.description}
        template, _ = Template.objects.update_or_create(described, owner=None, name=recipe.name)
        versions.add(template, version, recipe_hash=recipe.hash, size_bytes=size_bytes)
        starters.register(version)
    return version


def stop_sandboxes() -> None:
    with ThreadPoolExecutor(16) as threads:
        list(threads.map(_stop, runtimes.present().items()))


def tear_down() -> None:
    """Release the host's own mounts, loop devices and cgroup. Each step is tried."""
    with ExitStack() as steps:
        steps.callback(pool.close_pool)
        steps.callback(templates.unmount_all)
        steps.callback(guest_bundle.uninstall)
        steps.callback(parent_cgroup().remove)
        steps.callback(holders_cgroup().remove)


def _stop(entry: tuple[str, runtimes.Runtime]) -> None:
    sandbox_id, runtime = entry
    try:
        try:
            up = Sandbox.objects.filter(pk=sandbox_id, state__in=[State.RUNNING, State.PAUSED])
            if sandbox := up.filter(host=config().host_name).first():
                power.mark_stopped(sandbox, None, power.end_processes(sandbox))
        finally:
            connection.close()
            runtime.stop(sandbox_id, gracefully=False)
    except Exception:
        logger.exception("Could not stop sandbox %s in good order", sandbox_id)
