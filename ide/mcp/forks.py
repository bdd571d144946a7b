"""Tools: checkpoints and forks."""

import json
import posixpath
from typing import Annotated, Literal

from pydantic import Field

from ide.mcp.clipping import MAX_CHARACTERS, clip, first_lines, plain
from ide.mcp.commands import DEFAULT_WAIT_S
from ide.mcp.rest import Api, Json, SandboxId
from ide.mcp.sandboxes import describe

# With more, too little of each would fit in an answer.
MAX_FORKS = 16

CheckpointId = Annotated[str, Field(description="A checkpoint's id.")]
Memory = Annotated[bool, Field(description="False leaves out a microVM's running processes.")]


async def checkpoint(
    api: Api, sandbox: SandboxId, name: str | None = None, memory: Memory = True
) -> str:
    """Save the whole disk as it is now, for restore or fork. Only a microVM saves processes too."""
    taken = await api.post(f"/sandboxes/{sandbox}/checkpoints", name=name, memory=memory)
    holds = " It holds the running processes too." if taken["has_memory"] else ""
    return f"Took checkpoint {taken['id']}.{holds}"


async def list_checkpoints(
    api: Api,
    sandbox: SandboxId,
    cursor: Annotated[str | None, Field(description="From the end of the page before.")] = None,
) -> str:
    """List a sandbox's checkpoints, newest first, with those that were taken automatically."""
    page = await api.get(f"/sandboxes/{sandbox}/checkpoints", limit=50, cursor=cursor)
    shown = ("id", "name", "kind", "has_memory", "created_at")
    lines = [json.dumps({k: each[k] for k in shown}, ensure_ascii=False) for each in page["items"]]
    if page["next_cursor"]:
        lines.append(f"[There are more. Pass cursor={json.dumps(page['next_cursor'])}.]")
    return "\n".join(lines) or "[No checkpoints.]"


async def restore(api: Api, sandbox: SandboxId, checkpoint: CheckpointId) -> str:
    """Put the whole disk back to a checkpoint. This ends every process and run_code's variables.

    If the checkpoint `has_memory`, the processes that it holds carry on in their place. The present
    is saved as a checkpoint first, so it can be undone.
    """
    now = await api.post(f"/sandboxes/{sandbox}/restore", checkpoint=checkpoint)
    processes = ", with its processes" if now["kept_processes"] or now["has_memory"] else ""
    problem = f" {now['problem']['detail']}" if now["problem"] else ""
    return (
        f"Restored {checkpoint}{processes}.{problem} To undo this, restore the newest "
        "`before_restore` checkpoint that list_checkpoints shows."
    )


async def fork(
    api: Api,
    sandbox: SandboxId,
    count: Annotated[int, Field(ge=1, le=MAX_FORKS)] = 1,
    name: str | None = None,
    checkpoint: Annotated[str | None, Field(description="Copy this, not the present.")] = None,
    memory: Memory = True,
    runtime: Annotated[
        str | None, Field(description="In place of the source's. It must isolate no less.")
    ] = None,
) -> str:
    """Make independent copies of a sandbox, with all of its files.

    A microVM's processes and run_code's variables carry on in each: see `kept_processes`.
    """
    route = f"/sandboxes/{sandbox}/fork"
    made = await api.post(
        route, count=count, name=name, checkpoint=checkpoint, memory=memory, runtime=runtime
    )
    return "\n".join(describe(each | {"labels": None}, "kept_processes") for each in made["items"])


async def try_many(
    api: Api,
    sandbox: SandboxId,
    commands: Annotated[
        list[str],
        Field(min_length=1, max_length=MAX_FORKS, description="Shell text, one for each fork."),
    ],
    keep: Annotated[
        Literal["none", "first_success", "successes", "all"],
        Field(description="Which forks stay. A success is exit code 0. The rest are deleted."),
    ] = "first_success",
    cwd: Annotated[str | None, Field(description="The default is /home/user.")] = None,
    timeout_s: Annotated[float, Field(description="Then a command is ended.")] = DEFAULT_WAIT_S,
    diffs: Annotated[bool, Field(description="Show how each file changed.")] = False,
    memory: Memory = True,
) -> str:
    """Run several commands side by side, each in a fork of its own, to compare approaches safely.

    Returns each one's output, exit code and changed files under `cwd`. The sandbox itself is not
    changed: to go on from an attempt, use the id of its fork.
    """
    room = MAX_CHARACTERS // len(commands)
    tried = await api.post(
        f"/sandboxes/{sandbox}/attempts",
        commands=commands,
        keep=keep,
        cwd=cwd,
        path=cwd,
        timeout_s=timeout_s,
        diffs=diffs,
        memory=memory,
        max_output_bytes=room,
    )
    return "\n\n".join(_attempt(each, commands[each["index"]], room) for each in tried["items"])


def _attempt(attempt: Json, command: str, room: int) -> str:
    kept, result = attempt["sandbox_id"], attempt["result"]
    fate = f"kept as sandbox {kept}" if kept else "deleted"
    rest = "Try fewer at once, or write to a file and keep the fork."
    lines = [f"## Attempt {attempt['index']}, {fate}: {command[:60]!r}"]
    if result:
        outputs = [plain(result[name]).rstrip("\n") for name in ("stdout", "stderr")]
        lines.append(clip("\n".join(filter(None, outputs)), room * 2 // 5, rest))
        causes = [name.replace("_", " ") for name in ("timed_out", "out_of_memory") if result[name]]
        ending = ", ".join([f"Exit code {result['exit_code']}", *causes])
        lines.append(f"[{ending}, after {attempt['duration_s']:.1f} s.]")
    if error := attempt["error"]:
        lines.append(f"[{error['detail'][:300]} ({error['code']})]")
    parents = {posixpath.dirname(change["path"]) for change in attempt["changes"]}
    changes = [change for change in attempt["changes"] if change["path"] not in parents]
    lines += (shown := first_lines([f"{c['change']} {c['path']}" for c in changes], room // 5))
    if len(shown) < len(changes) or attempt["changes_truncated"]:
        lines.append("[More files changed than are shown. Narrow `cwd`, or try fewer at once.]")
    elif result and not error and not changes:
        lines.append("[No file changed.]")
    diff = "".join(change["diff"] or "" for change in changes).rstrip("\n")
    lines.append(clip(diff, room * 3 // 10, "Keep the fork to read its files."))
    return "\n".join(filter(None, lines))
