"""Publishing a sandbox for an embed, and letting go of what no embed uses."""

import posixpath
from collections.abc import Sequence
from contextlib import suppress
from fnmatch import fnmatchcase

from django.contrib.auth.models import User
from django.db import transaction

from forkyard.config import config
from guest.paths import HOME
from ide.embeds import showing
from ide.embeds.models import Disk, ShownFile
from sandboxes import limits, operations, runtimes, scratch, waiting
from sandboxes.actions import sharing, templates
from sandboxes.client import projects
from sandboxes.db import in_db
from sandboxes.errors import Conflict, Invalid, Problem
from sandboxes.models import Build, Operation, Sandbox, Template, TemplateVersion, new_id

MAX_PATHS = 1000
MAX_SHOWN = 2 * showing.MAX_FILES
PATIENCE_S = 3600
TEMPLATE_PREFIX = "embed:"
# They are public too, but would bury the author's own files in the list.
_PACKAGES = ("node_modules", "site-packages", ".venv", "venv", "__pycache__", "/.cache", "/.npm")
# Unlike a colleague, the whole world should not get a project's past, or its author's address.
_ALWAYS_LEFT_OUT = {
    **dict.fromkeys((*sharing.LEFT_OUT, ".gitconfig", ".config/git/config"), "credentials"),
    **dict.fromkeys((".git", "/root/**/.git", ".hg", ".svn", ".jj"), "history"),
    ".ipynb_checkpoints": "history",
}


def version_of(disk: Disk) -> TemplateVersion:
    """In a transaction it is locked, so that it is not cleared away before its sandbox is saved."""
    found = TemplateVersion.objects.filter(template=disk.template_id, retired_at=None)
    if transaction.get_connection().in_atomic_block:
        found = found.select_for_update(no_key=True)
    if version := found.first():
        return version
    raise _changed()


async def _reader(disk: Disk) -> Sandbox:
    return await scratch.reader_of(await in_db(version_of, disk), config().embed_runtime)


def _changed() -> Conflict:
    return Conflict("embed_changed", "The embed was republished just now. Try again.")


async def publish(
    user: User, sandbox: Sandbox, exclude: Sequence[str], keep: Sequence[str]
) -> Disk:
    disk, build, work = await in_db(_begin, user, sandbox, exclude, keep)
    try:
        made = await built(build, work)
        reader = await _reader(disk)
        await _list(disk, reader)
        shown = await showing.read(disk, reader, showing.worth_showing(disk.folder, disk.paths))
    except BaseException:
        await in_db(release, disk)
        raise
    omissions = (made.left_out or {}).get("items", [])
    disk.left_out = [_explained(item) for item in omissions if item["reason"] != "temporary"]
    # Not `source`, which may have been deleted meanwhile.
    await in_db(disk.save, update_fields=["paths", "has_more_paths", "left_out"])
    await in_db(_show, disk, shown)
    return disk


def _explained(omission: dict[str, str]) -> dict[str, str]:
    """What every embed leaves out is passed on as a choice, though not the author's."""
    name = posixpath.basename(omission["path"])
    reasons = (reason for pattern, reason in _ALWAYS_LEFT_OUT.items() if fnmatchcase(name, pattern))
    return omission | {"reason": next(reasons, omission["reason"])}


@transaction.atomic
def _begin(
    user: User, sandbox: Sandbox, exclude: Sequence[str], keep: Sequence[str]
) -> tuple[Disk, Build, list[Operation]]:
    runtimes.require(config().embed_runtime, user)
    build, work = start_build(
        user, sandbox, exclude=[*_ALWAYS_LEFT_OUT, *exclude], keep=[*sharing.KEPT, *keep]
    )
    assert build.template
    disk = Disk.objects.create(
        template=build.template,
        source=sandbox,
        folder=sandbox.project_folder,
        exclude=exclude,
        keep=keep,
    )
    return disk, build, work


@transaction.atomic
def start_build(
    user: User, sandbox: Sandbox, *, exclude: Sequence[str] = (), keep: Sequence[str] = ()
) -> tuple[Build, list[Operation]]:
    limits.lock_user(user)
    limits.require_quota(user, disk=True)
    templates.require_build_slot(user)
    template = Template.objects.create(owner=user, name=TEMPLATE_PREFIX + new_id(), is_listed=False)
    build = templates.publish(user, sandbox, template, exclude=exclude, keep=keep)
    return build, list(operations.pending(str(build.sandbox_id)))


async def built(build: Build, work: list[Operation]) -> Build:
    with suppress(Problem):  # The build's own record says how it ended.
        await waiting.finished(work, patience_s=PATIENCE_S)
    found = await in_db(
        Build.objects.defer("log").select_related("version").filter(pk=build.pk).first
    )
    if found and found.version:
        return found
    cause = found.failure["detail"] if found and found.failure else "It was called off."
    raise Conflict("publish_failed", f"The sandbox could not be published. {cause}")


async def _list(disk: Disk, reader: Sandbox) -> None:
    """The project first, so that the rest of the home cannot push it past the limit."""
    paths: dict[str, None] = {}
    for folder in dict.fromkeys((disk.folder, HOME)):
        try:
            found = await projects.glob(
                reader, folder, limit=MAX_PATHS, include=[], exclude=_PACKAGES, ignored=True
            )
        except Problem as problem:
            if problem.status >= 500:
                raise
            raise Invalid("no_project", f"{folder} is not in the published disk.") from None
        paths |= dict.fromkeys(f"{folder}/{path}" for path in found.items)
        disk.has_more_paths |= found.truncated or len(paths) > MAX_PATHS
    disk.paths = list(paths)[:MAX_PATHS]


async def require_shown(disk: Disk, file: str | None) -> None:
    """The author's choice may be any text file, even one that was not thought worth showing."""
    if file is None:
        return
    path = showing.relative(disk.folder, file)
    if await in_db(disk.shown_files.filter(path=path).exists):
        return
    if await in_db(disk.shown_files.count) >= MAX_SHOWN:
        detail = f"file: this embed has shown {MAX_SHOWN} files. Republish it to show others."
        raise Conflict("too_many_files", detail)
    reader = await _reader(disk)
    if not (shown := await showing.read(disk, reader, [path])):
        raise Invalid(
            "file_not_shown",
            f"file: {file} is missing from {disk.folder} or was left out of the published disk, "
            f"or it is not text of up to {showing.MAX_TEXT_BYTES >> 10} KiB.",
        )
    await in_db(_show, disk, shown)


@transaction.atomic
def _show(disk: Disk, shown: list[ShownFile]) -> None:
    if not Disk.objects.select_for_update().filter(pk=disk.pk).first():
        raise _changed()
    ShownFile.objects.bulk_create(shown, ignore_conflicts=True)


@transaction.atomic
def release(disk: Disk) -> None:
    """Unless an embed has it. Forks and copies keep its image for as long as they last."""
    for unused in Disk.objects.select_for_update().filter(pk=disk.pk):
        if not unused.embeds.exists():
            templates.withdraw(unused.template)
            unused.delete()
