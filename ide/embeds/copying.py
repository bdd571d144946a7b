"""A signed-in reader's own sandbox: from an embed's disk, or with the changes in their fork."""

from functools import partial

from django.contrib.auth.models import User
from django.db import transaction

from forkyard.config import config
from ide.embeds import disks, forks, tokens
from ide.embeds.models import Embed
from sandboxes import actions, activity, limits, runtimes
from sandboxes.actions import templates
from sandboxes.db import in_db
from sandboxes.errors import Problem
from sandboxes.models import Activity, Build, Operation, Sandbox, TemplateVersion
from sandboxes.templates.exclusions import EVERYTHING


def fork_for(embed: Embed, ticket: str) -> Sandbox | None:
    """Asking keeps it from going idle, since its reader may be signing in."""
    sandbox_id = tokens.fork_to_copy(ticket) or ""
    found = forks.running().filter(embed=embed, sandbox=sandbox_id).select_related("sandbox")
    if not (fork := found.first()):
        return None
    activity.touch([sandbox_id], Activity.API)
    return fork.sandbox


async def copy(user: User, embed: Embed, ticket: str | None) -> tuple[Sandbox, list[Operation]]:
    if ticket is None:
        return await in_db(_create, user, embed, None)
    # A fork's disk is too small to live on, so its files become a layer under one of usual size.
    build, work = await in_db(_publish_fork, user, embed, ticket)
    assert build.template
    try:
        return await in_db(_create, user, embed, (await disks.built(build, work)).version)
    finally:
        await in_db(templates.withdraw, build.template)


@transaction.atomic
def _publish_fork(user: User, embed: Embed, ticket: str) -> tuple[Build, list[Operation]]:
    size = limits.default(limits.lock_user(user))
    limits.require_quota(user, count=1, memory_mb=size.memory_mb)
    if not (fork := fork_for(embed, ticket)):
        raise Problem("fork_ended", "That fork has ended, so its changes are gone.", 410)
    return disks.start_build(user, fork, keep=[EVERYTHING])


@transaction.atomic
def _create(
    user: User, embed: Embed, version: TemplateVersion | None
) -> tuple[Sandbox, list[Operation]]:
    limits.lock_user(user)  # Before the version, as everywhere.
    # It runs a stranger's code, so it gets none of the user's secrets, and no less isolation.
    sandbox, start = actions.create(
        user,
        template=version or disks.version_of(embed.disk),
        name=embed.name,
        secret_names=[],
        runtime=runtimes.at_least(config().default_runtime, config().embed_runtime),
    )
    sandbox.change(folder=embed.disk.folder)
    # Afterwards, because a reader locks the embed first and then waits for the version and host.
    transaction.on_commit(partial(forks.count, embed.id, "copies"))
    return sandbox, start
