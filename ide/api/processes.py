"""REST: background processes."""

import base64
import binascii
from collections.abc import AsyncIterator
from contextlib import closing
from typing import Annotated, Literal, Self

from django.http import StreamingHttpResponse
from ninja import Path, Query, Router, Status
from pydantic import BaseModel, Field, model_validator

from ide.api import streaming
from ide.api.base import ApiRequest, Body, running_sandbox
from ide.api.commands import ProcessOptions, ShellText
from ide.api.idempotency import idempotent
from ide.api.paging import Page
from ide.api.terminals import Dimensions
from sandboxes.client import background
from sandboxes.client.background import End, Log, Output, Process
from sandboxes.client.commands import Channel
from sandboxes.models import Role

router = Router(tags=["Processes"])

ALL = "/sandboxes/{sandbox_id}/processes"
ONE = ALL + "/{process_id}"

Encoding = Literal["utf-8", "base64"]
Ref = Annotated[str, Path(max_length=64, description="Its id, or its name.")]
Wait = Annotated[float, Query(ge=0, le=3600, description="First wait this long for it to exit.")]
Offset = Annotated[
    int,
    Query(gt=-(2**53), lt=2**53, description="A `next_offset`. Negative counts back from the end."),
]
MaxBytes = Annotated[int, Query(ge=4, le=2 * 1024 * 1024)]
EncodingQuery = Annotated[Encoding, Query(description="`base64` keeps binary output whole.")]


class NewProcess(ProcessOptions):
    command: ShellText = Field(examples=["python -m http.server"])
    name: str | None = Field(
        None,
        pattern=r"^[A-Za-z0-9][\w.-]{0,63}$",
        description="Stands for its id. Only one running process can have it.",
    )
    stdin: bool = Field(True, description="False closes its input at once.")
    pty: Dimensions | None = Field(None, description="Run it on a terminal. All is then stdout.")
    timeout_s: float | None = Field(None, gt=0, le=365 * 86_400)
    lossless: bool = Field(
        False, description="It waits for a follower, however slow, and 10 s for one to connect."
    )


class Input(Body):
    data: str = ""
    encoding: Encoding = "utf-8"
    end: bool = Field(False, description="Then close its input. On a pty, this is Ctrl-D.")
    wait_s: float = Field(30, gt=0, le=86_400, description="For a process that is not reading.")

    @model_validator(mode="after")
    def _decodable(self) -> Self:
        try:
            self.as_bytes()
        except (binascii.Error, ValueError):
            raise ValueError("data is not base64") from None
        return self

    def as_bytes(self) -> bytes:
        is_text = self.encoding == "utf-8"
        return self.data.encode() if is_text else base64.b64decode(self.data, validate=True)


class NewSignal(Body):
    signal: background.Signal


class Piece(BaseModel):
    type: Channel
    data: str
    next_offset: int

    @classmethod
    def of(cls, output: Output, encoding: Encoding) -> Self:
        data = output.data if encoding == "utf-8" else base64.b64encode(output.data)
        text = data.decode(errors="replace")
        return cls(type=output.channel, data=text, next_offset=output.next_offset)


class Logs(BaseModel):
    items: list[Piece] = Field(description="In the order in which they were read.")
    next_offset: int = Field(description="There is more if this is below `process.log_end`.")
    skipped_bytes: int = Field(description="Output after your offset that is no longer kept.")
    process: Process


class _Milestone(BaseModel):
    type: Literal["start", "exit"]
    process: Process


class _Events:
    def __init__(self, log: Log, encoding: Encoding) -> None:
        self._log = log
        self._encoding = encoding

    async def events(self) -> AsyncIterator[BaseModel]:
        async for item in self._log.items():
            if isinstance(item, End):
                yield _Milestone(type="exit", process=item.process)
            else:
                yield Piece.of(item, self._encoding) if isinstance(item, Output) else item

    def close(self) -> None:
        self._log.close()


@router.post(ALL, response={201: Process}, summary="Start a process")
@idempotent
async def start_process(request: ApiRequest, sandbox_id: str, body: NewProcess) -> Status[Process]:
    """It runs until it exits or a stop ends it. The last 1 MiB of its output is kept."""
    sandbox = await running_sandbox(request, sandbox_id, Role.EDITOR)
    pty = (body.pty.cols, body.pty.rows) if body.pty else None
    return Status(201, await background.start(sandbox, pty=pty, **body.model_dump(exclude={"pty"})))


