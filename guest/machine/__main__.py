"""`python -m guest.machine CARRIER MEMORY_MB MAX_PROCESSES LAYERS [SHOWN]`, run by the kernel."""

import asyncio
import gc
import os
import socket
import sys
from contextlib import suppress

from guest import agent
from guest.machine import AGENT, CONTROL, VSOCK_PORT, booting, control, kernel
from guest.machine.wire import GuestEnd
from guest.protocol import Link, Message, Stream
from guest.tasks import run_in_background

# Outside the sandbox's root, so that none of its users can reach them.
_SOCKETS = {AGENT: "/agent.sock", CONTROL: "/control.sock"}
_REPORT_EVERY_S = 2
_RETRY_S = 0.01


def main(carrier: str, memory_mb: str, max_processes: str, layers: str, shown: str = "") -> None:
    booting.set_up_kernel()
    booting.mount_root(layers.split(","), shown.split(",") if shown else [])
    booting.limit(int(memory_mb), int(max_processes))
    listener = _listen(AGENT)
    # Both processes then share what has been imported.
    gc.freeze()
    if booting.fork_agent(int(memory_mb)):
        agent.run(listener.detach())
    listener.close()
    asyncio.run(_serve(carrier))


async def _serve(carrier: str) -> None:
    def accept(stream: Stream, request: Message) -> None:
        run_in_background(agent.serve(control.OPERATIONS, stream, request))

    await asyncio.get_running_loop().create_server(
        lambda: Link(dialer=False, peer="the host", accept=accept), sock=_listen(CONTROL)
    )
    wire = GuestEnd(_connect)
    run_in_background(_stay_attached(wire, carrier))
    run_in_background(_report_usage(wire))
    await asyncio.to_thread(os.wait)
    control.power_off()


def _listen(destination: int) -> socket.socket:
    listener = socket.socket(socket.AF_UNIX)
    listener.bind(_SOCKETS[destination])
    listener.listen()
    return listener


def _connect(destination: int) -> int:
    with socket.socket(socket.AF_UNIX, socket.SOCK_STREAM | socket.SOCK_NONBLOCK) as connection:
        connection.connect(_SOCKETS[destination])
        return connection.detach()


async def _stay_attached(wire: GuestEnd, carrier: str) -> None:
    while True:
        with suppress(OSError):
            has_ended = asyncio.Event()
            wire.attach(_open_vsock() if carrier == "vsock" else _open_serial(), has_ended.set)
            await has_ended.wait()
        await asyncio.sleep(_RETRY_S)


def _open_vsock() -> int:
    with socket.socket(socket.AF_VSOCK) as connection:
        connection.connect((socket.VMADDR_CID_HOST, VSOCK_PORT))
        return connection.detach()


def _open_serial() -> int:
    for port in os.listdir("/sys/class/virtio-ports"):
        return os.open(f"/dev/{port}", os.O_RDWR)
    raise FileNotFoundError


async def _report_usage(wire: GuestEnd) -> None:
    while True:
        wire.report(*control.usage())
        await asyncio.sleep(_REPORT_EVERY_S)


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except Exception as error:
        # The host quotes the console's last line.
        print(f"forkyard: {error}", flush=True)
    kernel.call("reboot", kernel.RESTART)
