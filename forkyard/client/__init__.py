"""Forkyard's Python client. It needs httpx, and none of the server's packages."""

from forkyard.client.client import AsyncForkyard, Forkyard
from forkyard.client.errors import (
    CommandFailed,
    Conflict,
    ConnectionFailed,
    Forbidden,
    ForkyardError,
    Invalid,
    InvalidSignature,
    NotConfigured,
    NotFound,
    RateLimited,
    ServerError,
    TooLarge,
    Unauthorized,
)
from forkyard.client.modes import Async, Stream
from forkyard.client.processes import Process
from forkyard.client.sandbox import Sandbox
from forkyard.client.webhooks import verify_webhook

AsyncProcess = Process[Async]
AsyncSandbox = Sandbox[Async]

__all__ = [
    "AsyncForkyard",
    "AsyncProcess",
    "AsyncSandbox",
    "CommandFailed",
    "Conflict",
    "ConnectionFailed",
    "Forbidden",
    "Forkyard",
    "ForkyardError",
    "Invalid",
    "InvalidSignature",
    "NotConfigured",
    "NotFound",
    "Process",
    "RateLimited",
    "Sandbox",
    "ServerError",
    "Stream",
    "TooLarge",
    "Unauthorized",
    "verify_webhook",
]
