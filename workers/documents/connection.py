"""One person's connection to a document. The web process has checked the form of its messages."""

import asyncio
import itertools
import logging
from contextlib import suppress
from dataclasses import asdict
from typing import cast

from guest.protocol import Message, Stream, StreamError
from guest.tasks import race
from workers.documents import encodings, guest_file, registry
from workers.documents.document import Document

logger = logging.getLogger(__name__)

MAX_UPDATE = 8 * 1024 * 1024
MAX_PEOPLE_LISTED = 50
# A reader that is further behind gets the whole document in place of the updates.
_MAX_BEHIND = 1024 * 1024
_LENGTH = 4

_ids = itertools.count(1)


class _Connection:
    def __init__(self, stream: Stream, document: Document, name: str, can_edit: bool) -> None:
        self.person: Message = {
            "id": next(_ids),
            "name": name,
            "can_edit": can_edit,
            "cursor": None,
        }
        self.name, self.can_edit = name, can_edit
        self._stream = stream
        self._document = document
        self._received = 0
        self._updates: list[bytes] | None = None
        self._behind = 0
        self._replies: asyncio.Queue[Message] = asyncio.Queue(16)
        self._stirred = asyncio.Event()

    def take_update(self, update: bytes) -> None:
        self._behind += len(update) + 64
        if self._updates is None or self._behind > _MAX_BEHIND:
            self._updates = None
        else:
            self._updates.append(update)
        self.stir()

    def stir(self) -> None:
        self._stirred.set()

    def end(self, error: StreamError) -> None:
        self._stream.close(error)

    async def tell(self) -> None:
        document, told = self._document, list[Message]()
        welcome = {"epoch": document.epoch, "you": self.person["id"], "path": document.file.path}
        await self._stream.send({"type": "welcome", "can_edit": self.can_edit, **welcome})
        while True:
            # All taken at one instant, so that the status speaks of exactly these updates.
            self._stirred.clear()
            updates = [document.shared.whole()] if self._updates is None else self._updates
            self._updates, self._behind = [], 0
            state = [self._status(), self._people()]
            replies = [self._replies.get_nowait() for _ in range(self._replies.qsize())]
            await self._stream.send_chunked(b"".join(len(u).to_bytes(_LENGTH) + u for u in updates))
            # With new text, an unchanged status is news: it says that this text is saved too.
            news = [each for each in state if each not in told or (updates and each is state[0])]
            for message in (*news, *replies):
                await self._stream.send(message)
            told = state
            await self._stirred.wait()

    async def listen(self) -> None:
        unfinished = bytearray()
        while (item := await self._stream.receive()) is not None:
            if isinstance(item, dict) and item["type"] == "cursor":
                if self.can_edit:
                    self.person = self.person | {"cursor": item["cursor"]}
                    self._document.stir_members()
            elif not self.can_edit:
                raise StreamError("not_permitted", "A viewer cannot change a file.")
            elif isinstance(item, dict):
                # A save that was cut short would be taken for somebody else's, and merged in again.
                outcome = await asyncio.shield(self._do(item))
                await self._replies.put({"type": "reply", "id": item["id"], **outcome})
                self.stir()
            else:
                unfinished += item
                while update := _next_update(unfinished):
                    self._received += 1
                    self._document.edit(self, update)
                    await registry.keep_within_bounds(self._document.file.sandbox_id)
                    await asyncio.sleep(0)  # Other people are typing too.

    async def _do(self, request: Message) -> Message:
        document = self._document
        try:
            if encoding := request.get("encoding"):
                request["encoding"] = encodings.checked_encoding(encoding)
            if request["type"] == "set_format":
                fields = ("encoding", "bom", "line_end")
                await document.set_format(**{it: request[it] for it in fields if it in request})
            elif request["type"] == "reopen":
                await document.reopen(request["encoding"])
            else:
                await document.save(bool(request.get("overwrite")))
        except StreamError as error:
            return {"error": _described(error)}
        return {"error": _described(document.problem)} if document.problem else {}

    def _status(self) -> Message:
        document = self._document
        return {
            "type": "status",
            "received": self._received,
            "saved": document.is_saved,
            "format": asdict(document.format),
            "problem": document.problem and _described(document.problem),
        }

    def _people(self) -> Message:
        members = cast(list[_Connection], self._document.members)
        editors_first = sorted(members, key=lambda each: not each.can_edit)
        return {"type": "people", "items": [it.person for it in editors_first[:MAX_PEOPLE_LISTED]]}


def _described(error: StreamError) -> Message:
    return {"code": error.code, "detail": error.detail}


def _next_update(unfinished: bytearray) -> bytes | None:
    if len(unfinished) < _LENGTH:
        return None
    end = _LENGTH + int.from_bytes(unfinished[:_LENGTH])
    if not _LENGTH < end <= _LENGTH + MAX_UPDATE:
        raise StreamError("bad_message", f"An update has from 1 to {MAX_UPDATE} bytes.")
    if len(unfinished) < end:
        return None
    update = bytes(unfinished[_LENGTH:end])
    del unfinished[:end]
    return update


async def serve(stream: Stream, request: Message) -> None:
    try:
        sandbox_id, within = request["sandbox_id"], request.get("within")
        path = await guest_file.locate(sandbox_id, request["path"], within)
        registry.require_turn(sandbox_id, request["name"])
        document = registry.find(sandbox_id, path)
        connection = _Connection(stream, document, request["name"], can_edit=within is None)
        await document.join(connection)
        try:
            await race(connection.listen(), _tell_quietly(connection))
        finally:
            document.leave(connection)
    except StreamError as error:
        stream.close(error)
    except TimeoutError:
        stream.close(StreamError("unresponsive", "The sandbox did not answer."))
    except Exception:
        logger.exception("A connection to a document failed")
        stream.close(StreamError("document_ended", "It failed. Connect again."))
    finally:
        stream.close()


async def _tell_quietly(connection: _Connection) -> None:
    """Once the stream is closed, `listen` still has the last keystrokes to take, and then ends."""
    with suppress(StreamError):
        await connection.tell()
    await asyncio.sleep(5)
