"""Starting the desktop, when it is asked for or when a program first connects to its display.

The agent holds the display's listening socket and lends it to the X server. So a program never
finds the display missing, and a desktop that nobody uses costs nothing.
"""

import asyncio
import os
import signal
import socket
from contextlib import ExitStack, suppress
from typing import Any

from guest import cgroup, pipes, processes, users
from guest.desktop import (
    DISPLAY,
    RUNTIME,
    USUAL_SIZE,
    VARIABLES,
    VNC_SOCKET,
    X_SOCKET,
    browser_settings,
    windows,
    x11,
)
from guest.protocol import StreamError
from guest.tasks import run_in_background

USER = "user"
PACKAGES = {
    processes.X_SERVER: "tigervnc-standalone-server",
    "/usr/bin/xfce4-session": "xfce4-session",
    "/usr/bin/xfwm4": "xfwm4",
    "/usr/bin/xfce4-panel": "xfce4-panel",
    "/usr/bin/xfdesktop": "xfdesktop4",
    "/usr/bin/dbus-launch": "dbus-x11",
}
# The socket comes as standard input, and goes on as systemd would pass it.
_SERVER = (
    f"LISTEN_PID=$$ LISTEN_FDS=1 exec {processes.X_SERVER} {DISPLAY} -displayfd 4 -noreset "
    f"-geometry {USUAL_SIZE[0]}x{USUAL_SIZE[1]} -depth 24 -dpi 96 -s 0 -nolisten tcp "
    f"-rfbport -1 -rfbunixpath {VNC_SOCKET} -SecurityTypes None -AlwaysShared -UseBlacklist=0 "
    "-SendPrimary=0 -MaxCutText 1048576 -Log '*:stderr:0' 3<&0 4>/dev/null </dev/null"
)
# By autolaunch, which is how programs from the IDE's terminals find the same bus.
_XFCE = (
    'eval "$(dbus-launch --autolaunch="$(dbus-uuidgen --get)" --sh-syntax)"; '
    "exec xfce4-session --disable-tcp"
)
_LOG = f"{RUNTIME}/server.log"
_STARTING_S = 60

_listener: socket.socket | None = None
_started: asyncio.Future[StreamError | None] | None = None


def missing_packages() -> list[str]:
    return [name for path, name in PACKAGES.items() if not os.access(path, os.X_OK)]


def is_running() -> bool:
    return _started is not None


def offer() -> dict[str, str]:
    """The variables that lead a new process to the display."""
    return {} if missing_packages() or not _listen() else VARIABLES


async def require() -> None:
    """Returns once the desktop is drawn."""
    if missing := missing_packages():
        raise StreamError(
            "no_desktop",
            "This sandbox has no desktop. Create one from the `desktop` template, or run "
            f"`sudo apt install --no-install-recommends {' '.join(missing)} chromium`.",
        )
    if not offer():
        raise StreamError("desktop_failed", f"Another X server has taken display {DISPLAY}.")
    if failure := await asyncio.shield(_start()):
        raise StreamError(failure.code, failure.detail)


async def run(command: str, env: dict[str, str], errors: int | None = None) -> processes.Process:
    """Start a shell command on the desktop, and leave it running."""
    user = users.look_up(USER)
    env = env | VARIABLES | {"XDG_RUNTIME_DIR": RUNTIME}
    if errors:
        os.fchown(errors, user.uid, user.gid)  # Or `> /dev/stderr` is refused.
    with open(os.devnull, "r+b") as nothing:  # noqa: ASYNC230
        stdio = (nothing.fileno(), nothing.fileno(), errors or nothing.fileno())
        return await processes.spawn(processes.shell_command(command), user, None, env, stdio)


def _listen() -> bool:
    global _listener
    if _listener is None:
        listener = socket.socket(socket.AF_UNIX)
        try:
            listener.bind(f"\0{X_SOCKET}")
        except OSError:
            listener.close()
            return False
        listener.listen(128)
        _listener = listener
        _await_a_program()
        browser_settings.install()
    return True


