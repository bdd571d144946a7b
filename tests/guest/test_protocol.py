"""Framing, credit, and what a link does about a peer that breaks the rules."""

import asyncio
import socket
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from guest.protocol import CHUNK, WINDOW, Link, StreamError, frames
from guest.protocol.frames import FrameDecoder, ProtocolError, encode_frame

HELLO = encode_frame(frames.HELLO, 0, b'{"version": 1}')
seeded = settings(derandomize=True, deadline=None, max_examples=200, database=None)
any_frames = st.lists(st.tuples(st.integers(1, 9), st.integers(0, 2**32 - 1), st.binary()))


async def attach(sock, link):
    await asyncio.get_running_loop().create_unix_connection(lambda: link, sock=sock)
    return link


@pytest.fixture
async def pair():
    """Two links, each with a queue of the streams that the other opened."""

    async def end(sock, dialer):
        accepted = asyncio.Queue()
        link = Link(
            dialer=dialer, peer="x", accept=lambda *both: accepted.put_nowait(both), max_streams=4
        )
        return await attach(sock, link), accepted

    left, right = socket.socketpair()
    ends = await end(left, True), await end(right, False)
    yield ends
    for link, _ in ends:
        link.close()


@pytest.fixture
async def raw():
    """A link, and the bare socket at its other end."""
    ours, theirs = socket.socketpair()
    theirs.setblocking(False)
    link = await attach(ours, Link(dialer=True, peer="x", patience=0.5, max_backlog=WINDOW))
    yield link, theirs
    link.close()
    theirs.close()


@seeded
@given(any_frames, st.lists(st.integers(0, 400)))
def test_frames_survive_any_split(sent, cuts):
    wire = b"".join(encode_frame(*frame) for frame in sent)
    edges = [0, *sorted(cuts), len(wire) + 400]
    decoder = FrameDecoder()
    pieces = [wire[start:stop] for start, stop in pairwise(edges)]
    assert [frame for piece in pieces for frame in decoder.feed(piece)] == sent


@seeded
@given(st.binary())
def test_noise_is_refused_or_decoded_faithfully(noise):
    try:
        decoded = FrameDecoder().feed(noise)
    except ProtocolError:
        return
    assert noise.startswith(b"".join(encode_frame(*frame) for frame in decoded))


async def test_either_side_opens_streams(pair):
    for (link, _), (_, accepted) in (pair, reversed(pair)):
        ours = link.open({"op": "echo"})
        await ours.send(b"bytes")
        await ours.send({"a": 1})
        ours.end()
        theirs, request = await accepted.get()
        assert request == {"op": "echo"}
        assert [await theirs.receive() for _ in range(3)] == [b"bytes", {"a": 1}, None]
        await theirs.send(b"last words")
        theirs.close(StreamError("oops", "Why."))
        assert await ours.receive() == b"last words"
        with pytest.raises(StreamError, match="Why"):
            await ours.receive()


async def test_an_unread_stream_holds_up_only_itself(pair):
    (link, _), (_, accepted) = pair
    slow, quick = link.open({}), link.open({})
    (slow_end, _), (quick_end, _) = await accepted.get(), await accepted.get()
    data = bytes(range(256)) * (WINDOW // 16)
    sending = asyncio.create_task(slow.send_chunked(data))
    await asyncio.sleep(0)
    await quick.send(b"through")
    assert await quick_end.receive() == b"through"
    assert not sending.done()
    assert b"".join([await slow_end.receive() for _ in range(len(data) // CHUNK)]) == data
    await sending


async def test_streams_are_counted(pair):
    (link, _), _ = pair
    streams = [link.open({}) for _ in range(4)]
    with pytest.raises(StreamError, match="4 operations"):
        link.open({})
    streams[0].close()
    assert not link.open({}).closed


BROKEN = {
    "no hello": encode_frame(frames.PING, 0),
    "two hellos": HELLO * 2,
    "another version": encode_frame(frames.HELLO, 0, b'{"version": 2}'),
    "deeply nested hello": encode_frame(frames.HELLO, 0, b"[" * 100_000),
    "unknown kind": HELLO + encode_frame(77, 1),
    "huge length": HELLO + frames.HEADER.pack(frames.DATA, 1, 2**31),
    "data past the window": HELLO + encode_frame(frames.DATA, 1, bytes(CHUNK)) * 5,
    "endless empty frames": HELLO + encode_frame(frames.DATA, 1) * 5000,
    "unearned credit": HELLO + encode_frame(frames.CREDIT, 1, frames.AMOUNT.pack(1)),
    "short credit": HELLO + encode_frame(frames.CREDIT, 1, b"\1"),
    "data after the end": HELLO + encode_frame(frames.END, 1) + encode_frame(frames.DATA, 1),
    "our stream id": HELLO + encode_frame(frames.OPEN, 3, b"{}"),
    "malformed error": HELLO + encode_frame(frames.CLOSE, 1, b'{"code": 5}'),
}


@pytest.mark.parametrize("fault", BROKEN)
async def test_a_peer_that_breaks_the_rules_is_dropped(raw, fault):
    link, peer = raw
    stream = link.open({})
    await asyncio.get_running_loop().sock_sendall(peer, BROKEN[fault])
    await link.down.wait()
    assert link.error.code == "protocol_error"
    assert stream.closed


async def test_a_peer_that_asks_but_never_reads_is_dropped(raw):
    link, peer = raw
    requests = HELLO + encode_frame(frames.OPEN, 2, b"{}") * 200_000
    with pytest.raises(ConnectionError):
        await asyncio.get_running_loop().sock_sendall(peer, requests)
    assert link.error.code == "unresponsive"


async def test_a_silent_peer_fails_its_streams(raw):
    link, _ = raw
    with pytest.raises(StreamError, match="No answer"):
        await link.open({}).receive()
