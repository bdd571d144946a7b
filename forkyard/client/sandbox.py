"""One sandbox."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any, Self, Unpack

from forkyard.client import options, records
from forkyard.client.connection import Call, Json, given, segment
from forkyard.client.desktop import Desktop
from forkyard.client.errors import NotFound
from forkyard.client.files import Files
from forkyard.client.following import open_events
from forkyard.client.git import Git
from forkyard.client.modes import Mode, Remote, Scoped, Stream, either
from forkyard.client.processes import Processes
from forkyard.client.records import Checkpoint, CommandExit, CommandOutput, SandboxInfo

if TYPE_CHECKING:
    from forkyard.client.client import Client

SERVERS_TIMEOUT_S = 300


class Sandbox(Remote[Mode], Scoped):
    """Leaving a `with` deletes it. `info` is its record, as last read or changed from here."""

    def __init__(self, client: "Client[Mode]", record: Json) -> None:
        self.client = client
        self.info = SandboxInfo(record)
        self.id = self.info.id
        super().__init__(client._connection, f"/sandboxes/{segment(self.id)}")
        self.files = Files[Mode](self._connection, self._path)
        self.processes = Processes[Mode](self._connection, f"{self._path}/processes")
        self.git = Git[Mode](self._connection, f"{self._path}/git")
        self.desktop = Desktop[Mode](self._connection, f"{self._path}/desktop")

    def __repr__(self) -> str:
        return f"<Sandbox {self.id} {self.info.name!r}>"

    async def _leave(self) -> None:
        with suppress(NotFound):
            await Sandbox.delete(self)

    async def _json(self, method: str, route: str, body: Any = None, **how: Any) -> Any:
        return await self._connection.json(Call(method, self._path + route, body, **how))

    async def _become(self, method: str, route: str, body: Any = None, **how: Any) -> Self:
        self.info = SandboxInfo(await self._json(method, route, body, **how))
        return self

    @either
    async def request(
        self,
        method: str,
        path: str,
        *,
        json: Any = None,
        params: Mapping[str, Any] | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> Any:
        """As the client's `request`, for a path under this sandbox, such as `/git/stage`."""
        path = f"{self._path}/{path.lstrip('/')}".rstrip("/")
        return await self.client._request(method, path, json, params, headers)

    # Its life

    @either
    async def refresh(self) -> SandboxInfo:
        """Reads its record again, which does not wake it."""
        return (await self._become("GET", "")).info

    @either
    async def update(self, **changes: Unpack[options.Settings]) -> SandboxInfo:
        """`labels` and `env` are replaced whole."""
        return (await self._become("PATCH", "", changes)).info

    async def _act(self, action: str) -> SandboxInfo:
        return (await self._become("POST", f"/{action}", repeat="safe", takes_s=None)).info

    @either
    async def start(self) -> SandboxInfo:
        """Any use does this too."""
        return await self._act("start")

    @either
    async def pause(self) -> SandboxInfo:
        return await self._act("pause")

    @either
    async def stop(self) -> SandboxInfo:
        return await self._act("stop")

    @either
    async def restart(self) -> SandboxInfo:
        return await self._act("restart")

    @either
    async def archive(self) -> SandboxInfo:
        return await self._act("archive")

    @either
    async def delete(self) -> None:
        await self._json("DELETE", "")

    # Forks and checkpoints

    @either
    async def fork(
        self,
        *,
        name: str | None = None,
        checkpoint: Checkpoint | str | None = None,
        **how: Unpack[options.Fork],
    ) -> "Sandbox[Mode]":
        """A running copy, now or at a checkpoint. A microVM's processes carry on in it."""
        return (await self._fork(1, name, checkpoint, how))[0]

    @either
    async def forks(
        self,
        count: int,
        *,
        name: str | None = None,
        checkpoint: Checkpoint | str | None = None,
        **how: Unpack[options.Fork],
    ) -> "list[Sandbox[Mode]]":
        """Makes several forks, all from the same instant."""
        return await self._fork(count, name, checkpoint, how)

    async def _fork(
        self, count: int, name: str | None, checkpoint: Checkpoint | str | None, how: options.Fork
    ) -> "list[Sandbox[Mode]]":
        body = given(count=count, name=name, checkpoint=checkpoint and _id(checkpoint), **how)
        page = await self._json("POST", "/fork", body, takes_s=None)
        return [Sandbox(self.client, record) for record in page["items"]]

    @either
    async def checkpoint(
        self, name: str | None = None, *, memory: bool | None = None
    ) -> Checkpoint:
        """It holds a microVM's processes too, unless `memory` is False."""
        body = given(name=name, memory=memory)
        return Checkpoint(await self._json("POST", "/checkpoints", body))

    @either
    async def checkpoints(self) -> list[Checkpoint]:
        """Newest first."""
        return list(map(Checkpoint, await self._connection.items(f"{self._path}/checkpoints")))

    @either
    async def delete_checkpoint(self, checkpoint: Checkpoint | str) -> None:
        await self._json("DELETE", f"/checkpoints/{segment(_id(checkpoint))}")

    @either
    async def restore(self, checkpoint: Checkpoint | str) -> SandboxInfo:
        """Its processes give way to the checkpoint's, if any. The present is checkpointed first."""
        body = {"checkpoint": _id(checkpoint)}
        return (await self._become("POST", "/restore", body, takes_s=None)).info

    @either
    async def changes(self, since: Checkpoint | str, path: str = "/") -> records.Changes:
        pages = await self._connection.pages(f"{self._path}/changes", since=_id(since), path=path)
        items = [item for page in pages for item in page["items"]]
        return records.Changes(pages[0] | {"items": items, "next_cursor": None})

    @either
    async def diff(self, since: Checkpoint | str, path: str) -> records.FileDiff:
        query = {"since": _id(since), "path": path}
        return records.FileDiff(await self._json("GET", "/diff", query=query))

    @either
    async def attempts(
        self,
        commands: str | Sequence[str],
        *,
        checkpoint: Checkpoint | str | None = None,
        **how: Unpack[options.Attempts],
    ) -> list[records.Attempt]:
        """Runs each command in a fork of its own, or one command in `count` forks.

        The forks are deleted, except as `keep` says. With `"choose"`, call the client's `keep`.
        """
        what = {"command": commands} if isinstance(commands, str) else {"commands": list(commands)}
        body = given(checkpoint=checkpoint and _id(checkpoint), **what, **how)
        answer = await self._json("POST", "/attempts", body, takes_s=None)
        return list(map(records.Attempt, answer["items"]))

    # Commands and code

    def _running(self, route: str, body: Json) -> Call:
        takes_s = body.get("timeout_s") or SERVERS_TIMEOUT_S
        is_stream = route.endswith("/stream")
        call = Call("POST", self._path + route, body, takes_s=takes_s)
        call.repeat = "never" if is_stream else "with_key"
        return call

    @either
    async def exec(self, command: str, **how: Unpack[options.Command]) -> records.CommandResult:
        """Runs shell text, and waits. A failure is not raised unless you `check()` the result."""
        call = self._running("/exec", {"command": command, **how})
        return records.CommandResult(await self._connection.json(call))

    @either
    async def exec_stream(
        self, command: str, **how: Unpack[options.Command]
    ) -> Stream[CommandOutput | CommandExit]:
        """Output as it comes, and then the exit. If you leave, the command runs on."""
        call = self._running("/exec/stream", {"command": command, **how})
        return await open_events(self._connection, call, _command_event, last="exit")

    @either
    async def run_code(self, code: str, **how: Unpack[options.Code]) -> records.CodeResult:
        """On a Jupyter kernel, whose variables last between calls."""
        call = self._running("/code", {"code": code, **how})
        return records.CodeResult(await self._connection.json(call))

    @either
    async def stream_code(
        self, code: str, **how: Unpack[options.Code]
    ) -> Stream[records.CodeEvent]:
        call = self._running("/code/stream", {"code": code, **how})
        return await open_events(self._connection, call, records.CodeEvent, last="result")

    # Ports and usage

    @either
    async def preview(self, port: int, *, public: bool = False) -> records.Preview:
        """Unless it is public, send its `token` in the header `Forkyard-Preview-Token`."""
        body = {"port": port, "public": public}
        return records.Preview(await self._json("POST", "/previews", body))

    @either
    async def revoke_preview(self, port: int) -> None:
        await self._json("DELETE", f"/previews/{port:d}")

    @either
    async def ports(self) -> list[records.ListeningPort]:
        return list(map(records.ListeningPort, (await self._json("GET", "/ports"))["items"]))

    @either
    async def usage(self, limit: int | None = 100) -> list[records.UsageSample]:
        """Newest first."""
        samples = await self._connection.items(f"{self._path}/usage", limit)
        return list(map(records.UsageSample, samples))


def _id(checkpoint: Checkpoint | str) -> str:
    return checkpoint if isinstance(checkpoint, str) else checkpoint.id


def _command_event(event: Json) -> CommandOutput | CommandExit | None:
    if event["type"] in ("stdout", "stderr"):
        return CommandOutput(event)
    return CommandExit(event) if event["type"] == "exit" else None
