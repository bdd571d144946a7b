"""`run` and `shell`."""

import os
import select
import shlex
import signal
import sys
import threading
from argparse import Namespace
from contextlib import suppress
from queue import SimpleQueue
from typing import Any, cast

from forkyard.client import Forkyard, ForkyardError, Process, Sandbox
from forkyard.client.processes import MAX_INPUT_BYTES, Signal
from forkyard.commands.output import print_json, write_all

TIMED_OUT = 124  # As timeout(1) has it.
_PASSED_ON = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_A_DAY_S = 86_400
# About a minute, so that a command outlasts a restart of the web process.
_PATIENT_RETRIES = 13


def run(client: Forkyard, options: Namespace) -> int:
    command = _command(options)
    sandbox = client.get(options.sandbox)
    if sandbox.info.state != "running":
        sandbox.start()  # Now, while Ctrl-C still ends the wait.
    signals = _catch_signals()
    has_input = not options.no_stdin and _may_read_input()
    process = sandbox.processes.start(
        command, stdin=has_input, timeout_s=options.timeout, lossless=True, **_launch(options)
    )
    failures: list[Exception] = []
    client._connection.retries = _PATIENT_RETRIES
    try:
        threading.Thread(target=_pass_signals, args=[process, signals], daemon=True).start()
        if has_input:
            threading.Thread(target=_pass_input, args=[process, failures], daemon=True).start()
        collected = _pass_output(process, collect=options.json)
        if failures:
            raise failures[0]
    finally:
        _tidy_up(sandbox, f"/processes/{process.id}")
    info = process.info
    if options.json:
        outcome = {name: info.raw[name] for name in ("exit_code", "timed_out", "out_of_memory")}
        print_json(outcome | collected)
    elif info.timed_out or info.out_of_memory:
        lack = "time" if info.timed_out else "memory"
        print(f"forkyard: The command ran out of {lack}.", file=sys.stderr)
    return TIMED_OUT if info.timed_out else info.exit_code or 0


def _command(options: Namespace) -> str:
    words, name = options.words, options.sandbox
    if words and words[0].startswith("-") and words[0] != "--":
        # Options after the sandbox's name. The command's first word now takes that name's place.
        options.parser.parse_args(words, options)
        words, options.sandbox = [options.sandbox, *options.words], name
    if not (words := words[1:] if words[:1] == ["--"] else words):
        options.parser.error("give a command, or use `forkyard shell`")
    return str(words[0]) if len(words) == 1 else shlex.join(words)


def _launch(options: Namespace) -> dict[str, Any]:
    return {"cwd": options.cwd, "user": options.user, "env": dict(options.env)}


def _tidy_up(sandbox: Sandbox, path: str) -> None:
    """A sandbox that somebody has stopped has nothing left to end, and must not be woken."""
    sandbox.client._connection.retries = 1
    with suppress(ForkyardError):
        sandbox.request("DELETE", path, headers={"Forkyard-Wake": "false"})


def _catch_signals() -> SimpleQueue[int]:
    # A handler can interrupt the HTTP client while it holds a lock, so a thread makes the call.
    caught = SimpleQueue[int]()
    for number in _PASSED_ON:
        if signal.getsignal(number) != signal.SIG_IGN:  # As under nohup.
            signal.signal(number, lambda number, _: caught.put(number))
    signal.signal(signal.SIGQUIT, lambda number, _: sys.exit(128 + number))
    return caught


def _pass_signals(process: Process, caught: SimpleQueue[int]) -> None:
    while True:
        name = signal.Signals(caught.get()).name.removeprefix("SIG")
        with suppress(ForkyardError, RuntimeError):  # It may have exited, and the client closed.
            process.signal(cast(Signal, name))


def _may_read_input() -> bool:
    """A job in the background would be stopped for reading the terminal."""
    with suppress(OSError):
        return os.tcgetpgrp(0) == os.getpgrp()
    return sys.stdin is not None


def _pass_input(process: Process, failures: list[Exception]) -> None:
    try:
        while data := _read_input():
            process.send(data, wait_s=_A_DAY_S)
        process.send(end=True)
    except (ForkyardError, OSError, RuntimeError) as error:
        if getattr(error, "code", "") not in ("input_closed", "process_exited"):
            # It must not take part of its input for the whole.
            failures.append(error)
            with suppress(ForkyardError, RuntimeError):
                process.signal("KILL")


def _read_input() -> bytes:
    """All that is ready, because a pipe gives 64 KiB at a time and each piece costs a request."""
    data, wait_s = b"", None
    while len(data) < MAX_INPUT_BYTES and select.select([0], [], [], wait_s)[0]:
        if not (more := os.read(0, MAX_INPUT_BYTES - len(data))):
            break
        data, wait_s = data + more, 0.002
        if os.isatty(0):  # Its Ctrl-D can be read only once.
            break
    return data


def _pass_output(process: Process, *, collect: bool) -> dict[str, str]:
    collected = {"stdout": bytearray(), "stderr": bytearray()}
    with process.follow() as outputs:
        for output in outputs:
            if output.type == "gap":
                raise ForkyardError("output_lost", "Some output was lost with the connection.")
            if collect:
                collected[output.type] += output.data
            else:
                write_all(1 if output.type == "stdout" else 2, output.data)
    return {name: data.decode(errors="replace") for name, data in collected.items()}


def shell(client: Forkyard, options: Namespace) -> int:
    from forkyard.commands import terminal

    if not os.isatty(0):
        raise ForkyardError("no_terminal", "`shell` needs a terminal. In a script, use `run`.")
    sandbox = client.get(options.sandbox)
    made = sandbox.request("POST", "/terminals", json=terminal.size() | _launch(options))
    has_exited = False
    try:
        exit_code, has_exited = terminal.attach(sandbox, made["id"])
    finally:
        # Closing it after an exit would also end the jobs that were left under nohup.
        if not has_exited:
            _tidy_up(sandbox, f"/terminals/{made['id']}")
    return exit_code
