"""Getting a sandbox's template and disk in place, and booting it."""

from collections.abc import Sequence

from sandboxes.errors import Conflict, Problem
from sandboxes.models import Purpose, Sandbox, TemplateVersion
from sandboxes.templates import setups
from workers.disks.disk import Disk
from workers.lifecycle import fetching
from workers.lifecycle.job import Job, require_room
from workers.runtimes import Spec


def move_to(sandbox: Sandbox, version: TemplateVersion | None) -> None:
    """Give a sandbox that nobody has used yet the template that it was waiting for."""
    if version is None:
        raise Conflict("template_not_built", "The template that it waited for was deleted.")
    sandbox.refresh_from_db(fields=["services"])
    sandbox.change(
        template_version=version,
        template_env=version.env | sandbox.template_env,
        services=setups.merged(version.services, sandbox.services),
    )


def boot(job: Job, shown: Sequence[str] = ()) -> Problem | None:
    """Returns what its owner should know, if it is not as they left it."""
    sandbox, disk = job.sandbox, Disk(job.sandbox.id)
    if copy_failed := job.earlier_problem:
        disk.delete()
        raise copy_failed
    require_room()
    fetching.template(job)
    is_new = not sandbox.has_disk and not sandbox.is_fork
    if is_new:
        disk.create_blank(sandbox.disk_mb)
    elif sandbox.disk_is_archived:
        fetching.disk(job, sandbox, disk, memory=True)
        sandbox.change(disk_is_archived=False, memory_manifest="")
    disk.require()
    # A reader has its source's name, so that the agent leaves /etc/hosts as the checkpoint has it.
    hostname = sandbox.parent_id if sandbox.purpose == Purpose.READER else None
    try:
        started = job.runtime.start(
            Spec(
                sandbox.id,
                hostname or sandbox.id,
                sandbox.template_version_id,
                sandbox.cpus,
                sandbox.memory_mb,
                tuple(layer.id for layer in sandbox.template_version.layers()[1:]),
                tuple(shown),
                gives_way=sandbox.purpose == Purpose.EMBED,
                is_new=is_new,
            )
        )
    except Exception:
        if is_new:
            disk.delete()
        elif sandbox.has_memory and not disk.memory.exists():
            sandbox.change(has_memory=False)
        raise
    if sandbox.is_recovered:
        sandbox.change(is_recovered=False, kept_processes=False)
        when = (
            f"{sandbox.backed_up_at:%Y-%m-%d %H:%M:%S} UTC"
            if sandbox.backed_up_at
            else "its last archive"
        )
        detail = f"Its host was lost, so it started on another, with its disk as of {when}."
        return Problem("recovered_from_backup", detail)
    was_expected = sandbox.has_memory or started.why_not
    if sandbox.has_memory or sandbox.kept_processes != started.kept_processes:
        sandbox.change(has_memory=False, kept_processes=started.kept_processes)
    if started.kept_processes or not was_expected:
        return None
    reason = (started.why_not or "it could not be saved, or is missing or damaged").rstrip(".")
    return Problem(
        "memory_not_restored",
        "It booted from its disk, so its files are all there and its processes are not. Its saved "
        f"memory could not be used: {reason}.",
    )
