"""A batch of computer-use actions. The host has checked their form."""

import asyncio
from contextlib import nullcontext

from guest.desktop import browser, control, keys, programs, screen, session, windows, x11
from guest.desktop.keyboard import Keyboard
from guest.protocol import Message, Stream, StreamError

_BUTTONS = {"left": 1, "middle": 2, "right": 3, "back": 8, "forward": 9}
_WHEEL_UP, _WHEEL_DOWN, _WHEEL_LEFT, _WHEEL_RIGHT = range(4, 8)
_ONLY_LOOKING = ("screenshot", "cursor_position", "windows", "wait")
# Programs tell a drag from a click by the motion and the time between press and release.
_DRAG_STEPS, _STEP_S = 12, 0.015
_CATCH_UP_STEPS = 200

# One batch drives at a time, so that two callers' keys do not mix.
_driving = asyncio.Lock()
# A picture of the largest screen takes 200 MB, and process 1 cannot be killed to free it.
_picturing = asyncio.Lock()


async def act(
    stream: Stream, actions: list[Message], env: dict[str, str], wait_for_control_s: float
) -> None:
    """Sends each action's picture, if any, and its result, until one fails."""
    await session.require()
    drives = any(action["type"] not in _ONLY_LOOKING for action in actions)
    control.note_look()
    with control.agent_at_work() if drives else nullcontext():
        if drives:
            await control.wait_until_free(wait_for_control_s)
        if control.holder is None:
            whole = any(each["type"] == "screenshot" and not each["region"] for each in actions)
            await screen.restore_for_agent(looks_afresh=whole and not drives)
        async with _driving if drives else nullcontext(), x11.connect() as x:
            batch, index = _Batch(stream, x, env), 0
            try:
                size = await x.size()
                for index, action in enumerate(actions):  # noqa: B007
                    size = _checked(action, size)
                for index, action in enumerate(actions):  # noqa: B007
                    await stream.send({"result": await batch.do(action)})
            except StreamError as error:
                await batch.let_go()
                await stream.send({"failed": index, "code": error.code, "detail": error.detail})


def _checked(action: Message, size: tuple[int, int]) -> tuple[int, int]:
    """Refuses what is off the screen, and returns the size that the action leaves."""
    if action["type"] == "resize":
        return action["width"], action["height"]
    points = [(action.get("x"), action.get("y")), (action.get("to_x"), action.get("to_y"))]
    if region := action.get("region"):
        left, top = region["x"], region["y"]
        points += [(left, top), (left + region["width"] - 1, top + region["height"] - 1)]
    for x, y in points:
        if x is not None and y is not None and not (0 <= x < size[0] and 0 <= y < size[1]):
            raise StreamError(
                "off_screen",
                f"({x}, {y}) is off the {size[0]}x{size[1]} screen, which runs from (0, 0) to "
                f"({size[0] - 1}, {size[1] - 1}).",
            )
    return size


class _Batch:
    """Each action is the method of its type's name."""

    def __init__(self, stream: Stream, x: x11.Connection, env: dict[str, str]) -> None:
        self._stream, self._x, self._env = stream, x, env
        self._keyboard = Keyboard(x, self._require_turn)
        self._held: set[int] = set()

    async def do(self, action: Message) -> Message:
        fields = dict(action)
        if (kind := fields.pop("type")) not in _ONLY_LOOKING:
            self._require_turn()
        if fields.pop("x", None) is not None:
            del fields["y"]
            await self._x.fake(x11.MOTION, 0, action["x"], action["y"])
        fields.pop("y", None)
        hold = fields.pop("hold", None)
        async with self._keyboard.holding(keys.of_chord(hold) if hold else []):
            return await getattr(self, kind)(**fields) or {}

    async def let_go(self) -> None:
        for button in list(self._held):
            await self._button(button, down=False)

    def _require_turn(self) -> None:
        if self._stream.closed:
            raise StreamError("closed", "The caller has gone.")
        control.require_free()

    async def _button(self, number: int, *, down: bool) -> None:
        await self._x.fake(x11.BUTTON_PRESS if down else x11.BUTTON_RELEASE, number)
        (self._held.add if down else self._held.discard)(number)
        # A press freezes the pointer until the window manager has answered, and buttons that
        # queue up meanwhile would all land where the last move goes.
        for _ in range(_CATCH_UP_STEPS):
            mask = (await self._x.pointer())[2]
            if down or not mask & (0x80 << number):
                break
            await asyncio.sleep(_STEP_S)

    async def _clicks(self, number: int, count: int) -> None:
        for _ in range(count):
            await self._button(number, down=True)
            await self._button(number, down=False)
            await asyncio.sleep(_STEP_S)

    async def move(self) -> None:
        pass

    async def click(self, button: str, count: int) -> None:
        await self._clicks(_BUTTONS[button], count)

    async def double_click(self, button: str) -> None:
        await self.click(button, 2)

    async def mouse_down(self, button: str) -> None:
        await self._button(_BUTTONS[button], down=True)

    async def mouse_up(self, button: str) -> None:
        await self._button(_BUTTONS[button], down=False)

    async def drag(self, to_x: int, to_y: int, button: str) -> None:
        x, y, _ = await self._x.pointer()
        await self.mouse_down(button)
        for step in range(1, _DRAG_STEPS + 1):
            await asyncio.sleep(_STEP_S)
            along = x + (to_x - x) * step // _DRAG_STEPS, y + (to_y - y) * step // _DRAG_STEPS
            await self._x.fake(x11.MOTION, 0, *along)
            await self._x.sync()
        await asyncio.sleep(4 * _STEP_S)
        await self.mouse_up(button)

    async def scroll(self, dx: int, dy: int) -> None:
        await self._clicks(_WHEEL_DOWN if dy > 0 else _WHEEL_UP, abs(dy))
        await self._clicks(_WHEEL_RIGHT if dx > 0 else _WHEEL_LEFT, abs(dx))

    async def type(self, text: str) -> None:
        await self._keyboard.type(text)

    async def key(self, key: str, count: int) -> None:
        for _ in range(count):
            async with self._keyboard.holding(keys.of_chord(key)):
                await asyncio.sleep(_STEP_S)

    async def wait(self, seconds: float) -> None:
        await asyncio.sleep(seconds)

    async def cursor_position(self) -> Message:
        x, y, _ = await self._x.pointer()
        return {"x": x, "y": y}

    async def windows(self) -> Message:
        return {"windows": await windows.describe_all(self._x)}

    async def focus_window(self, id: int) -> None:  # noqa: A002
        await windows.focus(self._x, id)

    async def launch(self, command: str, wait_s: float) -> Message:
        return await programs.launch(self._x, command, self._env, wait_s)

    async def open_url(self, url: str, wait_s: float) -> Message:
        return await browser.open_url(self._x, url, self._env, wait_s)

    async def resize(self, width: int, height: int) -> None:
        screen.forget_sizes()
        await screen.resize(self._x, width, height)

    async def screenshot(self, region: Message | None, scale: float) -> Message:
        async with _picturing:
            await self._stream.writable()  # Raises if the caller left while it waited.
            screen.note_shown(size := await self._x.size())
            if region:
                box = region["x"], region["y"], region["width"], region["height"]
            else:
                box = 0, 0, *size
            width, height = (max(1, round(side * scale)) for side in box[2:])
            await self._stream.send_chunked(await screen.capture(self._x, box, width, height))
        return {"width": width, "height": height}
