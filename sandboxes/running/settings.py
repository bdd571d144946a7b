"""The file in which a project says how it is run. It goes along with forks and Git."""

import json
from collections.abc import AsyncIterator
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from sandboxes.client import files
from sandboxes.errors import Invalid, Problem
from sandboxes.models import Sandbox
from sandboxes.running.project import read_small

NAME = ".forkyard-run.json"

_Text = Annotated[str, Field(pattern=r"^[^\x00]*$")]


class RunEntry(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, str_strip_whitespace=True)

    name: _Text = Field(min_length=1, max_length=100, examples=["Server"])
    command: _Text = Field(min_length=1, max_length=4096, examples=["python3 main.py"])
    cwd: _Text | None = Field(None, max_length=4096, description="From the project's folder.")
    port: int | None = Field(None, ge=1, le=65_535, description="The one to preview.")


class RunSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    commands: list[RunEntry] = Field(max_length=20, description="The first is the default.")

    @field_validator("commands")
    @classmethod
    def _distinct(cls, commands: list[RunEntry]) -> list[RunEntry]:
        if len({each.name for each in commands}) < len(commands):
            raise ValueError("two commands have the same name")
        return commands


def path_in(sandbox: Sandbox) -> str:
    return f"{sandbox.project_folder}/{NAME}"


async def read(sandbox: Sandbox) -> RunSettings:
    try:
        content = await read_small(sandbox, path_in(sandbox))
        return RunSettings.model_validate_json(content.removeprefix(b"\xef\xbb\xbf"))
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"]))
        reason = f"{place}: {first['msg']}" if place else first["msg"]
    except Problem as problem:
        if problem.code == "file_not_found":
            return RunSettings(commands=[])
        if problem.status >= 500:
            raise
        reason = problem.detail.rstrip(".")
    raise Invalid("broken_run_file", f"{NAME} cannot be used. {reason:.300}. Fix it or delete it.")


async def write(sandbox: Sandbox, settings: RunSettings) -> None:
    async def content() -> AsyncIterator[bytes]:
        fields = settings.model_dump(exclude_none=True)
        yield f"{json.dumps(fields, indent=2, ensure_ascii=False)}\n".encode()

    await files.write(sandbox, path_in(sandbox), content())
