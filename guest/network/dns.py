"""The DNS stub. The gateway says whether a name may be used, and the answer is a stand-in."""

import socket
import struct
from contextlib import suppress

from guest import network
from guest.network import stand_ins
from guest.protocol import StreamError
from guest.tasks import run_in_background

_HEADER = struct.Struct("!6H")
_A, _AAAA, _INTERNET = 1, 28, 1
_OK, _FORMAT_ERROR, _SERVER_FAILURE, _NO_SUCH_NAME = range(4)
_IS_ANSWER, _OPCODE, _WANTS_RECURSION, _HAS_RECURSION = 0x8000, 0x7800, 0x100, 0x80
_QUESTION_NAME = 0xC000 | _HEADER.size
_TTL_S = 30
_MAX_UNANSWERED = 128

_unanswered = 0


def take_query(queries: socket.socket) -> None:
    global _unanswered
    with suppress(OSError):
        query, asker = queries.recvfrom(512)
        # A query that is dropped is asked again.
        if len(query) >= _HEADER.size and _unanswered < _MAX_UNANSWERED:
            _unanswered += 1
            run_in_background(_reply(queries, query, asker))


async def _reply(queries: socket.socket, query: bytes, asker: tuple[str, int]) -> None:
    global _unanswered
    try:
        number, flags, questions, *_ = _HEADER.unpack_from(query)
        if flags & _IS_ANSWER:
            return
        records: list[bytes] = []
        try:
            name, kind, question = _question(query, questions == 1 and not flags & _OPCODE)
        except (ValueError, IndexError, struct.error):
            code, question = _FORMAT_ERROR, b""
        else:
            code, records = await _look_up(name, kind)
        flags = _IS_ANSWER | flags & _WANTS_RECURSION | _HAS_RECURSION | code
        answer = _HEADER.pack(number, flags, bool(question), len(records), 0, 0) + question
        for record in records:
            answer += struct.pack("!3HIH", _QUESTION_NAME, kind, _INTERNET, _TTL_S, len(record))
            answer += record
        with suppress(OSError):
            queries.sendto(answer, asker)
    finally:
        _unanswered -= 1


def _question(query: bytes, is_plain: bool) -> tuple[str, int, bytes]:
    """The name, the type of record, and the question as it was sent."""
    labels, at = [], _HEADER.size
    while size := query[at]:
        is_plain &= size < 64
        labels.append(query[at + 1 : at + 1 + size].decode("ascii").lower())
        at += 1 + size
    kind, network_class = struct.unpack_from("!2H", query, at + 1)
    if not is_plain or network_class != _INTERNET:
        raise ValueError(query)
    return ".".join(labels), kind, query[_HEADER.size : at + 5]


async def _look_up(name: str, kind: int) -> tuple[int, list[bytes]]:
    if name == "localhost" or name.endswith(".localhost"):
        loopback = {_A: [bytes([127, 0, 0, 1])], _AAAA: [(1).to_bytes(16)]}
        return _OK, loopback.get(kind, [])
    if kind == _AAAA:  # The gateway uses IPv6 where a name needs it.
        return _OK, []
    if name.endswith(".arpa"):
        return _NO_SUCH_NAME, []
    try:
        with (await network.gateway()).open({"op": "lookup", "name": name, "type": kind}) as stream:
            records = []
            while isinstance(record := await stream.receive(), bytes):
                records.append(record)
    except StreamError as error:
        return _NO_SUCH_NAME if error.code in ("refused", "no_such_name") else _SERVER_FAILURE, []
    return _OK, [stand_ins.address_for(name)] if kind == _A else records
