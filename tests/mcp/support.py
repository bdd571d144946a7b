"""The official client, as an agent's host would use it."""

import json
from contextlib import asynccontextmanager

import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from tests.support.server import PLAIN_HTTP


@asynccontextmanager
async def connect(server, key, sandbox=None, **options):
    headers = {"Authorization": f"Bearer {key}"}
    async with (
        httpx2.AsyncClient(headers=headers, timeout=120, **PLAIN_HTTP) as http,
        Client(streamable_http_client(f"{server.url}/mcp", http_client=http), **options) as client,
    ):
        yield Agent(client, sandbox)


class Agent:
    """Passes `sandbox` to every tool that takes one."""

    def __init__(self, client, sandbox):
        self.client, self.sandbox = client, sandbox

    async def result(self, tool, /, **arguments):
        if self.sandbox and tool not in ("create_sandbox", "list_sandboxes"):
            arguments.setdefault("sandbox", self.sandbox)
        return await self.client.call_tool(tool, arguments)

    async def content(self, tool, /, **arguments):
        result = await self.result(tool, **arguments)
        assert not result.is_error, result.content
        return result.content

    async def __call__(self, tool, /, **arguments):
        (block,) = await self.content(tool, **arguments)
        return block.text

    async def records(self, tool, /, **arguments):
        return [json.loads(line) for line in (await self(tool, **arguments)).splitlines()]

    async def error(self, tool, /, **arguments):
        result = await self.result(tool, **arguments)
        assert result.is_error, result.content
        return result.content[0].text
