"""`sandbox.processes`: programs that run on after the call that starts them."""

import base64
import builtins
from contextlib import suppress
from dataclasses import dataclass
from time import monotonic
from typing import Any, Literal, Unpack

from forkyard.client import options
from forkyard.client.connection import Call, Connection, Json, segment
from forkyard.client.errors import NotFound
from forkyard.client.following import open_events
from forkyard.client.modes import Mode, Remote, Scoped, Stream, either
from forkyard.client.records import ProcessInfo

Signal = Literal["INT", "TERM", "KILL", "HUP", "QUIT", "USR1", "USR2", "STOP", "CONT", "WINCH"]
# In Base64, this is within the limit on a request's body.
MAX_INPUT_BYTES = 1024 * 1024
_ONE_WAIT_S = 30


@dataclass(frozen=True)
class Output:
    """A `gap` has no data. It says that output before `next_offset` is no longer kept."""

    type: Literal["stdout", "stderr", "gap"]
    data: bytes
    next_offset: int

    @property
    def text(self) -> str:
        return self.data.decode(errors="replace")


@dataclass(frozen=True)
class Logs:
    items: list[Output]
    next_offset: int
    skipped_bytes: int

    @property
    def text(self) -> str:
        """stdout and stderr together."""
        return "".join(item.text for item in self.items)


def _output(piece: Json) -> Output:
    return Output(piece["type"], base64.b64decode(piece["data"]), piece["next_offset"])


class Process(Remote[Mode], Scoped):
    """Leaving a `with` ends it. `info` is its record, as last heard."""

    def __init__(self, connection: Connection, parent: str, record: Json) -> None:
        self.info = ProcessInfo(record)
        self.id = self.info.id
        super().__init__(connection, f"{parent}/{segment(self.id)}")

    def __repr__(self) -> str:
        return f"<Process {self.id} {self.info.command[:60]!r}>"

    async def _leave(self) -> None:
        with suppress(NotFound):
            await Process.delete(self)

    async def _post(self, route: str, body: Json, **how: Any) -> None:
        await self._connection.send(Call("POST", f"{self._path}/{route}", body, **how))

    @either
    async def wait(self, timeout_s: float | None = None) -> ProcessInfo:
        """Until it exits. After `timeout_s`, which may be 0, the `state` is still `running`."""
        deadline = monotonic() + (float("inf") if timeout_s is None else timeout_s)
        while True:
            wait_s = round(min(max(deadline - monotonic(), 0), _ONE_WAIT_S), 3)
            call = Call("GET", self._path, query={"wait_s": wait_s}, takes_s=wait_s)
            self.info = ProcessInfo(await self._connection.json(call))
            if self.info.state == "exited" or wait_s < _ONE_WAIT_S:
                return self.info

    @either
    async def logs(self, offset: int = 0) -> Logs:
        """Its output so far, from a `next_offset`. A negative one counts back from the end."""
        call = Call("GET", f"{self._path}/logs", query={"offset": offset, "encoding": "base64"})
        logs = await self._connection.json(call)
        self.info = ProcessInfo(logs["process"])
        return Logs(list(map(_output, logs["items"])), logs["next_offset"], logs["skipped_bytes"])

    @either
    async def follow(self, offset: int = 0) -> Stream[Output]:
        """Its output as it comes, through reconnections. At the end, `info` has the exit code."""
        query: Json = {"offset": offset, "encoding": "base64"}

        def heard(line: Json) -> Output | None:
            output = None
            if "process" in line:
                self.info = ProcessInfo(record := line["process"])
                if query["offset"] < 0:  # The end will have moved by the time of a rejoin.
                    query["offset"] = max(record["log_end"] + offset, record["log_start"])
            elif line["type"] == "gap":
                output = Output("gap", b"", line["offset"])
            elif "data" in line:
                output = _output(line)
            if output:
                query["offset"] = output.next_offset
            return output

        path = f"{self._path}/logs/stream"
        # The break may be a stop, which must not be undone.
        rejoin = Call("GET", path, query=query, headers={"Forkyard-Wake": "false"})
        call = Call("GET", path, query=query)
        return await open_events(self._connection, call, heard, last="exit", rejoin=rejoin)

    @either
    async def send(self, data: str | bytes = b"", *, end: bool = False, wait_s: float = 30) -> None:
        """Writes to its input, waiting up to `wait_s` for it to read. `end` then closes that."""
        content = data.encode() if isinstance(data, str) else data
        for start in range(0, len(content) or 1, MAX_INPUT_BYTES):
            stop = start + MAX_INPUT_BYTES
            piece = {"data": base64.b64encode(content[start:stop]).decode(), "encoding": "base64"}
            ending = {"end": end and stop >= len(content), "wait_s": wait_s}
            await self._post("input", piece | ending, takes_s=wait_s)

    @either
    async def signal(self, name: Signal) -> None:
        await self._post("signal", {"signal": name})

    @either
    async def resize(self, cols: int, rows: int) -> None:
        await self._post("resize", {"cols": cols, "rows": rows}, repeat="safe")

    @either
    async def delete(self) -> None:
        """Ends it and its children, and forgets its output."""
        await self._connection.send(Call("DELETE", self._path))


class Processes(Remote[Mode]):
    def _of(self, record: Json) -> Process[Mode]:
        return Process(self._connection, self._path, record)

    @either
    async def start(self, command: str, **how: Unpack[options.Process]) -> Process[Mode]:
        call = Call("POST", self._path, {"command": command, **how})
        return self._of(await self._connection.json(call))

    @either
    async def get(self, id_or_name: str) -> Process[Mode]:
        call = Call("GET", f"{self._path}/{segment(id_or_name)}")
        return self._of(await self._connection.json(call))

    @either
    async def list(self) -> builtins.list[Process[Mode]]:
        """Those that run or exited lately, oldest first."""
        page = await self._connection.json(Call("GET", self._path))
        return [self._of(record) for record in page["items"]]