@router.get(ALL, response=Page[Process], summary="List processes")
async def list_processes(request: ApiRequest, sandbox_id: str) -> Page[Process]:
    """Those that were started here and run or exited lately, oldest first, on one page."""
    found = await background.list_all(await running_sandbox(request, sandbox_id, Role.VIEWER))
    return Page[Process](items=list(found), next_cursor=None)


@router.get(ONE, response=Process, summary="Read or wait for a process")
async def get_process(
    request: ApiRequest, sandbox_id: str, process_id: Ref, wait_s: Wait = 0
) -> Process:
    sandbox = await running_sandbox(request, sandbox_id, Role.VIEWER)
    return await background.describe(sandbox, process_id, wait_s)


@router.get(f"{ONE}/logs", response=Logs, summary="Read a process's output")
async def read_logs(
    request: ApiRequest,
    sandbox_id: str,
    process_id: Ref,
    offset: Offset = 0,
    max_bytes: MaxBytes = 2 * 1024 * 1024,
    wait_s: Wait = 0,
    encoding: EncodingQuery = "utf-8",
) -> Logs:
    """An offset counts the bytes of stdout and stderr together."""
    sandbox = await running_sandbox(request, sandbox_id, Role.VIEWER)
    if wait_s:
        process_id = (await background.describe(sandbox, process_id, wait_s)).id
    with closing(await background.follow(sandbox, process_id, offset, max_bytes)) as log:
        start = log.offset
        outputs = [item async for item in log.items() if isinstance(item, Output)]
    return Logs(
        items=[Piece.of(output, encoding) for output in outputs],
        next_offset=log.offset,
        skipped_bytes=log.offset - start - sum(len(output.data) for output in outputs),
        process=log.process,
    )


@router.get(
    f"{ONE}/logs/stream", summary="Follow a process's output", openapi_extra=streaming.DOCUMENTATION
)
async def stream_logs(
    request: ApiRequest,
    sandbox_id: str,
    process_id: Ref,
    offset: Offset = 0,
    encoding: EncodingQuery = "utf-8",
) -> StreamingHttpResponse:
    """Each line has a `type`: `start` (`process`), `stdout` and `stderr` (`data`, `next_offset`),
    and last `exit` (`process`) or `error` (`code`, `detail`).

    To rejoin, give the last `next_offset`.
    `gap` (`offset`) says that older output is gone, and `heartbeat` follows 15 s of silence.
    """
    sandbox = await running_sandbox(request, sandbox_id, Role.VIEWER)
    log = await background.follow(sandbox, process_id, offset)
    start = _Milestone(type="start", process=log.process)
    return streaming.event_lines(_Events(log, encoding), start)


@router.post(f"{ONE}/input", response={204: None}, summary="Write to a process's input")
@idempotent
async def send_process_input(
    request: ApiRequest, sandbox_id: str, process_id: Ref, body: Input
) -> Status[None]:
    """Answers once the process has taken it all, or with `input_not_read` after `wait_s`."""
    sandbox = await running_sandbox(request, sandbox_id, Role.EDITOR)
    await background.send_input(
        sandbox, process_id, body.as_bytes(), end=body.end, wait_s=body.wait_s
    )
    return Status(204, None)


@router.post(f"{ONE}/signal", response={204: None}, summary="Signal a process")
@idempotent
async def signal_process(
    request: ApiRequest, sandbox_id: str, process_id: Ref, body: NewSignal
) -> Status[None]:
    """It goes to the process's group, and `KILL` to all that the process started."""
    sandbox = await running_sandbox(request, sandbox_id, Role.EDITOR)
    await background.send_signal(sandbox, process_id, body.signal)
    return Status(204, None)


@router.post(f"{ONE}/resize", response={204: None}, summary="Resize a process's pty")
async def resize_process(
    request: ApiRequest, sandbox_id: str, process_id: Ref, body: Dimensions
) -> Status[None]:
    sandbox = await running_sandbox(request, sandbox_id, Role.EDITOR)
    await background.resize(sandbox, process_id, (body.cols, body.rows))
    return Status(204, None)


@router.delete(ONE, response={204: None}, summary="End a process")
async def delete_process(request: ApiRequest, sandbox_id: str, process_id: Ref) -> Status[None]:
    """It and its children get SIGTERM, and SIGKILL half a second later. Its log goes too."""
    await background.remove(await running_sandbox(request, sandbox_id, Role.EDITOR), process_id)
    return Status(204, None)
