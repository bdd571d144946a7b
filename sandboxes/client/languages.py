"""Language servers and formatters, which run in the sandbox."""

import asyncio
from contextlib import suppress
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter

from guest.tasks import race
from sandboxes import environment
from sandboxes.client.calls import DEFAULT_USER, NOTHING, Call, Reply, ask, open_call
from sandboxes.client.processes import Process, ProcessExit
from sandboxes.errors import Problem
from sandboxes.models import Sandbox

FORMAT_TIMEOUT_S = 20
MAX_FORMATTED_BYTES = 8 * 1024 * 1024
_MAX_COMPLAINT = 2000


class LanguageServer(Reply):
    name: str
    language: str = Field(description="The file's `languageId`.")
    root: str | None = Field(description="The project's folder. Null for a library's file.")
    installed: bool
    install: str = Field(description="A command that installs it.")


class FoundServer(Reply):
    server: LanguageServer | None = Field(description="Null if none is known for such files.")


class Formatted(BaseModel):
    text: str
    formatter: str


class NameEdit(BaseModel):
    model_config = ConfigDict(extra="forbid")

    line: int = Field(ge=0, description="From 0.")
    start: int = Field(ge=0, description="In UTF-16 units, from 0.")
    end: int = Field(ge=0)
    text: str = Field(max_length=1000)


class _Formatter(Reply):
    name: str


_FOUND = TypeAdapter(FoundServer)
_FORMATTER = TypeAdapter(_Formatter)
_FILES = TypeAdapter(list[dict[str, Any]])


async def find_server(sandbox: Sandbox, path: str) -> FoundServer:
    env = await environment.fetch(sandbox)
    return await ask(sandbox, "language.find", _FOUND, path=path, user=DEFAULT_USER, env=env)


async def start_server(sandbox: Sandbox, name: str, root: str) -> Process:
    """However long it runs, it is no activity."""
    return await Process.started(sandbox, await _open(sandbox, "serve", name=name, root=root))


async def format_text(sandbox: Sandbox, path: str, text: str) -> Formatted:
    """As the file at `path` would be formatted. The file itself is neither read nor written."""
    name = "The formatter"
    try:
        async with asyncio.timeout(FORMAT_TIMEOUT_S):
            with await _open(sandbox, "format", path=path) as call:
                name = (await call.reply(_FORMATTER)).name
                output = await _filter(await Process.started(sandbox, call), name, text.encode())
        formatted = output.decode()
    except TimeoutError:
        raise _failed(f"{name} did not finish in {FORMAT_TIMEOUT_S} s.") from None
    except UnicodeDecodeError:
        raise _failed(f"{name} wrote something that is not UTF-8.") from None
    # Some formatters print nothing for a file that they are told to leave alone.
    return Formatted(text=formatted or text, formatter=name)


async def rename(sandbox: Sandbox, old_name: str, files: list[tuple[str, list[NameEdit]]]) -> None:
    with await open_call(sandbox, "language.rename", user=DEFAULT_USER, old_name=old_name) as call:
        await call.send(_FILES.dump_json([{"path": path, "edits": edits} for path, edits in files]))
        call.stream.end()
        await call.reply(NOTHING)


async def _open(sandbox: Sandbox, verb: str, **fields: str) -> Call:
    env = await environment.fetch(sandbox)
    return await open_call(sandbox, f"language.{verb}", None, user=DEFAULT_USER, env=env, **fields)


async def _filter(process: Process, name: str, source: bytes) -> bytes:
    output, complaint = bytearray(), bytearray()

    async def feed() -> None:
        with suppress(Problem):  # `collect` reports it.
            if source:
                await process.call.send(source)
            process.call.stream.end()
        await asyncio.Future()

    async def collect() -> None:
        while not isinstance(item := await process.receive(), ProcessExit):
            channel, data = item
            (output if channel == "stdout" else complaint).extend(data)
            del complaint[_MAX_COMPLAINT:]
            if len(output) > MAX_FORMATTED_BYTES:
                raise _failed(f"{name} wrote more than {MAX_FORMATTED_BYTES} bytes.")
        if item.out_of_memory:
            raise _failed(f"{name} ran out of memory.")
        if item.exit_code:
            reason = complaint.decode(errors="replace").strip()
            raise _failed(f"{name}: {reason or f'exit code {item.exit_code}'}")

    await race(collect(), feed())
    return bytes(output)


def _failed(detail: str) -> Problem:
    return Problem("format_failed", detail, 422)
