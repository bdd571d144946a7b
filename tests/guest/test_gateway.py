"""The real gateway and client, in front of scripted guests that misbehave."""

import asyncio
from contextlib import closing
from types import SimpleNamespace

import pytest

from guest.protocol import CHUNK, WINDOW, Link, StreamError, frames
from guest.tasks import run_in_background
from sandboxes import models, tickets
from sandboxes.client import calls, commands, files
from sandboxes.errors import Problem
from workers.gateway.relay import Gateway

KEY = "a secret key"
FILE = {"outcome": "whole", "etag": '"1"', "size": 3, "start": 0, "stop": 3}
START = {"type": "start", "pid": 2}


class Host:
    def __init__(self, folder):
        self.folder = folder
        self.servers = []
        self.links = []

    def socket_of(self, name):
        return self.folder / f"{name}.sock"

    async def guest(self, name, script=None, protocol=None):
        def link():
            def accept(stream, request):
                run_in_background(script(stream))

            self.links.append(Link(dialer=False, peer="the host", accept=accept))
            return self.links[-1]

        loop = asyncio.get_running_loop()
        self.servers.append(await loop.create_unix_server(protocol or link, self.socket_of(name)))
        gateway = models.Host(name="here", gateway_url=f"unix://{self.socket_of('gateway')}")
        return models.Sandbox(id=name, host=gateway)


def saying(*items):
    async def script(stream):
        with stream:
            for item in items:
                await stream.send(item)

    return script


@pytest.fixture
async def host(sockets_dir, monkeypatch):
    monkeypatch.setattr(calls, "config", lambda: SimpleNamespace(secret_key=KEY))
    host = Host(sockets_dir)
    gateway = Gateway(KEY, host.socket_of, patience_s=0.5)
    host.servers.append(await gateway.listen(host.socket_of("gateway")))
    yield host
    for thing in host.servers + host.links:
        thing.close()
    await asyncio.sleep(0.01)


async def download(sandbox):
    with closing(await files.read(sandbox, "f")) as body:
        return b"".join([data async for data in body])


async def code_of(call):
    with pytest.raises(Problem) as raised:
        await call
    return raised.value.status, raised.value.code


@pytest.mark.parametrize(
    "ticket",
    [
        None,
        "é",
        tickets.issue("another key", "one", 10**6),
        tickets.issue(KEY, "one", -1),
        tickets.issue(KEY, "two", 10**6).replace("two", "one"),
    ],
    ids=["missing", "junk", "wrong key", "expired", "another sandbox's"],
)
async def test_a_stream_needs_a_valid_ticket(host, ticket):
    await host.guest("one", saying(b"secret"))
    link = Link(dialer=True, peer="the gateway")
    await asyncio.get_running_loop().create_unix_connection(lambda: link, host.socket_of("gateway"))
    with pytest.raises(StreamError) as raised:
        await link.open({"op": "ping", "ticket": ticket}).receive()
    assert raised.value.code == "invalid_ticket"
    assert host.links == []
    assert await link.open({"ticket": tickets.issue(KEY, "one")}).receive() == b"secret"
    link.close()


async def test_credit_runs_from_end_to_end(host):
    sent = 0

    async def endless(stream):
        nonlocal sent
        with stream:
            while not stream.closed:
                await stream.send(bytes(CHUNK))
                sent += CHUNK

    sandbox = await host.guest("one", endless)
    with await calls.open_call(sandbox, "flood") as call:
        await asyncio.sleep(0.7)  # Longer than the gateway's patience: idle is not silent.
        assert sent == WINDOW
        for _ in range(100):
            assert await call.receive(calls.NOTHING) == bytes(CHUNK)
        assert sent <= 100 * CHUNK + WINDOW


async def test_calls_share_one_link_and_redial_a_lost_one(host):
    sandbox = await host.guest("one", saying(FILE, b"abc"))
    assert await asyncio.gather(*(download(sandbox) for _ in range(20))) == [b"abc"] * 20
    [link] = host.links
    link.close()
    await asyncio.sleep(0.05)
    assert await download(sandbox) == b"abc"


@pytest.mark.parametrize(
    "answer",
    [
        [],
        [b"bytes first"],
        [FILE | {"etag": '"1"\r\nSet-Cookie: a=b'}],
        [FILE | {"size": -1}],
        [FILE, b"ab"],
        [FILE, b"abcd"],
        [FILE, FILE],
    ],
)
async def test_a_bad_download_is_a_clear_error(host, answer):
    assert await code_of(download(await host.guest("one", saying(*answer)))) == (502, "agent_error")


@pytest.mark.parametrize("output", [[b"\x09x"], [b"\x01"], [b"\x01" + bytes(CHUNK)] * 65])
async def test_bad_or_endless_output_is_a_clear_error(host, output):
    sandbox = await host.guest("one", saying(START, *output))
    with pytest.raises(Problem, match="output"):
        await commands.run(sandbox, commands.Command("true"))


async def test_one_broken_guest_does_not_disturb_another(host):
    class Babbler(asyncio.Protocol):
        def connection_made(self, transport):
            transport.write(b"HTTP/1.1 200 OK\r\n\r\n")

    class BadJson(asyncio.Protocol):
        def connection_made(self, transport):
            self.transport = transport
            transport.write(frames.encode_frame(frames.HELLO, 0, b'{"version": 1}'))

        def data_received(self, data):
            if b"file.read" in data:
                self.transport.write(frames.encode_frame(frames.MESSAGE, 1, b"{"))

    release = asyncio.Event()

    async def patient(stream):
        await release.wait()
        await saying(FILE, b"abc")(stream)

    under_way = asyncio.create_task(download(await host.guest("good", patient)))
    for name, protocol, expected in [
        ("babbler", Babbler, (502, "agent_error")),
        ("json", BadJson, (502, "agent_error")),
        ("frozen", asyncio.Protocol, (503, "sandbox_unresponsive")),
    ]:
        assert await code_of(download(await host.guest(name, protocol=protocol))) == expected
    release.set()
    assert await under_way == b"abc"


async def test_an_agent_that_answers_only_pings_is_given_up_on(host):
    async def stuck(stream):
        await stream.receive()

    with await calls.open_call(await host.guest("one", stuck), "ping", 0.1) as call:
        assert await code_of(call.reply(calls.NOTHING)) == (503, "sandbox_unresponsive")


async def test_a_missing_agent_is_a_clear_error(host):
    sandbox = await host.guest("one", saying())
    host.socket_of("one").unlink()
    assert await code_of(download(sandbox)) == (503, "sandbox_unreachable")
