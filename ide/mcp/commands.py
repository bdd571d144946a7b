"""Tools: commands. Each is a background process, so its output can be read again."""

import base64
from typing import Annotated

from mcp.server.mcpserver.exceptions import ToolError
from pydantic import Field

from ide.mcp.clipping import MAX_CHARACTERS, clip, ends, plain
from ide.mcp.rest import ID, Api, Json, Refused, Rest, SandboxId

# Many clients give up on a call after a minute.
DEFAULT_WAIT_S = 50
# Long enough to see a command fail as it starts.
BACKGROUND_WAIT_S = 1

ProcessId = Annotated[str, Field(pattern=ID, description="The id that exec gave.")]
Wait = Annotated[float, Field(ge=0, le=3600, description="The most to wait for it to exit.")]


async def exec_(
    api: Api,
    sandbox: SandboxId,
    command: Annotated[str, Field(description="Given to `bash -c`. Its input is closed.")],
    cwd: Annotated[str | None, Field(description="The default is /home/user.")] = None,
    env: dict[str, str] | None = None,
    background: Annotated[bool, Field(description="Do not wait. For servers.")] = False,
    wait_s: Wait = DEFAULT_WAIT_S,
) -> str:
    """Run a shell command, and return its output, with stderr mixed in, and its exit code.

    Each call has a new shell, so `cd` and `export` do not last. A command that outlasts `wait_s`
    keeps running: follow it with read_output, or end it with stop_process. Long output is cut in
    the middle, and read_output has the rest.
    """
    route = f"/sandboxes/{sandbox}/processes"
    started = await api.post(route, command=command, cwd=cwd, env=env, stdin=False)
    wait_s = min(wait_s, BACKGROUND_WAIT_S) if background else wait_s
    try:
        data, log = await _read(api, sandbox, started["id"], wait_s=wait_s)
    except Refused as refusal:  # Running it a second time may not be harmless.
        raise ToolError(f"It started as process {started['id']}, but: {refusal}") from None
    if len(text := _text(data)) > MAX_CHARACTERS:
        head, tail = ends(data, MAX_CHARACTERS)
        notice = (
            f"[{len(data) - len(head) - len(tail):,} bytes are cut here. To see them, call "
            f"read_output with process={started['id']} and offset={log['start'] + len(head)}.]"
        )
        text = f"{_text(head)}\n{notice}\n{_text(tail)}"
    return _report(text, log)


async def read_output(
    api: Api,
    sandbox: SandboxId,
    process: Annotated[ProcessId | None, Field(description="Leave it out to list them.")] = None,
    offset: Annotated[
        int, Field(description="The byte to start at. Negative counts back from the end.")
    ] = -MAX_CHARACTERS,
    wait_s: Wait = 0,
) -> str:
    """Read the output of a command that exec started, or wait for it. By default, its end."""
    if process is None:
        listed = (await api.get(f"/sandboxes/{sandbox}/processes"))["items"]
        lines = [f"{each['id']}\t{_state(each)}\t{each['command'][:80]!r}" for each in listed]
        return clip("\n".join(lines)) or "[No processes.]"
    data, log = await _read(
        api, sandbox, process, offset=offset, max_bytes=MAX_CHARACTERS, wait_s=wait_s
    )
    text = _text(data)
    if offset < 0 and (start := log["start"]) > (oldest := log["process"]["log_start"]):
        text = f"[This starts at offset {start}. Earlier output starts at offset={oldest}.]\n{text}"
    return _report(text, log)


async def stop_process(api: Api, sandbox: SandboxId, process: ProcessId) -> str:
    """End a running command, and all that it started. Returns the end of its output."""
    data, log = await _read(api, sandbox, process, offset=-2000)
    if log["process"]["state"] != "running":
        advice = "To end what it left running with `&`, use exec with kill."
        raise ToolError(f"It has already ended, with {_state(log['process'])}. {advice}")
    await api.call("DELETE", f"/sandboxes/{sandbox}/processes/{process}")
    return f"{_text(data)}\n[Process {process} has ended.]".lstrip("\n")


async def _read(api: Rest, sandbox: str, process: str, **query: float) -> tuple[bytes, Json]:
    """As bytes, because that is what offsets count."""
    route = f"/sandboxes/{sandbox}/processes/{process}/logs"
    log = await api.get(route, encoding="base64", **query)
    data = b"".join(base64.b64decode(piece["data"]) for piece in log["items"])
    return data, log | {"start": log["next_offset"] - len(data)}


def _text(data: bytes) -> str:
    return plain(data.decode(errors="replace")).removesuffix("\n")


def _state(process: Json) -> str:
    if process["state"] == "running":
        return "still running"
    cause = ", out of memory" if process["out_of_memory"] else ""
    return f"exit code {process['exit_code']}{cause}"


def _report(text: str, log: Json) -> str:
    process, lines = log["process"], [text] if text else []
    if skipped := log["skipped_bytes"]:
        advice = "Only the last MiB is. To keep more, send the output to a file."
        lines.insert(0, f"[{skipped:,} earlier bytes are no longer kept. {advice}]")
    status = f"{_state(process).capitalize()}."
    go_on = f"call read_output with process={process['id']} and offset={log['next_offset']}"
    if left := process["log_end"] - log["next_offset"]:
        status += f" For the next of {left:,} more bytes, {go_on}."
    elif process["state"] == "running":
        status += f" For more, {go_on}."
    if process["state"] == "running":
        status += " stop_process ends it."
    return "\n".join([*lines, f"[{status}]"])
