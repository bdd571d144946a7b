"""A person's view of the desktop: VNC bytes, with messages about control between them."""

import asyncio
from contextlib import closing, suppress

from guest import paths
from guest.desktop import VNC_SOCKET, control, screen, session, x11
from guest.protocol import CHUNK, Message, Stream, StreamError
from guest.tasks import race


async def status(stream: Stream) -> Message:
    size = None
    if session.is_running():
        with suppress(StreamError):
            async with x11.connect() as x:
                size = await x.size()
    return {
        "installed": not session.missing_packages(),
        "running": size is not None,
        "width": size and size[0],
        "height": size and size[1],
        "taken_over": control.holder is not None,
    }


async def view(stream: Stream, env: dict[str, str]) -> None:
    if paths.confinement.get(None) and not (session.is_running() or session.missing_packages()):
        raise StreamError("no_desktop", "The desktop is off, and a viewer cannot start it.")
    await session.require()
    ended = StreamError("desktop_failed", "The desktop has ended. Its next use starts it again.")
    try:
        reader, writer = await asyncio.open_unix_connection(VNC_SOCKET)
        with closing(writer):
            await race(_report(stream), _show(reader, stream), _obey(stream, writer))
    except OSError:
        raise ended from None
    finally:
        if control.holder is stream:
            control.hand_to(None)
    raise ended


async def _report(stream: Stream) -> None:
    told = None
    while True:
        changed = control.next_change()
        if (state := control.state(stream)) != told:
            await stream.send(told := state)
        await changed.wait()


async def _show(reader: asyncio.StreamReader, stream: Stream) -> None:
    while data := await reader.read(CHUNK):
        await stream.send(data)


async def _obey(stream: Stream, writer: asyncio.StreamWriter) -> None:
    while (item := await stream.receive()) is not None:
        match item:
            case bytes():
                writer.write(item)
                await writer.drain()
            case {"type": "take_over"}:
                control.hand_to(stream)
                async with x11.connect() as x:  # An agent may have left a button down.
                    for button in (1, 2, 3):
                        await x.fake(x11.BUTTON_RELEASE, button)
                    await x.sync()
            case {"type": "hand_back"} if control.holder is stream:
                control.hand_to(None)
            case {"type": "resize", "width": width, "height": height} if control.may_resize(stream):
                await screen.fit_to_viewer(width, height)
