"""Tools: making, finding and deleting sandboxes, and sharing their ports."""

import json
from typing import Annotated, Literal

from mcp.server.mcpserver.exceptions import ToolError
from pydantic import Field

from ide.mcp.clipping import MAX_CHARACTERS, clip, first_lines
from ide.mcp.rest import Api, Json, SandboxId

PAGE = 50


def describe(sandbox: Json, *also: str) -> str:
    """One line of JSON, with only what a model needs."""
    shown = {
        name: sandbox[name] for name in ("id", "name", "state", "template", "runtime", "url", *also)
    }
    for name in ("labels", "parent_id", "expires_at", "problem", "has_memory"):
        if sandbox[name]:
            shown[name] = sandbox[name]
    if sandbox["setup"]:
        shown["folder"] = sandbox["folder"]
    if sandbox["state"] == "starting":
        shown["note"] = "It is being set up. list_sandboxes shows when it is running."
    if len(json.dumps(shown.get("labels"), ensure_ascii=False)) > MAX_CHARACTERS // 20:
        shown["labels"] = f"{len(sandbox['labels'])} labels, too long to show"
    return json.dumps(shown, ensure_ascii=False)


async def create_sandbox(
    api: Api,
    template: Annotated[
        str,
        Field(
            description="`base` is Debian with Python, Node.js, GCC and Git. `data-science` has "
            "pandas and Matplotlib, and `desktop` a screen and a browser. A wrong name lists all."
        ),
    ] = "base",
    name: str | None = None,
    git_url: Annotated[str | None, Field(description="A repository to clone and set up.")] = None,
    git_ref: Annotated[str | None, Field(description="Its branch, tag or commit.")] = None,
    env: Annotated[dict[str, str] | None, Field(description="Given to every command.")] = None,
    labels: Annotated[dict[str, str] | None, Field(description="To find it by later.")] = None,
    memory_mb: int | None = None,
    egress: Annotated[
        Literal["public", "none"] | None, Field(description="`none` keeps it off the internet.")
    ] = None,
    lifetime_s: Annotated[
        int | None, Field(description="It is deleted after this long. Without this it is kept.")
    ] = None,
    runtime: Annotated[
        str | None,
        Field(
            description="`container`, `gvisor`, or a microVM, whose forks keep running processes: "
            "`firecracker` or `qemu`. Without this, the server's default."
        ),
    ] = None,
) -> str:
    """Create a Linux sandbox, and return its id. `url` opens it in an IDE, for a person."""
    if git_ref and not git_url:
        raise ToolError("git_ref needs a git_url.")
    made = await api.post(
        "/sandboxes",
        template=template,
        name=name,
        git=git_url and {"url": git_url, "ref": git_ref},
        env=env,
        labels=labels,
        memory_mb=memory_mb,
        network=egress and {"egress": egress},
        lifetime_s=lifetime_s,
        runtime=runtime,
    )
    return clip(describe(made))


async def list_sandboxes(
    api: Api,
    labels: Annotated[dict[str, str] | None, Field(description="Only those with these.")] = None,
    cursor: Annotated[str | None, Field(description="From the end of the page before.")] = None,
) -> str:
    """List your sandboxes, newest first. This wakes none of them."""
    query = {"label": [f"{k}={v}" for k, v in (labels or {}).items()], "cursor": cursor}
    page = await api.get("/sandboxes", limit=PAGE, **query)
    if (fit := len(first_lines(list(map(describe, page["items"]))))) < len(page["items"]):
        page = await api.get("/sandboxes", limit=max(fit, 1), **query)
    lines = list(map(describe, page["items"]))
    if page["next_cursor"]:
        lines.append(f"[There are more. Pass cursor={json.dumps(page['next_cursor'])}.]")
    return "\n".join(lines) or "[No sandboxes. create_sandbox makes one.]"


async def delete_sandbox(api: Api, sandbox: SandboxId) -> str:
    """Delete a sandbox with its files and checkpoints, for good. Its forks are not affected."""
    await api.call("DELETE", f"/sandboxes/{sandbox}")
    return f"Deleted {sandbox}."


async def preview(
    api: Api,
    sandbox: SandboxId,
    port: int,
    public: Annotated[
        bool, Field(description="Let in anybody who has the address. False makes it private again.")
    ] = False,
) -> str:
    """Get an address at which a person can open a web server that runs in the sandbox.

    Start the server with exec and `background`. To test it yourself, use exec with curl.
    """
    shared = await api.post(f"/sandboxes/{sandbox}/previews", port=port, public=public)
    if public:
        return f"{shared['url']}\nAnybody who has this address can open it."
    return (
        f"{shared['url']}\nThe sandbox's owner can open this in a browser. Others need "
        f"{shared['url']}?forkyard_token={shared['token']}"
    )
