"""Connections into a sandbox, and listeners inside it whose connections come out."""

from typing import Any, TypeVar

from pydantic import Field, TypeAdapter

from sandboxes.client.calls import DEFAULT_USER, NOTHING, Call, Reply, open_call
from sandboxes.models import Sandbox

T = TypeVar("T")


class _Port(Reply):
    address: int = Field(ge=1, le=65_535)


class _Path(Reply):
    address: str = Field(pattern=r"^/[\w/-]{1,100}$")


class _Arrival(Reply):
    connection: int = Field(ge=0, lt=2**53)


_PORT, _PATH, _ARRIVAL = TypeAdapter(_Port), TypeAdapter(_Path), TypeAdapter(_Arrival)


class Listener:
    """It listens until its call is closed."""

    def __init__(self, sandbox: Sandbox, call: Call) -> None:
        self.call = call
        self._sandbox = sandbox

    async def accept(self) -> Call:
        number = (await self.call.reply(_ARRIVAL)).connection
        return (await _open(self._sandbox, "tunnel.claim", NOTHING, connection=number))[0]


async def connect(sandbox: Sandbox, to: int | str) -> Call:
    """To a port or a unix socket. Unlike `ports.connect`, it returns only once that answered."""
    return (await _open(sandbox, "tunnel.connect", NOTHING, to=to, user=DEFAULT_USER))[0]


async def listen_on_port(sandbox: Sandbox, port: int) -> tuple[Listener, int]:
    """On the sandbox's loopback. Port 0 picks a free one."""
    call, bound = await _open(sandbox, "tunnel.listen", _PORT, port=port, user=DEFAULT_USER)
    return Listener(sandbox, call), bound.address


async def listen_on_new_path(sandbox: Sandbox) -> tuple[Listener, str]:
    call, bound = await _open(sandbox, "tunnel.listen", _PATH, port=None, user=DEFAULT_USER)
    return Listener(sandbox, call), bound.address


async def _open(sandbox: Sandbox, op: str, shape: TypeAdapter[T], **fields: Any) -> tuple[Call, T]:
    call = await open_call(sandbox, op, None, **fields)
    try:
        return call, await call.reply(shape)
    except BaseException:
        call.stream.close()
        raise
