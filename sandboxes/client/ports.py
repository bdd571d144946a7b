"""A sandbox's listening ports, and TCP connections to them."""

from pydantic import Field, TypeAdapter

from sandboxes.client.calls import Call, Reply, ask, open_call
from sandboxes.models import Sandbox


class PortHolder(Reply):
    pid: int = Field(ge=1, lt=2**31)
    command: str = Field(max_length=1000, description="Quoted for a shell.")
    cwd: str = Field(max_length=1000)


class OpenPort(Reply):
    port: int = Field(ge=1, le=65_535)
    address: str = Field(max_length=64, description="What it is bound to, such as `127.0.0.1`.")
    program: str | None = Field(max_length=200, description="The start of its command line.")
    process: PortHolder | None = Field(None, description="What listens, if that is known.")


class _OpenPorts(Reply):
    items: list[OpenPort] = Field(max_length=256)


_OPEN_PORTS = TypeAdapter(_OpenPorts)


async def list_open(sandbox: Sandbox) -> list[OpenPort]:
    return (await ask(sandbox, "port.list", _OPEN_PORTS)).items


async def connect(sandbox: Sandbox, port: int, *, wait: bool = True) -> Call:
    """Bytes may be sent at once. If the port is closed, the first read says so.

    With `wait`, a service that has just started gets time to open it.
    """
    return await open_call(sandbox, "port.connect", None, port=port, wait=wait)
