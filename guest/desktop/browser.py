"""The desktop's Chromium: opening a page in it, and relaying the DevTools protocol."""

import asyncio
import itertools
import json
import os
from contextlib import closing, suppress
from typing import Any

from guest.desktop import control, programs, screen, session, websocket, windows, x11
from guest.desktop.websocket import WebSocket
from guest.protocol import CHUNK, Message, Stream, StreamError
from guest.tasks import race

MAX_CLIENTS = 16
_CHROMIUM = "/usr/bin/chromium"
_BLANK = "about:blank"
_STARTING_S = 60
# Process 1 cannot be killed to free memory, so a larger message passes in parts, unread.
_MOST_HELD = 1024 * 1024
# What would fight a person for the browser. The rest goes on, or a tab that they opened would
# wait for ever for its debugger.
_DRIVING = (
    *("Input.", "Page.navigate", "Page.reload", "Page.bringToFront", "Page.close"),
    *("Target.createTarget", "Target.closeTarget", "Target.activateTarget"),
    *("Browser.close", "Browser.setWindowBounds"),
)

_starting = asyncio.Lock()
_clients: set[Stream] = set()


class _DevTools:
    def __init__(self, socket: WebSocket) -> None:
        self._socket = socket
        self._ids = itertools.count(1)

    async def call(self, method: str, session_id: str | None = None, **params: Any) -> Message:
        """An error gives an empty result."""
        request = {"id": next(self._ids), "method": method, "params": params}
        address = {"sessionId": session_id} if session_id else {}
        await self._socket.send(json.dumps(request | address).encode())
        while (answer := json.loads(await self._socket.receive())).get("id") != request["id"]:
            pass
        return dict(answer.get("result", {}))

    async def pages(self) -> list[Message]:
        targets = (await self.call("Target.getTargets")).get("targetInfos", [])
        return [target for target in targets if target["type"] == "page"]


async def _connect(env: dict[str, str]) -> WebSocket:
    """Starts Chromium if it is not running."""
    async with _starting:
        if socket := await websocket.connect():
            return socket
        if not os.access(_CHROMIUM, os.X_OK):
            raise StreamError("no_browser", "Chromium is missing. Run `sudo apt install chromium`.")
        program = programs.Program()
        await program.start(f"exec {_CHROMIUM} {_BLANK}", env)
        clock = asyncio.get_running_loop().time
        deadline = clock() + _STARTING_S
        while not (socket := await websocket.connect()):
            await program.require_well("Chromium")
            if program.process.exited.done():
                deadline = min(deadline, clock() + 5)
            if clock() > deadline:
                detail = "Chromium did not open its DevTools port. If it is running, close it."
                raise StreamError("launch_failed", detail)
            await asyncio.sleep(0.05)
        tools = _DevTools(socket)
        while not await tools.pages() and clock() < deadline:  # noqa: ASYNC110
            await asyncio.sleep(0.05)
        return socket


async def open_url(x: x11.Connection, url: str, env: dict[str, str], wait_s: float) -> Message:
    """In a new tab, which has the keyboard."""
    loaded = False
    with closing(await _connect(env)) as socket:
        tools = _DevTools(socket)
        before = await tools.pages()
        # A tab that starts blank would give the keyboard to the address bar.
        if not (target := (await tools.call("Target.createTarget", url=url)).get("targetId")):
            raise StreamError("page_failed", "Chromium would not open that address.")
        if len(before) == 1 and before[0]["url"] in (_BLANK, "") and not _clients:
            await tools.call("Target.closeTarget", targetId=before[0]["targetId"])
        with suppress(TimeoutError):
            async with asyncio.timeout(wait_s):
                await _until_loaded(tools, target, url)
                loaded = True
    for window in await windows.describe_all(x):
        if window["app"].lower() == "chromium":
            await windows.focus(x, window["id"])
            return {"loaded": loaded, "window": await windows.describe(x, window["id"])}
    return {"loaded": loaded}


async def _until_loaded(tools: _DevTools, target: str, url: str) -> None:
    tab = (await tools.call("Target.attachToTarget", targetId=target, flatten=True)).get(
        "sessionId"
    )

    async def evaluate(expression: str) -> Any:
        answer = await tools.call("Runtime.evaluate", tab, expression=expression, awaitPromise=True)
        return answer.get("result", {}).get("value")

    while True:
        address = await evaluate("document.readyState === 'complete' && location.href")
        if address and (address != _BLANK or url == _BLANK):
            break
        if not any(page["targetId"] == target for page in await tools.pages()):
            return  # It was a download.
        await asyncio.sleep(0.03)
    if address.startswith("chrome-error:"):
        reason = await evaluate("document.querySelector('.error-code')?.textContent")
        raise StreamError("page_failed", f"Chromium could not load the page: {reason or 'error'}.")
    await tools.call("Page.bringToFront", tab)
    # Chromium drops input until a page has been painted.
    await evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")


async def start(stream: Stream, env: dict[str, str]) -> Message:
    await session.require()
    (await _connect(env)).close()
    return {}


async def relay(stream: Stream, env: dict[str, str]) -> None:
    """Both ways, each message is `{"size"}` and then that many bytes."""
    if len(_clients) >= MAX_CLIENTS:
        raise StreamError("too_many_streams", f"Chromium already has {MAX_CLIENTS} clients.")
    _clients.add(stream)
    sending = asyncio.Lock()

    async def answer(message: bytes) -> None:
        async with sending:
            await stream.send({"size": len(message)})
            await stream.send_chunked(message)

    async def pass_answers(socket: WebSocket) -> None:
        while True:
            size = await socket.next_size()
            async with sending:
                await stream.send({"size": size})
                for start in range(0, size, CHUNK):
                    await stream.send(await socket.read(min(CHUNK, size - start)))

    async def next_part() -> bytes:
        if not isinstance(part := await stream.receive(), bytes):
            raise StreamError("closed", "The caller has gone.")
        return part

    async def pass_whole(socket: WebSocket, size: int) -> None:
        request = bytearray()
        while len(request) < size:
            request += await next_part()
        if refusal := _refusal(request):
            await answer(refusal)
        else:
            await socket.send(bytes(request))

    async def pass_in_parts(socket: WebSocket, size: int) -> None:
        await race(control.wait_until_free(None), stream.wait_closed())  # It may be input.
        await socket.begin(size, b"")
        while size > 0:
            await socket.write(part := await next_part())
            size -= len(part)

    async def pass_requests(socket: WebSocket) -> None:
        while isinstance(header := await stream.receive(), dict):
            size = header["size"]
            with control.agent_at_work():
                await (pass_whole if size <= _MOST_HELD else pass_in_parts)(socket, size)

    try:
        await session.require()
        control.note_look()
        if control.holder is None:
            await screen.restore_for_agent(looks_afresh=False)
        with closing(await _connect(env)) as socket:
            await race(pass_answers(socket), pass_requests(socket))
    finally:
        _clients.remove(stream)


def _refusal(request: bytearray) -> bytes | None:
    try:
        control.require_free()
    except StreamError as error:
        with suppress(ValueError, LookupError, TypeError, AttributeError):
            call = json.loads(request)
            if call["method"].startswith(_DRIVING):
                address = {name: call[name] for name in ("id", "sessionId") if name in call}
                failure = {"code": -32000, "message": f"{error.code}: {error.detail}"}
                return json.dumps(address | {"error": failure}).encode()
    return None
