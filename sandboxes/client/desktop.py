"""A sandbox's desktop: acting on it, viewing it, and reaching its Chromium."""

from collections.abc import Sequence
from typing import Literal

from pydantic import Field, TypeAdapter

from guest.desktop import MAX_DEVTOOLS_MESSAGE
from guest.protocol import StreamError
from sandboxes import environment
from sandboxes.client.calls import (
    NOTHING,
    PATIENCE_S,
    Call,
    Reply,
    as_problem,
    ask,
    bad_reply,
    open_call,
)
from sandboxes.client.desktop_actions import MAX_WAIT_S, Action
from sandboxes.errors import Problem
from sandboxes.models import Sandbox

MAX_PICTURE_BYTES = 64 * 1024 * 1024


class DesktopStatus(Reply):
    installed: bool = Field(description="Whether the sandbox has what a desktop needs.")
    running: bool
    width: int | None
    height: int | None
    taken_over: bool = Field(description="Whether a person holds the mouse and the keyboard.")


class DesktopWindow(Reply):
    id: int
    title: str = Field(max_length=256)
    app: str = Field(max_length=64, description="Its X class, such as `Chromium`.")
    x: int = Field(description="With `y`, the corner of its content, inside the frame.")
    y: int
    width: int
    height: int
    focused: bool
    minimized: bool


class Outcome(Reply):
    x: int | None = Field(None, description="With `y`, from `cursor_position`.")
    y: int | None = None
    windows: list[DesktopWindow] | None = Field(None, max_length=256, description="Top first.")
    pid: int | None = Field(None, description="From `launch`.")
    window: DesktopWindow | None = Field(None, description="From `launch` and `open_url`.")
    loaded: bool | None = Field(None, description="From `open_url`. False if the wait ran out.")
    width: int | None = Field(None, description="With `height`, from `screenshot`.")
    height: int | None = None


class _Done(Reply):
    result: Outcome


class _Failed(Reply):
    failed: int = Field(ge=0)
    code: str
    detail: str


class ActionFailed(Problem):
    def __init__(self, cause: Problem, index: int, done: int) -> None:
        super().__init__(cause.code, cause.detail, cause.status)
        self.index = index
        self.done = done


class Control(Reply):
    """What one viewer may do."""

    type: Literal["control"] = "control"
    agent: Literal["none", "idle", "working"]
    holder: Literal["you", "other"] | None
    may_drive: bool


class _Size(Reply):
    size: int = Field(ge=0, le=MAX_DEVTOOLS_MESSAGE)


_STATUS = TypeAdapter(DesktopStatus)
_STEP: TypeAdapter[_Done | _Failed] = TypeAdapter(_Done | _Failed)
_SIZE = TypeAdapter(_Size)
CONTROL = TypeAdapter(Control)


async def status(sandbox: Sandbox) -> DesktopStatus:
    """Does not start the desktop. Everything else here does."""
    return await ask(sandbox, "desktop.status", _STATUS)


async def act(
    sandbox: Sandbox, actions: Sequence[Action], wait_for_control_s: float = 0
) -> list[tuple[Outcome, bytes]]:
    """Each action's outcome, and its PNG if it is a screenshot. Stops at the first that fails."""
    done: list[tuple[Outcome, bytes]] = []
    picture, room = bytearray(), MAX_PICTURE_BYTES
    with await open_call(
        sandbox,
        "desktop.act",
        PATIENCE_S + MAX_WAIT_S + wait_for_control_s,
        actions=[action.model_dump() for action in actions],
        env=await environment.fetch(sandbox),
        wait_for_control_s=wait_for_control_s,
    ) as call:
        while len(done) < len(actions):
            try:
                step = await call.receive(_STEP)
            except Problem as problem:
                raise ActionFailed(problem, len(done), len(done)) if done else problem from None
            if isinstance(step, _Done):
                done.append((step.result, bytes(picture)))
                picture.clear()
            elif isinstance(step, _Failed):
                cause = as_problem(StreamError(step.code, step.detail))
                raise ActionFailed(cause, min(step.failed, len(actions) - 1), len(done))
            elif (room := room - len(step)) >= 0:
                picture += step
            else:
                detail = f"The screenshots come to more than {MAX_PICTURE_BYTES >> 20} MiB."
                raise ActionFailed(Problem("too_large", detail, 413), len(done), len(done))
    return done


async def view(sandbox: Sandbox) -> Call:
    """RFB bytes both ways. A `Control` comes first, and again at each change."""
    return await open_call(sandbox, "desktop.view", None, env=await environment.fetch(sandbox))


async def start_browser(sandbox: Sandbox) -> None:
    await ask(sandbox, "desktop.browser", NOTHING, env=await environment.fetch(sandbox))


class DevTools:
    """Whole messages of the Chrome DevTools Protocol."""

    def __init__(self, call: Call) -> None:
        self._call = call

    def close(self) -> None:
        self._call.stream.close()

    async def send(self, message: str) -> None:
        data = message.encode()
        await self._call.send({"size": len(data)})
        if data:
            await self._call.send(data)

    async def receive(self) -> str:
        size, message = (await self._call.reply(_SIZE)).size, bytearray()
        while len(message) < size:
            if not (data := await self._call.read()):
                raise bad_reply("it ended too soon")
            message += data
        return message.decode(errors="replace")


async def open_devtools(sandbox: Sandbox) -> DevTools:
    env = await environment.fetch(sandbox)
    return DevTools(await open_call(sandbox, "desktop.devtools", None, env=env))
