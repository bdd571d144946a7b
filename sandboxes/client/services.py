"""Starting and watching a sandbox's declared services."""

import re
from collections.abc import Mapping
from typing import Any

from pydantic import Field, TypeAdapter

from guest.protocol import WINDOW
from sandboxes import environment
from sandboxes.client.calls import NOTHING, Reply, ask, bad_reply, open_call
from sandboxes.models import Sandbox

_ESCAPE_SEQUENCE = re.compile(rb"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*\x07?|[ -/]*[0-~])")


class Run(Reply):
    terminal_id: str | None = Field(pattern=r"^[0-9a-f]{12}$")
    exit_code: int | None = Field(ge=0, le=255)
    problem: str | None


class _Runs(Reply):
    runs: dict[str, Run] = Field(max_length=256)


_RUNS = TypeAdapter(_Runs)


async def restart(sandbox: Sandbox, service: Mapping[str, Any]) -> None:
    env = await environment.fetch(sandbox)
    await ask(sandbox, "service.start", NOTHING, services=[service], env=env, again=True)


async def stop(sandbox: Sandbox, name: str) -> None:
    await ask(sandbox, "service.stop", NOTHING, name=name)


async def runs(sandbox: Sandbox) -> dict[str, Run]:
    """By name, those that have been started since the sandbox was."""
    return (await ask(sandbox, "service.list", _RUNS)).runs


async def log(sandbox: Sandbox, name: str) -> str:
    """Its latest output, as plain text."""
    output = bytearray()
    with await open_call(sandbox, "service.log", name=name) as call:
        while isinstance(data := await call.receive(NOTHING), bytes):
            output += data
            if len(output) > 4 * WINDOW:
                raise bad_reply("a log was too long")
    return _ESCAPE_SEQUENCE.sub(b"", output).decode(errors="replace").replace("\r\n", "\n")
