"""A first start that waits for a template, clones a repository, or honours a devcontainer.json."""

import hashlib
import re
from typing import Any

from django.db import DatabaseError, transaction

from guest import users
from guest.paths import HOME
from sandboxes import environment, limits, previews, secrets
from sandboxes.actions import templates as actions
from sandboxes.actions.services import MAX_SERVICES
from sandboxes.errors import Problem
from sandboxes.models import Build, Sandbox, Template
from sandboxes.templates import builds, catalog, devcontainer, setups, sources
from workers.builds.guest import Guest, connected
from workers.builds.journal import Cancelled, Journal
from workers.lifecycle.booting import boot, move_to
from workers.lifecycle.job import Job, NotYet, as_problem

# The helper is given for this command only, and reads the token from the environment.
_CLONE = r"""
set -e
command -v git >/dev/null || { echo 'This template has no git.'; exit 127; }
[ ! -e "$FOLDER" ] || { echo "The template already has $FOLDER."; exit 1; }
case "$URL" in https://github.com/*) export GIT_TOKEN="${GIT_TOKEN:-$GITHUB_TOKEN}" ;; esac
helper='!f() { echo "username=${GIT_USERNAME:-x-access-token}"; echo "password=$GIT_TOKEN"; }; f'
fetch() {
  if [ -n "$GIT_TOKEN" ]; then git -c "credential.$ORIGIN.helper=$helper" "$@"; else git "$@"; fi
}
fetch clone --progress -- "$URL" "$FOLDER"
cd "$FOLDER"
if [ -n "$REF" ] && ! git checkout --quiet "$REF" -- 2>/dev/null; then
  fetch fetch origin "$REF"
  git checkout --quiet FETCH_HEAD --
fi
fetch submodule update --init --recursive || echo 'Some submodules could not be fetched.'
"""
_FIND = (
    f"for f in {' '.join(devcontainer.PATHS)} .devcontainer/*/devcontainer.json; do "
    f'[ -f "$f" ] && exec head -c {devcontainer.MAX_BYTES + 1} "$f"; done; exit 1'
)


def prepare(job: Job) -> Problem | None:
    """Leaves it running. Once it has its repository, a problem is returned and not raised."""
    sandbox = job.sandbox
    build = Build.objects.defer("log").get(pk=_setup(sandbox)["build_id"])
    journal = Journal(job, build)
    if build.finished_at:
        journal.say("==> Trying again")
        journal.requeue(None)
    try:
        problem = _prepare(journal)
    except DatabaseError:
        raise
    except Exception as error:
        job.runtime.stop(sandbox.id, gracefully=False)
        journal.finish(as_problem(error, f"set up sandbox {sandbox.id}"))
        raise
    with transaction.atomic():
        journal.finish(problem)
        _note(sandbox, is_done=True, has_disk=True)
    return problem and Problem("setup_failed", f"It is not fully set up. {problem.detail}")


def _prepare(journal: Journal) -> Problem | None:
    job, sandbox = journal.job, journal.job.sandbox
    # An earlier attempt may have been cut short.
    job.runtime.stop(sandbox.id, gracefully=False)
    if starter := _setup(sandbox)["starter"]:
        _await_starter(journal, starter)
    source = sources.read(journal.build.source)
    if not isinstance(source, sources.Git):
        boot(job)
        return None

    journal.hide(secrets.variables(sandbox).values())
    problem = None
    if sandbox.has_disk and (image := journal.build.waits_for):
        try:
            journal.wait_for(image)
            inherited = sandbox.template_version.services
            if sandbox.template_version != image.version:
                own = [service for service in sandbox.services if service not in inherited]
                sandbox.change(services=own)
            sandbox.template_env = {}
            move_to(sandbox, image.version)
        except Cancelled:
            raise
        except Problem as failure:
            problem = failure
    with journal.turn("setup"):
        boot(job)
        if not sandbox.has_disk:
            _clone(journal, source)
        try:
            if problem is None:
                _honour_devcontainer(journal)
        except Problem as failure:
            # A cancel is the way into a sandbox whose postCreateCommand never ends.
            if isinstance(failure, Cancelled) and journal.is_sandbox_leaving():
                raise
            problem = failure
    return problem


def _await_starter(journal: Journal, name: str) -> None:
    if journal.build.waits_for is None:
        with transaction.atomic():
            journal.requeue(builds.built_in(Template.objects.get(owner=None, name=name))[1])
    journal.wait_for(journal.build.waits_for)
    with transaction.atomic():
        move_to(journal.job.sandbox, Template.objects.get(owner=None, name=name).current)
        _note(journal.job.sandbox, starter=None)
        journal.requeue(None)


