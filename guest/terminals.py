"""Operations on terminals, which belong to the agent and outlive any link."""

import asyncio
import os
import termios
import time
from contextlib import ExitStack, suppress

from guest import processes, users
from guest.files.identity import as_user
from guest.paths import HOME
from guest.protocol import Message, Stream, StreamError
from guest.tasks import run_in_background
from guest.terminal import Terminal, Viewer
from guest.utf8 import whole_characters

MAX_TERMINALS = 64
# So that a quick command's output and exit code wait for a viewer that is still connecting.
KEPT_AFTER_EXIT_S = 60
MAX_KEPT = 16
LULL_S = 0.1

ENVIRONMENT = {"TERM": "xterm-256color", "COLORTERM": "truecolor"}
IUTF8 = 0o40000  # Backspace erases a whole character. The termios module has no name for it.

_terminals: dict[str, Terminal] = {}
_facts: dict[str, Message] = {}
_accounts: dict[str, users.User] = {}
_starting = asyncio.Lock()


async def create(
    stream: Stream,
    cols: int,
    rows: int,
    command: str | None,
    user: str,
    cwd: str | None,
    env: dict[str, str],
    service: str | None = None,
    run: str | None = None,
    own_env: dict[str, str] | None = None,
) -> Message:
    env = env | (own_env or {})
    account = users.look_up(user)
    if command is None:
        argv = [processes.first_shell(account.shell)]
    else:
        argv = processes.shell_command(command)
    async with _starting:
        if len(_ids(live=True)) >= MAX_TERMINALS:
            raise StreamError(
                "too_many_terminals", f"A sandbox has at most {MAX_TERMINALS} terminals. Close one."
            )
        with ExitStack() as undo:
            master, slave = os.openpty()
            undo.callback(os.close, master)
            undo.callback(os.close, slave)
            os.fchown(slave, account.uid, -1)
            modes = termios.tcgetattr(slave)
            modes[0] |= IUTF8
            termios.tcsetattr(slave, termios.TCSANOW, modes)
            termios.tcsetwinsize(master, (rows, cols))
            process = await processes.spawn(argv, account, cwd, ENVIRONMENT | env, (slave,) * 3)
            undo.pop_all()
        terminal_id = os.urandom(6).hex()
        _terminals[terminal_id] = Terminal(master, slave, process, cols, rows)
    shown_command = command and command[:1000]
    facts = {"user": user, "command": shown_command, "service": service, "run": run}
    facts["cwd"] = _if_short(os.path.join(HOME, cwd) if cwd else None)
    _facts[terminal_id] = {**facts, "created_at": time.time()}
    _accounts[terminal_id] = account
    process.exited.add_done_callback(lambda _: _forget_later(terminal_id))
    return _describe(terminal_id)


async def list_live(stream: Stream) -> Message:
    await _note_folders(_ids(live=True))
    return {"items": [_describe(terminal_id) for terminal_id in _ids(live=True)]}


async def attach(
    stream: Stream,
    terminal_id: str,
    size: list[int] | None,
    offset: int | None,
    sizes: bool = False,
) -> None:
    terminal = find(terminal_id)
    if size:
        terminal.resize(*size)
    viewer = Viewer(stream, sizes)
    showing = run_in_background(terminal.show(viewer, offset))
    try:
        while isinstance(data := await stream.receive(), bytes):
            await terminal.take_input(viewer, data)
    finally:
        showing.cancel()


async def take_input(stream: Stream, terminal_id: str, text: str) -> Message:
    terminal = find(terminal_id)
    if terminal.exit_code is not None:
        raise StreamError("process_exited", "The terminal's program has exited.")
    await terminal.take_input(None, text.encode())
    return {}


async def read(
    stream: Stream, terminal_id: str, offset: int | None, max_bytes: int, wait_s: float
) -> Message:
    """Wait for some output and then for a lull, so that one call gets a command's answer."""
    terminal = find(terminal_id)
    clock = asyncio.get_running_loop().time
    deadline, before = clock() + wait_s, None
    while True:
        start, output = now = terminal.output_from(offset, max_bytes)
        is_over = terminal.exit_code is not None or clock() >= deadline or stream.closed
        if is_over or (output and now == before):
            break
        before = now
        await asyncio.sleep(LULL_S)
    text = output[: whole_characters(output)] or output[: 4 * (terminal.exit_code is not None)]
    # A caller stops at the exit code, and would miss what did not fit in this answer.
    has_more = terminal.output_from(start + len(text), 1)[1]
    return {
        "text": text.decode(errors="replace"),
        "offset": start,
        "next_offset": start + len(text),
        "exit_code": None if has_more else terminal.exit_code,
    }


async def resize(stream: Stream, terminal_id: str, size: list[int]) -> Message:
    find(terminal_id).resize(*size)
    return {}


async def rename(stream: Stream, terminal_id: str, name: str | None) -> Message:
    find(terminal_id)
    _facts[terminal_id]["name"] = name
    return _describe(terminal_id)


async def close(stream: Stream, terminal_id: str) -> Message:
    terminal = find(terminal_id)
    _forget(terminal_id)
    # Once the program has exited, its session's number may come to be somebody else's.
    if terminal.exit_code is None:
        await terminal.close()
    return {}


def exists(terminal_id: str) -> bool:
    return terminal_id in _terminals


def find(terminal_id: str) -> Terminal:
    if terminal := _terminals.get(terminal_id):
        return terminal
    raise StreamError("terminal_not_found", "There is no such terminal. It may have exited.")


def _ids(*, live: bool) -> list[str]:
    return [key for key, terminal in _terminals.items() if (terminal.exit_code is None) == live]


def _describe(terminal_id: str) -> Message:
    terminal = _terminals[terminal_id]
    state = {"pid": terminal.process.pid, "cols": terminal.cols, "rows": terminal.rows}
    return {"id": terminal_id, **state, **_facts[terminal_id]}


async def _note_folders(terminal_ids: list[str]) -> None:
    for terminal_id in terminal_ids:
        with suppress(KeyError, OSError, StreamError):
            link = f"/proc/{_terminals[terminal_id].process.pid}/cwd"
            # Without CAP_SYS_PTRACE, only a process's own user may read this.
            folder = await as_user(_accounts[terminal_id], os.readlink, link)
            _facts[terminal_id]["cwd"] = _if_short(folder)


def _if_short(folder: str | None) -> str | None:
    # Bounded, so that the list of all terminals fits in one message.
    return folder if folder and folder.isprintable() and len(os.fsencode(folder)) <= 500 else None


def _forget_later(terminal_id: str) -> None:
    asyncio.get_running_loop().call_later(KEPT_AFTER_EXIT_S, _forget, terminal_id)
    if len(exited := _ids(live=False)) > MAX_KEPT:
        _forget(next(other for other in exited if other != terminal_id))


def _forget(terminal_id: str) -> None:
    _terminals.pop(terminal_id, None)
    _facts.pop(terminal_id, None)
    _accounts.pop(terminal_id, None)
