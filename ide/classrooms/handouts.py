"""Making a handout: the teacher's disk less all that students must not have."""

import asyncio
import io
import posixpath
import tarfile
from collections.abc import AsyncIterator, Mapping
from contextlib import suppress

from django.db import transaction

from guest.paths import HOME
from ide.classrooms import access, assignments, checks, projects
from ide.classrooms.models import Assignment, Contents, Handout, Role
from ide.classrooms.projects import Entry, Files
from sandboxes import actions, scratch, waiting
from sandboxes.access import get_checkpoint
from sandboxes.actions import sharing, templates
from sandboxes.client import homes
from sandboxes.client.trees import Node
from sandboxes.db import in_db
from sandboxes.errors import Conflict, Invalid, Problem
from sandboxes.models import Build, Operation, Sandbox, Template, new_id
from sandboxes.readers import reader_for

MAX_HIDDEN_BYTES = 64 * 1024 * 1024
_BUILD_PATIENCE_S = 3600
# Each may hold a hidden test or a solution: an editor's backup, or a trial run's report.
_RESIDUE = (*projects.CACHES, ".hypothesis", "*~", ".*.sw?", "#*#", "report.xml", "junit*.xml")


async def files_of(handout: Handout) -> Files:
    stored = Contents.objects.filter(handout=handout).values_list("files", flat=True)
    if (files := await in_db(stored.first)) is None:
        raise Conflict("no_handout", "This handout is no longer kept.")
    return {path: Entry(*entry) for path, entry in files.items()}


async def reader(handout: Handout) -> Sandbox:
    runtime = await in_db(lambda: handout.assignment.classroom.runtime)
    return await scratch.reader_of(await in_db(assignments.version_of, handout), runtime)


async def add_hidden_files(handout: Handout, sandbox: Sandbox) -> None:
    stored = Contents.objects.filter(handout=handout).values_list("hidden_tar", flat=True)
    archive = bytes(await in_db(stored.get))

    async def chunks() -> AsyncIterator[bytes]:
        yield archive

    unpacked = await homes.unpack(sandbox, chunks(), gzip=False, path=handout.folder)
    if unpacked.skipped:
        place = unpacked.skipped[0]
        raise Conflict("hidden_files_blocked", f"{place.path} could not be placed. {place.reason}")


async def ready(handout: Handout) -> Handout:
    """Wait for its build."""
    rows = Handout.objects.select_related("template__current").filter(pk=handout.pk)
    while (found := await in_db(rows.first)) and found.state == Handout.State.BUILDING:  # noqa: ASYNC110
        await asyncio.sleep(0.2)
    if not found or found.state == Handout.State.FAILED:
        cause = found.problem if found else "Its assignment was deleted."
        raise Conflict("publish_failed", f"The handout could not be made. {cause}")
    return found


async def build(handout_id: str) -> None:
    rows = Handout.objects.select_related("assignment__source__owner", "assignment__classroom")
    handout = await in_db(rows.get, pk=handout_id)
    try:
        contents = await _build(handout)
    except Problem as problem:
        await in_db(_finish, handout, None, problem.detail)
    except Exception:
        # Left building, it would be tried for ever, and no other could be ordered.
        await in_db(_finish, handout, None, "The server failed. Its log has the cause.")
        raise
    else:
        await in_db(_finish, handout, contents, "")


