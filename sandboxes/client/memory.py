"""A sandbox's memory, as seen from inside it."""

from pydantic import Field, TypeAdapter

from sandboxes.client.calls import Reply, ask
from sandboxes.client.files import Size
from sandboxes.models import Sandbox


class MemoryHolder(Reply):
    pid: int = Field(ge=1, lt=2**31)
    program: str = Field(max_length=200, description="The start of its command line.")
    bytes: Size


class Memory(Reply):
    oom_kills: Size = Field(description="Processes killed for want of memory since the start.")
    largest: list[MemoryHolder] = Field(max_length=5, description="The largest comes first.")


_MEMORY = TypeAdapter(Memory)


async def report(sandbox: Sandbox) -> Memory:
    return await ask(sandbox, "memory.report", _MEMORY)
