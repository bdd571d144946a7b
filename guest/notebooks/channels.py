"""Jupyter's messages, to and from one kernel."""

import asyncio
import hmac
import itertools
import json
import os
import time
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from guest.notebooks import USER, exact_json
from guest.notebooks.zmtp import Socket
from guest.protocol import Message

_KINDS = {"shell": b"DEALER", "control": b"DEALER", "stdin": b"DEALER", "iopub": b"SUB"}
_DELIMITER = b"<IDS|MSG>"
_RETRY_S = 0.01
_ASK_AGAIN_S = 0.2
_LATE_REPLY_S = 3


class Received(NamedTuple):
    kind: str
    parent_id: str
    content: Message
    size: int
    """Of the content. 0 if that was too large to take."""
    header: Message


class Channels:
    def __init__(self, key: str, on_message: Callable[[Received], None]) -> None:
        self._key = key.encode()
        self._on_message = on_message
        self._session = os.urandom(16).hex()
        self._numbers = itertools.count()
        self._sockets: dict[str, Socket] = {}
        self._readers: list[asyncio.Task[None]] = []
        self._replies: dict[str, asyncio.Future[Message]] = {}
        self._subscribed = asyncio.Event()

    async def open(self, ports: dict[str, int]) -> Message:
        """Wait, with no limit, until the kernel answers. Returns what it says of itself."""
        for name, kind in _KINDS.items():
            while name not in self._sockets:
                try:
                    # The kernel finds the stdin socket by the shell's identity.
                    self._sockets[name] = await Socket.connect(
                        ports[name], kind, self._session.encode()
                    )
                except (OSError, EOFError):
                    await asyncio.sleep(_RETRY_S)
            self._readers.append(asyncio.create_task(self._read(name)))
        # What is published before a subscription has arrived is lost.
        while True:
            info = await self.ask("kernel_info_request", {})
            with suppress(TimeoutError):
                await asyncio.wait_for(self._subscribed.wait(), _ASK_AGAIN_S)
                return info

    def send(self, channel: str, kind: str, content: Message, parent: Message | None = None) -> str:
        header = {
            "msg_id": f"{self._session}_{next(self._numbers)}",
            "msg_type": kind,
            "session": self._session,
            "username": USER,
            "date": time.strftime("%Y-%m-%dT%H:%M:%S.000000Z", time.gmtime()),
            "version": "5.3",
        }
        parts = [json.dumps(part).encode() for part in (header, parent or {}, {}, content)]
        signature = hmac.new(self._key, b"".join(parts), "sha256").hexdigest().encode()
        if socket := self._sockets.get(channel):
            socket.send([_DELIMITER, signature, *parts])
        return header["msg_id"]

    async def ask(self, kind: str, content: Message) -> Message:
        """The reply, which is empty if the channels close first."""
        if not self._sockets:
            return {}
        message_id = self.send("shell", kind, content)
        reply: asyncio.Future[Message] = asyncio.get_running_loop().create_future()
        self._replies[message_id] = reply
        try:
            return await reply
        finally:
            del self._replies[message_id]

    def close(self) -> None:
        for reader in self._readers:
            reader.cancel()
        while self._sockets:
            self._sockets.popitem()[1].close()
        for reply in self._replies.values():
            _give_up(reply)

    async def _read(self, channel: str) -> None:
        with suppress(OSError, EOFError):
            for count in itertools.count(1):
                received = _parse(await self._sockets[channel].receive())
                if channel == "iopub":
                    self._subscribed.set()
                if count % 64 == 0:  # A flood is never waited for, so nothing else would run.
                    await asyncio.sleep(0)
                if not received:
                    continue
                if not (reply := self._replies.get(received.parent_id)):
                    self._on_message(received)
                elif channel == "shell" and not reply.done():
                    reply.set_result(received.content)
                elif received.content.get("execution_state") == "idle":
                    # A request that was interrupted may get no reply at all.
                    asyncio.get_running_loop().call_later(_LATE_REPLY_S, _give_up, reply)


def _give_up(reply: asyncio.Future[Message]) -> None:
    if not reply.done():
        reply.set_result({})


def _parse(parts: list[bytes]) -> Received | None:
    """The signature is not checked: it protects the kernel, whose socket we dialled."""
    try:
        start = parts.index(_DELIMITER) + 2
        header, parent, _, content = parts[start : start + 4]
        own = json.loads(header)
        parent_id = (json.loads(parent) or {}).get("msg_id", "")
        fields = exact_json.loads(content.decode(errors="replace") or "{}")
        return Received(str(own["msg_type"]), str(parent_id), dict(fields), len(content), own)
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        return None
