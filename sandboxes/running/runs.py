"""Choosing what to run, and running it in the sandbox's one Run terminal."""

import asyncio
import posixpath
from collections import Counter
from contextlib import suppress
from pathlib import PurePosixPath
from shlex import quote

from pydantic import BaseModel, Field

from guest.paths import HOME
from sandboxes.client import terminals
from sandboxes.client.terminals import Terminal
from sandboxes.errors import Invalid, NotFound, Problem
from sandboxes.models import Purpose, Sandbox
from sandboxes.running import guessing, settings
from sandboxes.running.project import Project, Runnable, look_at

_ORDER = ("configured", "app", "file", "test", "task")
_MOST_FOLDERS = 8


class RunChoices(BaseModel):
    items: list[Runnable] = Field(description="The likeliest comes first.")
    settings_path: str = Field(description="The file that configures Run. It may not exist.")
    problem: str | None = Field(description="Why that file cannot be used.")


async def choices(sandbox: Sandbox, file: str | None = None) -> RunChoices:
    """`file` is the one that the user is looking at, whose project comes first."""
    root, problem, items = sandbox.project_folder, None, []
    try:
        for entry in (await settings.read(sandbox)).commands:
            cwd = posixpath.normpath(posixpath.join(root, entry.cwd or ""))
            items.append(Runnable(**entry.model_dump(exclude={"cwd"}), cwd=cwd, kind="configured"))
    except Invalid as error:
        problem = error.detail
    file = file and posixpath.normpath(posixpath.join(HOME, file))
    for index, project in enumerate(await _projects(sandbox, file)):
        found = guessing.for_project(project)
        alone = guessing.for_file(project, file) if file and index == 0 else None
        # A server's own file is run the way that the project is.
        if alone and all(each.name != alone.name for each in found):
            found.append(alone)
            # An embed's reader has no menu, and expects Run to run the code that they see.
            if sandbox.purpose == Purpose.EMBED and alone.name.endswith(".py"):
                found = [each for each in found if not guessing.stands_alone(project, each)]
        items += sorted(found, key=lambda each: _ORDER.index(each.kind))
    return RunChoices(
        items=_distinct(items), settings_path=settings.path_in(sandbox), problem=problem
    )


async def start(
    sandbox: Sandbox, name: str | None, file: str | None, size: tuple[int, int]
) -> Terminal:
    """Ends what Run started before."""
    found = await choices(sandbox, file)
    if found.problem and name is None:
        raise Invalid("broken_run_file", found.problem)
    chosen = next((each for each in found.items if name in (None, each.name)), None)
    if chosen is None:
        what = f"nothing called {name!r}" if name else "nothing"
        raise NotFound("nothing_to_run", f"There is {what} to run. Say how in {settings.NAME}.")
    await stop(sandbox)
    script = guessing.script(chosen)
    announced = f"printf '\\033[2m$ %s\\033[0m\\n' {quote(chosen.command)}\n{script}"
    cols, rows = size
    return await terminals.create(
        sandbox, cols=cols, rows=rows, command=announced, cwd=chosen.cwd, run=chosen.name
    )


async def stop(sandbox: Sandbox) -> None:
    for terminal in await terminals.list_live(sandbox):
        if terminal.run is not None:
            # Somebody else may have closed it just now.
            with suppress(Problem):
                await terminals.close(sandbox, terminal.id)


async def _projects(sandbox: Sandbox, file: str | None) -> list[Project]:
    """The file's project, then the sandbox's, or if that is none, the projects in its folders."""
    root = sandbox.project_folder
    above = [
        str(folder)
        for folder in PurePosixPath(file or root).parents
        if folder.is_relative_to(HOME) and not PurePosixPath(root).is_relative_to(folder)
    ][:_MOST_FOLDERS]
    main, *near = await asyncio.gather(*(look_at(sandbox, path) for path in [root, *above]))
    own = next(filter(guessing.is_root, near), None)
    if guessing.is_root(main) or guessing.for_project(main):
        return [own, main] if own else [main]
    if own := own or next(filter(guessing.for_project, near[::-1]), None):
        return [own]
    names = sorted(name for name in main.folders if not name.startswith("."))[:_MOST_FOLDERS]
    inside = await asyncio.gather(*(look_at(sandbox, f"{root}/{name}") for name in names))
    return [near[0] if near else main, *inside]


def _distinct(items: list[Runnable]) -> list[Runnable]:
    """Each command once, under a name of its own."""
    kept: list[Runnable] = []
    names: Counter[str] = Counter()
    for item in items:
        is_known = any((each.command, each.cwd) == (item.command, item.cwd) for each in kept)
        if item.kind == "configured" or not is_known:
            names[item.name] += 1
            number = f" ({names[item.name]})" if names[item.name] > 1 else ""
            kept.append(item.model_copy(update={"name": item.name + number}))
    return kept
