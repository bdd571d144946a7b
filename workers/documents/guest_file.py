"""One file in a sandbox, reached through the gateway. Nothing that the guest says is trusted."""

import asyncio
import posixpath
from collections.abc import Callable
from functools import cache
from typing import Any

from forkyard.config import config
from guest.protocol import Link, Message, Stream, StreamError
from guest.protocol.dialer import Dialer
from guest.protocol.link import TRUNK_BACKLOG, TRUNK_STREAMS
from sandboxes import tickets

MAX_BYTES = 2 * 1024 * 1024
USER = "user"
_PATIENCE_S = 60
_POLL_S = 1


@cache
def _gateway() -> Dialer:
    def new_link() -> Link:
        return Link(
            dialer=True, peer="the gateway", max_streams=TRUNK_STREAMS, max_backlog=TRUNK_BACKLOG
        )

    return Dialer(str(config().gateway_socket), new_link)


async def _open(sandbox_id: str, op: str, **fields: Any) -> Stream:
    try:
        link = await _gateway().link()
    except OSError:
        raise StreamError("link_lost", "The gateway is down.") from None
    return link.open({"op": op, "ticket": tickets.issue(config().secret_key, sandbox_id), **fields})


async def _text_field(stream: Stream, field: str) -> tuple[str, Message]:
    reply = await stream.receive()
    if not isinstance(reply, dict) or not isinstance(value := reply.get(field), str):
        raise _bad_reply()
    if len(value) > 4096 or not value.replace("\n", "").replace("\t", ""):
        raise _bad_reply()
    return value, reply


def _bad_reply() -> StreamError:
    return StreamError("protocol_error", "a message had the wrong form")


async def locate(sandbox_id: str, path: str, within: Message | None) -> str:
    """With links followed. This is where a viewer is kept to their folder."""
    async with asyncio.timeout(_PATIENCE_S):
        with await _open(sandbox_id, "file.locate", path=path, within=within) as stream:
            return (await _text_field(stream, "path"))[0]


class GuestFile:
    def __init__(self, sandbox_id: str, path: str) -> None:
        self.sandbox_id = sandbox_id
        self.path = path

    async def read(self, unless_etag: str | None) -> tuple[bytes, str] | None:
        """Its content and ETag, or None if it still has that one."""
        options = {"byte_range": None, "if_range": None, "max_bytes": MAX_BYTES}
        async with asyncio.timeout(_PATIENCE_S):
            with await self._open("file.read", unless_etags=[unless_etag], **options) as stream:
                etag, header = await _text_field(stream, "etag")
                if header.get("outcome") == "unchanged":
                    return None
                content = bytearray()
                while isinstance(data := await stream.receive(), bytes):
                    content += data
                    if len(content) > MAX_BYTES:
                        raise _bad_reply()
        if len(content) != header.get("size"):
            raise _bad_reply()
        return bytes(content), etag

    async def write(self, content: bytes, if_match: str | None) -> str:
        """Returns the new ETag."""
        options = {"if_match": if_match and [if_match], "must_be_new": False}
        async with asyncio.timeout(_PATIENCE_S):
            with await self._open("file.write", **options) as stream:
                await stream.send_chunked(content)
                stream.end()
                return (await _text_field(stream, "etag"))[0]

    async def has_become_a_link(self) -> bool:
        return await locate(self.sandbox_id, self.path, None) != self.path

    async def watch(self, on_change: Callable[[], None]) -> None:
        """Until the link is lost. A folder that cannot be watched is tried again and again."""
        folder, name = posixpath.split(self.path)
        with await _open(self.sandbox_id, "watch", user=USER) as stream:
            await stream.send({"type": "watch", "path": folder})
            while isinstance(notice := await stream.receive(), dict):
                if not isinstance(names := notice.get("names"), list) or name in names:
                    on_change()
                if notice.get("type") == "watch_failed":
                    await asyncio.sleep(_POLL_S)
                    await stream.send({"type": "watch", "path": folder})
        raise StreamError("link_lost", "The connection to the sandbox was lost.")

    async def _open(self, op: str, **fields: Any) -> Stream:
        return await _open(self.sandbox_id, op, path=self.path, user=USER, **fields)
