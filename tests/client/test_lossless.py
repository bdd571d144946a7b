"""What `forkyard run` needs of a process's log. Through the server, it would take over 10 s."""

import asyncio

from guest.background import log as logs
from guest.protocol import CHUNK


async def test_a_lossless_log_waits_for_its_reader_until_that_leaves(monkeypatch):
    monkeypatch.setattr(logs, "STALL_S", 0.01)
    log = logs.Log()
    log.is_lossless = True

    async def flood():
        while log.end < 2 * logs.KEPT_BYTES:
            await log.send(b"\x01" + b"x" * CHUNK)

    with log.reader(0):
        flooding = asyncio.create_task(flood())
        await asyncio.sleep(0.1)
        assert (log.start, flooding.done()) == (0, False)
    await flooding
    assert log.start > 0
