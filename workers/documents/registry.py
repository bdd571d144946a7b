"""The open documents, with a bound on what any one sandbox's can hold."""

import asyncio
import time
from functools import cache

from guest.protocol import StreamError
from guest.tasks import run_in_background
from workers.documents.document import Document
from workers.documents.guest_file import GuestFile

# So that a client that was offline finds the history that its edits belong to.
KEPT_S = 15 * 60
MAX_PER_SANDBOX = 300
MAX_PER_PERSON = 100
MAX_WEIGHT_PER_SANDBOX = 48 * 1024 * 1024

_by_sandbox: dict[str, dict[str, Document]] = {}


def find(sandbox_id: str, path: str) -> Document:
    """Made if need be."""
    _sweeper()
    if document := _by_sandbox.get(sandbox_id, {}).get(path):
        return document
    if not _make_room(sandbox_id):
        raise StreamError("too_many_documents", "Too many files are open. Close some.")
    document = Document(GuestFile(sandbox_id, path), lambda: _forget(sandbox_id, path))
    _by_sandbox.setdefault(sandbox_id, {})[path] = document
    return document


def require_turn(sandbox_id: str, name: str) -> None:
    """So that no one person can use up a sandbox's share."""
    documents = _by_sandbox.get(sandbox_id, {}).values()
    theirs = [each for each in documents for member in each.members if member.name == name]
    if len(theirs) >= MAX_PER_PERSON or _weight([*{*theirs}]) > MAX_WEIGHT_PER_SANDBOX // 2:
        raise StreamError("too_many_documents", "You have too many files open. Close some.")


def _forget(sandbox_id: str, path: str) -> None:
    del _by_sandbox[sandbox_id][path]
    if not _by_sandbox[sandbox_id]:
        del _by_sandbox[sandbox_id]


def _make_room(sandbox_id: str) -> bool:
    documents = list(_by_sandbox.get(sandbox_id, {}).values())
    while len(documents) >= MAX_PER_SANDBOX or _weight(documents) > MAX_WEIGHT_PER_SANDBOX:
        if not (dormant := [each for each in documents if each.is_dormant]):
            return False
        oldest = min(dormant, key=lambda each: each.left_at)
        documents.remove(oldest)
        _retire(oldest)
    return True


def _weight(documents: list[Document]) -> int:
    return sum(each.shared.weight for each in documents)


def _retire(document: Document) -> None:
    document.end(StreamError("document_ended", "Its history grew too long. Connect again."))


async def keep_within_bounds(sandbox_id: str) -> None:
    """History is dropped by starting afresh from the file."""
    documents = list(_by_sandbox.get(sandbox_id, {}).values())
    if _weight(documents) > 2 * MAX_WEIGHT_PER_SANDBOX:
        heaviest = max(documents, key=lambda each: each.shared.weight)
        await asyncio.shield(heaviest.save())
        _retire(heaviest)


@cache
def _sweeper() -> asyncio.Task[None]:
    async def sweep() -> None:
        while True:
            await asyncio.sleep(5)
            for sandbox_id, documents in list(_by_sandbox.items()):
                for document in list(documents.values()):
                    if document.is_dormant and time.monotonic() - document.left_at > KEPT_S:
                        _retire(document)
                run_in_background(keep_within_bounds(sandbox_id))

    return run_in_background(sweep())
