"""A new sandbox's set-up: waiting for its template, and cloning its repository.

It is part of the first start. `Sandbox.setup` says how far it has come, so that it can go on
after a crash or a stop.
"""

import re
from typing import Any
from urllib.parse import unquote, urlsplit

from guest.paths import HOME
from sandboxes.models import Build, Purpose, Sandbox
from sandboxes.templates import catalog, sources

Service = dict[str, Any]


def begin(sandbox: Sandbox, git: sources.Git | None, awaited: Build | None) -> None:
    source = (git or sources.Wait()).model_dump()
    build = Build.objects.create(
        owner=sandbox.owner, sandbox=sandbox, source=source, waits_for=awaited
    )
    setup = {
        "build_id": build.id,
        "is_done": False,
        # The built-in template that it will be moved to.
        "starter": awaited.template.name if awaited and awaited.template else None,
        "git_url": git.url if git else None,
        "folder": f"{HOME}/{repository_name(git.url)}" if git else None,
        "ports": [],
        "notes": [],
    }
    sandbox.change(setup=setup)


def repository_name(url: str) -> str:
    path = unquote(urlsplit(url).path).rstrip("/").removesuffix(".git").rstrip("/")
    return re.sub(r"[^\w.-]+", "-", path.rpartition("/")[2])[:60].strip(".-") or "repository"


def template_name(sandbox: Sandbox) -> str:
    if sandbox.purpose == Purpose.EMBED:  # The name of a user's template holds that user's.
        return "embed"
    starter = sandbox.setup and sandbox.setup["starter"]
    version = sandbox.template_version
    if not version.template.is_listed and version.parent:  # A copy of somebody else's sandbox.
        version = version.parent
    return starter or catalog.reference(version.template, sandbox.owner_id)


def merged(*lists: list[Service]) -> list[Service]:
    """Of services with one name, the last counts."""
    return list({service["name"]: service for each in lists for service in each}.values())
