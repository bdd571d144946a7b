"""One connection to a notebook. The host relays its lines without reading them."""

import asyncio
import json
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any

from guest import confinement
from guest.notebooks import exact_json, requests
from guest.notebooks.mirror import Mirror
from guest.notebooks.notebook import Notebook, open_notebook
from guest.protocol import Message, Stream, StreamError
from guest.tasks import run_in_background

MAX_LINE = 32 * 1024 * 1024
MAX_UNANSWERED = 256
# The first updates after a request go at once. Later ones are gathered, to about 30 a second.
_PROMPT_UPDATES = 16
_GATHER_S = 0.03


class _Viewer:
    def __init__(self, stream: Stream, notebook: Notebook) -> None:
        self.stirred = asyncio.Event()
        self._stream = stream
        self._notebook = notebook
        self._replies: list[Message] = []
        self._room = asyncio.Semaphore(MAX_UNANSWERED)
        self._updates = 0

    async def tell(self) -> None:
        mirror = Mirror(self._notebook)
        with suppress(StreamError):
            while True:
                self.stirred.clear()
                confinement.current().require(self._notebook.file.path)  # It may have moved.
                replies, self._replies = self._replies, []
                if lines := b"".join(map(exact_json.line, [*mirror.news(), *replies])):
                    await self._stream.send_chunked(lines)
                    self._updates += 1
                for _ in replies:
                    self._room.release()
                if self._updates > _PROMPT_UPDATES:
                    await asyncio.sleep(_GATHER_S)
                await self.stirred.wait()

    async def listen(self) -> None:
        unfinished = bytearray()
        while (item := await self._stream.receive()) is not None:
            if not isinstance(item, bytes):  # Only the host can send a message.
                self._notebook.env = item["env"]
                continue
            *ends, rest = item.split(b"\n")
            for end in ends:
                line, unfinished = unfinished + end, bytearray()
                if line.strip():
                    await self._room.acquire()
                    self._take(_parse(line))
            unfinished += rest
            if len(unfinished) > MAX_LINE:
                raise StreamError("bad_message", f"A request is over {MAX_LINE >> 20} MiB.")

    def _take(self, request: Message) -> None:
        self._updates = 0
        try:
            result = requests.perform(self._notebook, request)
        except StreamError as error:
            result = _failure(error)
        if result is None or isinstance(result, dict):
            self._reply(request, result or {})
        else:
            run_in_background(self._reply_later(request, result))

    async def _reply_later(self, request: Message, result: Coroutine[Any, Any, Message]) -> None:
        try:
            self._reply(request, await result)
        except StreamError as error:
            self._reply(request, _failure(error))
        except (TypeError, KeyError):
            self._reply(request, _failure(StreamError("kernel_error", "Its answer was malformed.")))

    def _reply(self, request: Message, fields: Message) -> None:
        self._replies.append({"type": "reply", "id": request["id"], **fields})
        self.stirred.set()


def _parse(line: bytearray) -> Message:
    with suppress(ValueError, RecursionError):
        if isinstance(request := json.loads(line), dict) and type(request.get("id")) is int:
            return request
    raise StreamError("bad_message", "Each line must be a JSON object with a whole number as `id`.")


def _failure(error: StreamError) -> Message:
    return {"error": {"code": error.code, "detail": error.detail}}


async def show(stream: Stream, path: str, env: dict[str, str]) -> None:
    notebook = await open_notebook(path, env)
    viewer = _Viewer(stream, notebook)
    notebook.viewers.add(viewer.stirred)
    # Started now, it is ready by the time that the first cell is.
    may_run = not confinement.current().folder
    if may_run and notebook.kernel.state == "off" and len(notebook.viewers) == 1:
        notebook.kernel.start()
    notebook.tell_viewers()
    tasks = [asyncio.create_task(job) for job in (viewer.listen(), viewer.tell())]
    try:
        await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        if stream.closed and not tasks[0].done():
            await asyncio.wait(tasks[:1], timeout=1)  # The last requests may still be unread.
        for task in tasks:
            if task.done():
                task.result()
    finally:
        for task in tasks:
            task.cancel()
        notebook.viewers.remove(viewer.stirred)
        notebook.tell_viewers()
