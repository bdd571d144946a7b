"""A folder in a sandbox, as far as guessing how to run it needs."""

import asyncio
from contextlib import closing
from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel, Field

from sandboxes.client import files, projects
from sandboxes.errors import Problem
from sandboxes.models import Sandbox

Kind = Literal["configured", "app", "file", "test", "task"]

PYTHON_ENTRIES = ("main.py", "app.py", "server.py", "streamlit_app.py", "app/main.py")
_READ = ("package.json", "Makefile", "pyproject.toml", *PYTHON_ENTRIES)
_MAX_BYTES = 256 * 1024


class Runnable(BaseModel):
    name: str
    command: str = Field(description="Given to `bash -c`.")
    cwd: str
    port: int | None = Field(description="The one to preview. Null means the first that it opens.")
    kind: Kind = Field(description="`configured` comes from the file. The others are guesses.")


@dataclass(frozen=True)
class Project:
    path: str
    files: frozenset[str]
    folders: frozenset[str]
    texts: dict[str, str]
    """The contents of the few files that say what kind of project it is."""

    def runnable(self, kind: Kind, name: str, command: str, port: int | None = None) -> Runnable:
        return Runnable(name=name, command=command, cwd=self.path, port=port, kind=kind)


async def look_at(sandbox: Sandbox, path: str) -> Project:
    """A folder that cannot be read is an empty one."""
    try:
        names = await projects.names(sandbox, path)
    except Problem as problem:
        if problem.status >= 500:
            raise
        return Project(path, frozenset(), frozenset(), {})
    present = {*names.files, *names.folders}
    wanted = [name for name in _READ if name.split("/")[0] in present]
    read = await asyncio.gather(*(_text(sandbox, f"{path}/{name}") for name in wanted))
    texts = {name: text for name, text in zip(wanted, read, strict=True) if text is not None}
    return Project(path, frozenset(names.files), frozenset(names.folders), texts)


async def read_small(sandbox: Sandbox, path: str) -> bytes:
    with closing(await files.read(sandbox, path, max_bytes=_MAX_BYTES)) as download:
        return b"".join([piece async for piece in download])


async def _text(sandbox: Sandbox, path: str) -> str | None:
    try:
        return (await read_small(sandbox, path)).decode("utf-8-sig", errors="replace")
    except Problem as problem:
        if problem.status >= 500:
            raise
        return None
