"""Blocking calls to the agent of the sandbox that a build runs in. What it says is hostile."""

import asyncio
from collections.abc import Callable, Coroutine, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from typing import Any, TypeVar

from forkyard.config import config
from guest.protocol import Link, Message, Stream, StreamError
from sandboxes.errors import Problem
from workers.builds.journal import Journal

T = TypeVar("T")

_CHECK_EVERY_S = 0.3


class Guest:
    """Its event loop runs only during a call, because Django refuses queries from inside one."""

    def __init__(self, journal: Journal, runner: asyncio.Runner, link: Link) -> None:
        self._journal = journal
        self._loop = runner.get_loop()
        self._link = link

    def call(
        self,
        op: str,
        *,
        send: Iterable[bytes] | None = None,
        take: Callable[[bytes], object] = lambda _: None,
        **fields: Any,
    ) -> Message:
        """Send and take bytes, and return the agent's last message."""
        last: Message = {}
        try:
            with self.wait(self._open({"op": op, **fields})) as stream:
                if send is not None:
                    for data in send:
                        self.wait(stream.send_chunked(data))
                    stream.end()
                while (item := self.wait(stream.receive())) is not None:
                    if isinstance(item, bytes):
                        take(item)
                    else:
                        last = item
        except StreamError as error:
            raise Problem("build_failed", error.detail[:500], 422) from None
        return last

    def run(
        self,
        command: str,
        what: str,
        *,
        env: Mapping[str, str],
        user: str = "user",
        cwd: str | None = None,
        code: str = "build_failed",
    ) -> None:
        """Its output goes to the log. `what` names it if it fails."""
        result = self._exec(command, lambda data: self._journal.output(data[1:]), env, user, cwd)
        self._journal.end_output()
        if (status := result.get("exit_code")) != 0:
            how = (
                "ran out of memory" if result.get("out_of_memory") else f"exited with {status!s:.3}"
            )
            raise Problem(code, f"{what} {how}. {self._journal.last_line}".strip(), 422)

    def output_of(self, command: str, limit: int, cwd: str | None = None) -> bytes | None:
        """Up to `limit` bytes, or None if it fails."""
        output = bytearray()

        def take(data: bytes) -> None:
            if data[:1] == b"\x01":
                output.extend(data[1 : 1 + limit - len(output)])

        return (
            None if self._exec(command, take, {}, "user", cwd).get("exit_code") else bytes(output)
        )

    def _exec(
        self,
        command: str,
        take: Callable[[bytes], object],
        env: Mapping[str, str],
        user: str,
        cwd: str | None,
    ) -> Message:
        limits = {"stdin_size": 0, "timeout_s": 2 * config().build_timeout_s, "max_output": None}
        env = {"DEBIAN_FRONTEND": "noninteractive", **env}
        return self.call(
            "exec", send=None, take=take, command=command, user=user, cwd=cwd, env=env, **limits
        )

    async def _open(self, request: Message) -> Stream:
        return self._link.open(request)

    def wait(self, step: Coroutine[Any, Any, T]) -> T:
        task = self._loop.create_task(step)
        while not task.done():
            self._loop.run_until_complete(asyncio.wait([task], timeout=_CHECK_EVERY_S))
            self._journal.check()
        return task.result()


@contextmanager
def connected(journal: Journal) -> Iterator[Guest]:
    path = str(config().guest_socket(journal.job.sandbox.id))

    async def connect() -> Link:
        link = Link(dialer=True, peer="the sandbox's agent")
        await asyncio.get_running_loop().create_unix_connection(lambda: link, path)
        return link

    with asyncio.Runner() as runner, closing(runner.run(connect())) as link:
        yield Guest(journal, runner, link)
