"""Connections to notebooks, which live in the sandbox."""

from sandboxes import environment
from sandboxes.client.calls import Call, open_call
from sandboxes.models import Sandbox


async def connect(sandbox: Sandbox, path: str) -> Call:
    """Its bytes are the lines of docs/notebook-protocol.md, both ways."""
    env = await environment.fetch(sandbox)
    return await open_call(sandbox, "notebook.open", None, path=path, env=env)


async def refresh_environment(sandbox: Sandbox, call: Call) -> None:
    """For the notebook's next kernel."""
    await call.send({"env": await environment.fetch(sandbox)})
