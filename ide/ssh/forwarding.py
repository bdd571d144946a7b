"""Forwarded ports and the forwarded agent. The far end is always in the sandbox, never the host."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from functools import partial
from typing import Any

import asyncssh

from guest.tasks import race
from ide.ssh.login import Login
from ide.ssh.pipe import WINDOW, Pipe
from sandboxes.client import tunnels
from sandboxes.client.calls import Call
from sandboxes.errors import Problem
from sandboxes.network import rules

OpenChannel = Callable[[Pipe], Awaitable[object]]

_ELSEWHERE = (
    asyncssh.OPEN_ADMINISTRATIVELY_PROHIBITED,
    "Only the sandbox's own ports can be reached. Forward to localhost.",
)
_ENDED = asyncssh.OPEN_CONNECT_FAILED, "The connection has ended."


async def to_port(login: Login, host: str, port: int) -> Pipe:
    """`ssh -L` and `-D`."""
    return await _into_sandbox(login, port, host)


async def to_path(login: Login, path: str) -> Pipe:
    return await _into_sandbox(login, path, "localhost")


async def _into_sandbox(login: Login, to: int | str, host: str) -> Pipe:
    pipe = Pipe(login.writable, login.note_transfer)
    refusal: asyncio.Future[tuple[int, str] | None] = asyncio.Future()

    async def connect() -> None:
        try:
            sandbox = await login.sandbox()
            if not _is_the_sandbox(host, sandbox.id) or (isinstance(to, int) and to > 65_535):
                refusal.set_result(_ELSEWHERE)
                return
            call = await tunnels.connect(sandbox, to)
        except Problem as problem:
            refusal.set_result((asyncssh.OPEN_CONNECT_FAILED, problem.detail))
            return
        with call:
            refusal.set_result(None)
            await pipe.opened.wait()
            await _relay(login, pipe, call)

    either: list[asyncio.Future[Any]] = [refusal, login.run_channel(connect)]
    await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
    if reason := refusal.result() if refusal.done() else _ENDED:
        raise asyncssh.ChannelOpenError(*reason)
    return pipe


def _is_the_sandbox(host: str, sandbox_id: str) -> bool:
    if address := rules.as_address(host):
        return address.is_loopback or address.is_unspecified
    name = host.lower().rstrip(".")
    return name in ("localhost", sandbox_id) or name.endswith(".localhost")


async def _relay(login: Login, pipe: Pipe, call: Call) -> None:
    """Until both directions have ended, or either is cut off."""

    async def to_sandbox() -> None:
        with suppress(Problem):  # What the sandbox has sent is still to be delivered.
            if not await pipe.feed(call):
                raise BrokenPipeError
        fed.set()
        await pipe.closed.wait()

    async def to_client() -> None:
        while data := await call.read():
            login.note_transfer()
            await pipe.write(data)
        pipe.channel.write_eof()
        if call.stream.complete:
            await fed.wait()

    fed = asyncio.Event()
    login.note_transfer()
    try:
        with suppress(Problem, BrokenPipeError):
            await race(to_sandbox(), to_client())
    finally:
        pipe.channel.close()


class _Listener(asyncssh.SSHListener):
    def __init__(self, task: asyncio.Task[None], port: int) -> None:
        super().__init__()
        self._task = task
        self._port = port

    def get_port(self) -> int:
        return self._port

    def close(self) -> None:
        self._task.cancel()


async def from_port(login: Login, host: str, port: int) -> asyncssh.SSHListener | None:
    """`ssh -R`. It listens on the sandbox's loopback, whatever `host` says."""

    async def open_channel(pipe: Pipe) -> None:
        await login.connection.create_connection(
            lambda: pipe, host, bound, "127.0.0.1", bound, window=WINDOW
        )

    try:
        listener, bound = await tunnels.listen_on_port(await login.sandbox(), port)
    except Problem:
        return None
    task = _serve(login, listener, open_channel)
    return _Listener(task, bound) if task else None


async def offer_agent(login: Login, open_channel: OpenChannel) -> bool:
    """`ssh -A`."""
    if not login.agent_path:
        with suppress(Problem):
            listener, path = await tunnels.listen_on_new_path(await login.sandbox())
            if _serve(login, listener, open_channel):
                login.agent_path = path
    return login.agent_path is not None


def _serve(
    login: Login, listener: tunnels.Listener, open_channel: OpenChannel
) -> asyncio.Task[None] | None:
    async def carry(call: Call) -> None:
        pipe = Pipe(login.writable, login.note_transfer)
        with suppress(asyncssh.ChannelOpenError):
            await open_channel(pipe)
            await _relay(login, pipe, call)

    async def accept_all() -> None:
        while True:
            try:
                call = await listener.accept()
            except Problem as problem:
                if listener.call.stream.closed:
                    login.end(problem.detail)
                    return
            else:
                _run_and_close(login, partial(carry, call), call)

    return _run_and_close(login, accept_all, listener.call)


def _run_and_close(
    login: Login, work: Callable[[], Coroutine[Any, Any, None]], call: Call
) -> asyncio.Task[None] | None:
    """None if there is no room for another channel."""
    task = None
    with suppress(asyncssh.ChannelOpenError):
        task = None if login.farewell else login.run_channel(work)
    if task:
        task.add_done_callback(lambda _: call.stream.close())
    else:
        call.stream.close()
    return task
