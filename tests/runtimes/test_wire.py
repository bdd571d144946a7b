"""Both ends of a microVM's wire, over carriers that are cut at seeded places."""

import asyncio
import random
import socket

from guest.machine import AGENT
from guest.machine.wire import GuestEnd, HostEnd


class Echo:
    """A guest whose every channel leads to a server that sends back what it gets."""

    def __init__(self):
        self.end, self.servers = GuestEnd(self.connect), []

    def connect(self, destination):
        ours, theirs = socket.socketpair()
        self.servers.append(asyncio.create_task(self.serve(ours)))
        return theirs.detach()

    async def serve(self, connection):
        reader, writer = await asyncio.open_connection(sock=connection)
        while data := await reader.read(2**16):
            writer.write(data)
        writer.close()


async def attached(end):
    ours, theirs = socket.socketpair()
    end.attach(theirs.detach())
    return await asyncio.open_connection(sock=ours)


async def opened(host):
    ours, theirs = socket.socketpair()
    host.open(theirs.detach(), AGENT)
    return await asyncio.open_connection(sock=ours)


async def carry(reader, writer, budget=2**40):
    while budget and (data := await reader.read(min(budget, 2**16))):
        writer.write(data)
        budget -= len(data)


async def test_channels_lose_and_repeat_nothing_when_the_carrier_breaks():
    chance, host, guest, cuts = random.Random(3), HostEnd(print), Echo(), []

    async def keep_cutting():
        while True:
            (from_host, to_host), (from_guest, to_guest) = (
                await attached(host),
                await attached(guest.end),
            )
            ways = [(from_host, to_guest), (from_guest, to_host)]
            tasks = [asyncio.create_task(carry(*way, chance.randrange(1, 400_000))) for way in ways]
            try:
                await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            finally:
                for task, (_, writer) in zip(tasks, ways, strict=True):
                    task.cancel()
                    writer.transport.abort()
            cuts.append(1)

    async def round_trip(content):
        reader, writer = await opened(host)
        writer.write(content)
        assert await reader.readexactly(len(content)) == content
        writer.close()

    cutter = asyncio.create_task(keep_cutting())
    async with asyncio.timeout(60):
        await asyncio.gather(*map(round_trip, [chance.randbytes(2_000_000) for _ in range(3)]))
        await asyncio.gather(*guest.servers)
    cutter.cancel()
    assert len(cuts) > 20


async def test_a_resumed_guest_drops_its_old_channels_wherever_its_port_was_cut():
    chance, guest = random.Random(4), Echo()
    from_guest, to_guest = await attached(guest.end)

    async with asyncio.timeout(60):
        for round_number in range(20):
            host = HostEnd(print)
            from_host, to_host = await attached(host)
            backwards = asyncio.create_task(carry(from_guest, to_host))
            forwards = asyncio.create_task(
                carry(from_host, to_guest, chance.randrange(17_000, 90_000))
            )
            reader, writer = await opened(host)
            writer.write(b"hello")
            assert await reader.readexactly(5) == b"hello"
            await asyncio.gather(*guest.servers[:round_number])

            writer.write(chance.randbytes(100_000))
            await forwards
            backwards.cancel()
            await asyncio.wait([backwards])
            for each in (writer, to_host):
                each.transport.abort()
    guest.servers[-1].cancel()