def _clone(journal: Journal, git: sources.Git) -> None:
    sandbox = journal.job.sandbox
    journal.step(f"Cloning {git.url}", 0.2)
    env = environment.of(sandbox) | {
        "URL": git.url,
        "ORIGIN": "/".join(git.url.split("/")[:3]),
        "REF": git.ref or "",
        "FOLDER": _setup(sandbox)["folder"],
        "GIT_TERMINAL_PROMPT": "0",
    }
    with connected(journal) as guest:
        try:
            guest.run(_CLONE, "git", env=env, code="clone_failed")
        except Problem as problem:
            if problem.code != "clone_failed":
                raise
            advice = journal.refusals()
            if re.search("could not read|Authentication failed", problem.detail):
                advice = " If it is private, give the sandbox a secret named GIT_TOKEN."
            # Git's last line seldom ends in a full stop.
            detail = f"{problem.detail.rstrip('.')}.{advice}"
            detail += f" Start sandbox {sandbox.id} to try again, or delete it."
            raise Problem(problem.code, detail, 422) from None
        guest.call("quiesce")
    sandbox.change(has_disk=True)


def _honour_devcontainer(journal: Journal) -> None:
    sandbox = journal.job.sandbox
    folder = _setup(sandbox)["folder"]
    with connected(journal) as guest:
        if (content := guest.output_of(_FIND, devcontainer.MAX_BYTES + 1, folder)) is None:
            return
        usual = {"HOME": HOME, "USER": "user", "PATH": f"{HOME}/.local/bin:{users.SYSTEM_PATH}"}
        found = devcontainer.read(content, folder, usual | sandbox.template_version.env)
        _note(sandbox, notes=found.notes, ports=found.ports)
        if not found.image or journal.build.waits_for:
            _apply(journal, guest, found)
            return
    # The disk holds only the repository, so it can be laid over another template.
    journal.step(f"Getting the image {found.image}", 0.4)
    with transaction.atomic():
        journal.requeue(_image_build(sandbox, found.image))
    journal.job.runtime.stop(sandbox.id)
    raise NotYet


def _image_build(sandbox: Sandbox, image: str) -> Build:
    """Each user pulls an image once, into a template that they can rebuild or delete."""
    assert sandbox.owner is not None
    stem = re.sub(r"[^a-z0-9.]+", "-", image.rpartition("/")[2].partition("@")[0].lower())
    name = f"{stem[:50]}-{hashlib.sha256(image.encode()).hexdigest()[:6]}"
    limits.lock_user(sandbox.owner)
    if template := catalog.listed().filter(owner=sandbox.owner, name=name).first():
        known = template.current.builds if template.current else builds.unfinished()
        if build := known.filter(template=template).first():
            return build
    template = actions.template_to_build(sandbox.owner, name, f"{image}, for a devcontainer.json")
    return actions.build_from_image(sandbox.owner, template, sources.Image(image=image))


def _apply(journal: Journal, guest: Guest, found: devcontainer.DevContainer) -> None:
    sandbox = journal.job.sandbox
    folder = _setup(sandbox)["folder"]
    journal.step("Reading devcontainer.json", 0.5)
    for note in found.notes:
        journal.say(note)
    services = [
        {"name": f"post-start-{name}".strip("-"), "command": command, "cwd": folder}
        | {"user": "user", "port": None}
        for name, command in found.post_start.items()
    ]
    sandbox.change(template_env=sandbox.template_version.env | found.env)
    assert sandbox.owner is not None
    for port in found.ports:
        if previews.are_available() and not sandbox.previews.filter(port=port).exists():
            previews.put(sandbox.owner, sandbox, port, is_public=False, keeps_host=False)
    sandbox.change(services=setups.merged(services, sandbox.services)[-MAX_SERVICES:])
    for command in found.post_create.values():
        journal.step(f"postCreateCommand: {command}", 0.6)
        guest.run(command, "postCreateCommand", env=environment.of(sandbox), cwd=folder)


def _setup(sandbox: Sandbox) -> dict[str, Any]:
    assert sandbox.setup is not None
    return dict(sandbox.setup)


def _note(sandbox: Sandbox, has_disk: bool = False, **facts: Any) -> None:
    sandbox.change(setup=_setup(sandbox) | facts, has_disk=sandbox.has_disk or has_disk)
