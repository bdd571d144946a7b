"""Services: declared commands that run in terminals of their own, so they can be watched."""

import asyncio
import time

from guest import terminals
from guest.protocol import Message, Stream, StreamError
from guest.terminal import Terminal

# How long after its start a request waits for a service's port.
STARTING_S = 60
_COLUMNS, _ROWS = 120, 30


class _Run:
    def __init__(self, port: int | None) -> None:
        self.port = port
        self.started_at = time.monotonic()
        self.terminal_id: str | None = None
        self.terminal: Terminal | None = None
        self.problem: str | None = None

    @property
    def is_live(self) -> bool:
        return self.terminal is not None and self.terminal.exit_code is None


_runs: dict[str, _Run] = {}
_changing = asyncio.Lock()


async def start(
    stream: Stream, services: list[Message], env: dict[str, str], again: bool
) -> Message:
    """Start each that has not been started since the boot. With `again`, restart the others."""
    async with _changing:
        for service in services:
            name = service["name"]
            if name in _runs and not again:
                continue
            await _end(stream, name)
            run = _runs[name] = _Run(service["port"])
            options = {field: service[field] for field in ("command", "user", "cwd")}
            try:
                created = await terminals.create(
                    stream, _COLUMNS, _ROWS, env=env, service=name, **options
                )
            except StreamError as error:
                run.problem = error.detail
            else:
                run.terminal_id, run.terminal = created["id"], terminals.find(created["id"])
    return {}


async def stop(stream: Stream, name: str) -> Message:
    async with _changing:
        await _end(stream, name)
    return {}


async def _end(stream: Stream, name: str) -> None:
    run = _runs.pop(name, None)
    if run and run.terminal_id and terminals.exists(run.terminal_id):
        await terminals.close(stream, run.terminal_id)


async def list_runs(stream: Stream) -> Message:
    return {
        "runs": {
            name: {
                "terminal_id": run.terminal_id if run.is_live else None,
                "exit_code": run.terminal.exit_code if run.terminal else None,
                "problem": run.problem,
            }
            for name, run in _runs.items()
        }
    }


async def read_log(stream: Stream, name: str) -> Message:
    if (run := _runs.get(name)) and run.terminal:
        await stream.send_chunked(run.terminal.recent_output())
    return {}


def may_soon_open(port: int) -> bool:
    lately = time.monotonic() - STARTING_S
    return any(
        run.is_live and run.started_at > lately and run.port in (port, None)
        for run in _runs.values()
    )