async def _build(handout: Handout) -> Contents:
    source = handout.assignment.source
    if source is None or source.owner is None:
        raise Conflict("no_sandbox", "The assignment's sandbox was deleted.")
    # Both parts come from one checkpoint, so a file that is renamed meanwhile cannot slip through.
    taking = await in_db(actions.checkpoint, source.owner, source, is_passing=True, memory=False)
    await waiting.finished([taking])
    checkpoint_id, folder = str(taking.checkpoint_id), source.project_folder
    whole = await reader_for(source.owner, source, checkpoint_id)
    is_hidden = projects.matcher(handout.hidden)
    nodes = await projects.walk(whole, folder, also=handout.hidden)
    hidden = {path: node for path, node in nodes.items() if is_hidden(path)}
    hidden_tar = await _pack(whole, folder, hidden)

    handout.folder, handout.hidden_files = folder, sorted(hidden)
    made, steps = await in_db(_publish, handout, source, checkpoint_id)
    with suppress(Problem):  # The build's own record says how it ended.
        await waiting.finished(steps, patience_s=_BUILD_PATIENCE_S)
    await in_db(_take_build, handout, made)

    published = await reader(handout)
    nodes = await projects.walk(published, folder, also=handout.hidden)
    if leaked := next(filter(is_hidden, nodes), None):
        raise Conflict("publish_failed", f"{leaked} is hidden, but could not be left out.")
    files = await projects.describe(published, folder, nodes)
    return Contents(handout=handout, files=files, hidden_tar=hidden_tar)


async def _pack(sandbox: Sandbox, folder: str, nodes: Mapping[str, Node]) -> bytes:
    if sum(node.size + 1024 for node in nodes.values()) > MAX_HIDDEN_BYTES:
        raise Invalid("hidden_too_large", f"Hidden files may take {MAX_HIDDEN_BYTES >> 20} MiB.")
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for path, node in nodes.items():
            member = tarfile.TarInfo(path)
            member.mode, member.mtime = node.mode & 0o777, node.mtime_ns // 10**9
            content = b""
            if node.target is not None:
                member.type, member.linkname = tarfile.SYMTYPE, node.target
            else:
                found = await projects.read(sandbox, projects.absolute(folder, path), node.size)
                content = found[1] or b""
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return packed.getvalue()


@transaction.atomic
def _publish(
    handout: Handout, source: Sandbox, checkpoint_id: str
) -> tuple[Build, list[Operation]]:
    assert source.owner is not None
    if handout.template:  # From a web process that died.
        templates.withdraw(handout.template)
    template = Template.objects.create(
        owner=source.owner, name=f"handout:{new_id()}", is_listed=False
    )
    handout.change(template=template, folder=handout.folder, hidden_files=handout.hidden_files)
    installed = (".local", "site-packages", *projects.PACKAGES)
    made = templates.publish(
        source.owner,
        source,
        template,
        exclude=[*sharing.LEFT_OUT, *_exclusions(handout)],
        keep=[*sharing.KEPT, *(f"{HOME}/**/{name}" for name in installed)],
        checkpoint=get_checkpoint(source, checkpoint_id),
    )
    return made, list(Operation.objects.filter(sandbox=made.sandbox, finished_at=None))


def _exclusions(handout: Handout) -> list[str]:
    is_hidden, tops = projects.matcher(handout.hidden), set()
    for path in handout.hidden_files:
        while is_hidden(posixpath.dirname(path)) and "/" in path:
            path = posixpath.dirname(path)
        tops.add(path)
    listed = checks.read(handout.assignment.checks)
    reports = [check.report for check in listed if isinstance(check, checks.JUnitCheck)]
    # A repository's history would hold them too.
    residue = [*_RESIDUE, *[".git"] * bool(tops)]
    return [*(projects.absolute(handout.folder, path) for path in (*tops, *reports)), *residue]


def _take_build(handout: Handout, made: Build) -> None:
    found = Build.objects.filter(pk=made.pk).first()
    if not (found and found.version_id):
        cause = found.failure["detail"] if found and found.failure else "It was called off."
        raise Conflict("publish_failed", cause)
    items = (found.left_out or {}).get("items", [])
    handout.change(left_out=[item for item in items if item["reason"] != "temporary"])
    handout.refresh_from_db(fields=["template"])


@transaction.atomic
def _finish(handout: Handout, contents: Contents | None, problem: str) -> None:
    assignment = Assignment.objects.select_for_update().filter(pk=handout.assignment_id).first()
    if assignment is None:
        if handout.template:
            templates.withdraw(handout.template)
        return
    if contents:
        contents.save()
    handout.change(state=Handout.State.READY if contents else Handout.State.FAILED, problem=problem)
    assignments.forget_unused_handouts(assignment)
    access.tell(access.present(assignment.classroom).exclude(role=Role.STUDENT))