def _await_a_program() -> None:
    assert _listener is not None
    # Clients that prefer the path would find an earlier server's there.
    with suppress(OSError):
        os.unlink(X_SOCKET)
    asyncio.get_running_loop().add_reader(_listener, _start)


def _start() -> asyncio.Future[StreamError | None]:
    global _started
    if _started is None:
        assert _listener is not None
        loop = asyncio.get_running_loop()
        loop.remove_reader(_listener)
        _started = loop.create_future()
        run_in_background(_live(_listener, _started))
    return _started


async def _live(listener: socket.socket, started: asyncio.Future[StreamError | None]) -> None:
    """The desktop lasts until its X server or its session ends, as at a log-out."""
    global _started
    parts: list[processes.Process] = []
    failure = None
    try:
        await _bring_up(listener, parts)
        started.set_result(None)
        await asyncio.wait([part.exited for part in parts], return_when=asyncio.FIRST_COMPLETED)
    except OSError as error:
        failure = StreamError("desktop_failed", f"The desktop could not start: {error}.")
    except StreamError as error:
        failure = error
    finally:
        for part in parts:
            await part.end_session(signal.SIGTERM)
        # Programs that are still waiting would start it again, for ever.
        listener.setblocking(False)
        with suppress(OSError):
            while failure:
                listener.accept()[0].close()
        _started = None
        _await_a_program()
        if not started.done():
            started.set_result(failure)


async def _bring_up(listener: socket.socket, parts: list[processes.Process]) -> None:
    user, oom_kills = users.look_up(USER), cgroup.oom_kills()
    with suppress(OSError):  # A full disk is no reason to stay dark.
        os.makedirs(os.path.dirname(X_SOCKET), exist_ok=True)
        os.chmod(os.path.dirname(X_SOCKET), 0o1777)
    os.makedirs(RUNTIME, 0o700, exist_ok=True)
    os.chown(RUNTIME, user.uid, user.gid, follow_symlinks=False)
    with ExitStack() as undo:
        log = os.open(_LOG, os.O_WRONLY | os.O_CREAT | os.O_TRUNC | os.O_NOFOLLOW, 0o644)
        undo.callback(os.close, log)
        stdio = (listener.fileno(), log, log)
        parts.append(await processes.spawn(["/bin/sh", "-c", _SERVER], user, "/", {}, stdio))
    own = {"HOME": user.home, "ICEAUTHORITY": f"{RUNTIME}/ice"}
    parts.append(await run(_XFCE, processes.sandbox_env | own))

    drawing: asyncio.Future[Any] = asyncio.create_task(_until_drawn())
    endings = [part.exited for part in parts]
    await asyncio.wait(
        [drawing, *endings], timeout=_STARTING_S, return_when=asyncio.FIRST_COMPLETED
    )
    drawing.cancel()
    if cgroup.oom_kills() > oom_kills:
        reason = "the sandbox ran out of memory. Give it at least 1024 MB."
    elif endings[0].done():
        said = pipes.read_small_file(_LOG).replace("(EE)", "").split()
        reason = f"its X server said: {' '.join(said)[-400:] or 'nothing.'}"
    elif endings[1].done():
        reason = f"xfce4-session exited with {endings[1].result()}."
    else:
        return
    raise StreamError("desktop_failed", f"The desktop could not start: {reason}")


async def _until_drawn() -> None:
    while True:
        with suppress(StreamError):
            async with x11.connect() as x:
                while not await windows.is_furnished(x):  # noqa: ASYNC110
                    await asyncio.sleep(0.05)
                # They are mapped a moment before they are painted.
                for _ in range(60):
                    if await x.property(x.root, "_XROOTPMAP_ID"):
                        break
                    await asyncio.sleep(0.05)
                await asyncio.sleep(0.2)
                return
        await asyncio.sleep(0.1)
