"""Daphne, with every buffer bounded.

As shipped it reads a whole request before the application sees any of it, and queues without
limit in both directions. Here the application starts at the end of the headers, its body and
WebSocket messages are read only as fast as it takes them, and `send` waits for the client.
A request to a preview gets the scope type "preview", with its headers as they came. Its WebSocket
is not ended here: once the application sends "tunnel.data", bytes pass as they are, both ways.
This reaches into Daphne's and Twisted's classes, which is why Daphne's version is pinned.
"""

# Twisted's names are camel case, and Daphne has no type annotations.
# ruff: noqa: N802, N803
# mypy: allow-subclassing-any, allow-untyped-calls

import asyncio
import io
import logging
from collections.abc import Awaitable, Callable, Coroutine, Iterable
from functools import partial
from typing import Any

from daphne.server import Server, twisted_loop  # isort: skip (it installs the reactor, so first)
from daphne.http_protocol import WebRequest
from daphne.ws_protocol import WebSocketProtocol
from twisted.web.http import HTTPChannel

from ide.api.problems import problem_response
from ide.server.flow import INBOX_LIMIT, Event, Inbox, Valve, write_through
from sandboxes import previews
from sandboxes.errors import Problem

logger = logging.getLogger(__name__)

# Most clients read the answer only after sending everything, so the rest of a refused upload
# is read and dropped, for this long.
DISCARD_S = 30
# How long a client has to read what was sent before a close. Autobahn would reset it after 1 s.
CLOSING_S = 30
MAX_WEBSOCKET_MESSAGE = 256 * 1024


class Request(WebRequest):
    def __init__(self, channel: "Channel", *args: Any) -> None:
        super().__init__(channel, *args)
        self.inbox = Inbox(channel.transport)
        self.valve = channel.valve
        self.preview_headers: list[tuple[bytes, bytes]] | None = None
        self._is_tunnel = False
        self._started = False
        self._body_complete = False
        self._discarding: asyncio.TimerHandle | None = None

    def gotLength(self, length: int | None) -> None:
        self.content = io.BytesIO()
        if length != 0:
            self.requestHeaders.removeHeader(b"Upgrade")
            self._start(self.channel._command, self.channel._path, self.channel._version)

    def handleContentChunk(self, data: bytes) -> None:
        if not self._discarding:
            self.inbox.put_nowait({"type": "http.request", "body": data, "more_body": True})

    def requestReceived(self, command: bytes, path: bytes, version: bytes) -> None:
        self._body_complete = True
        if self._discarding:
            self._discarding.cancel()
            self.finish()
            return
        self.inbox.put_nowait({"type": "http.request", "body": b"", "more_body": False})
        if not self._started:
            self._start(command, path, version)

    def _start(self, command: bytes, path: bytes, version: bytes) -> None:
        self._started = True
        hosts = self.requestHeaders.getRawHeaders(b"Host", [])
        if len(hosts) == 1 and previews.at_host(hosts[0].decode("latin1")):
            raw = self.requestHeaders.getAllRawHeaders()
            self.preview_headers = [(name, value) for name, values in raw for value in values]
            self.requestHeaders.removeHeader(b"Upgrade")
        super().requestReceived(command, path, version)

    def handle_reply(self, message: Event) -> None:
        if message["type"] != "tunnel.data":
            super().handle_reply(message)
            self._send_head()
        elif not self._disconnected:
            self._is_tunnel, self.channel.tunnel = True, self.inbox
            self.channel.write(message["body"])

    def _send_head(self) -> None:
        """If no body has taken it along."""
        if getattr(self, "channel", None):  # Twisted deletes it at the end.
            self.channel.write(b"")

    def finish(self) -> None:
        self._send_head()
        self.inbox.clear()
        self.inbox.put_nowait({"type": "http.disconnect"})
        if self._body_complete:
            super().finish()
        else:
            self._discarding = asyncio.get_running_loop().call_later(DISCARD_S, self.abort)

    def connectionLost(self, reason: Any) -> None:
        if self._discarding:
            self._discarding.cancel()
        self.inbox.put_nowait({"type": "http.disconnect"})
        super().connectionLost(reason)

    def basic_error(self, status: int, status_text: bytes, body: str) -> None:
        """Daphne's own is a web page."""
        code = "bad_request" if status < 500 else "internal_error"
        response = problem_response(Problem(code, f"{body.rstrip('.')}.", status))
        headers = [(name.encode(), value.encode()) for name, value in response.items()]
        self.handle_reply({"type": "http.response.start", "status": status, "headers": headers})
        self.handle_reply({"type": "http.response.body", "body": response.content})

    def abort(self) -> None:
        self.transport.abortConnection()

    def application_ended(self) -> None:
        if self.finished or self._discarding or self._disconnected:
            return
        if self._is_tunnel:
            self.channel.loseConnection()
        elif self._response_started:
            self.abort()  # The only way left to tell the client that the answer is incomplete.
        else:
            self.handle_exception(None)


class Channel(HTTPChannel):
    tunnel: Inbox | None = None
    _head = b""

    def connectionMade(self) -> None:
        self.requestFactory = Request  # type: ignore[assignment]
        self.valve = Valve()
        super().connectionMade()

    def pauseProducing(self) -> None:
        self.valve.pauseProducing()
        super().pauseProducing()

    def resumeProducing(self) -> None:
        self.valve.resumeProducing()
        super().resumeProducing()

    def stopProducing(self) -> None:
        self.valve.stopProducing()
        super().stopProducing()

    def rawDataReceived(self, data: bytes) -> None:
        if self.tunnel:
            self.tunnel.put_nowait({"type": "tunnel.data", "body": data})
            return
        super().rawDataReceived(data)
        # Twisted goes on buffering pipelined requests while the client is not reading.
        if sum(map(len, self._dataBuffer)) > INBOX_LIMIT:
            self._networkProducer.pauseProducing()  # type: ignore[misc]

    def writeHeaders(self, version: bytes, code: bytes, reason: bytes, headers: Any) -> None:
        """They wait for the body's first bytes, to leave in one packet with them."""
        lines = [b" ".join((version, code, reason))]
        for name, values in headers.getAllRawHeaders():
            lines += [b"%s: %s" % (name, value) for value in values]
        self._head = b"\r\n".join([*lines, b"", b""])

    def write(self, data: bytes) -> None:
        data, self._head = self._head + data, b""
        if data:
            write_through(self.transport, data)

    def writeSequence(self, iovec: Iterable[bytes]) -> None:
        self.write(b"".join(iovec))

    def lineLengthExceeded(self, line: bytes) -> None:
        self._receivedHeaderSize += len(line)
        self._respondToBadRequestAndDisconnect()

    def _respondToBadRequestAndDisconnect(self) -> None:
        """Twisted's own answer is empty."""
        problem = Problem("bad_request", "The request is not well-formed HTTP.", 400)
        if self._receivedHeaderSize > self.totalHeadersSize:
            detail = f"A request's address and headers may have {self.totalHeadersSize} bytes."
            problem = Problem("headers_too_large", detail, 400)
        response = problem_response(problem)
        response["Content-Length"], response["Connection"] = len(response.content), "close"
        self.write(b"HTTP/1.1 400 Bad Request\r\n" + response.serialize())
        self.loseConnection()


class WebSocket(WebSocketProtocol):
    def connectionMade(self) -> None:
        self.inbox = Inbox(self.transport)
        self.valve = Valve()
        self.server = self.factory.server_class
        self.transport.unregisterProducer()  # The HTTP channel, whose work is done.
        self.transport.registerProducer(self.valve, True)
        super().connectionMade()

    def dataReceived(self, data: bytes) -> None:
        if hasattr(self, "handshake_deferred"):
            self.transport.abortConnection()  # A client must wait to be accepted.
        else:
            self._dataReceived(data)  # Skips a debug message that is costly even when dropped.

    def sendData(self, data: bytes, sync: bool = False, chopsize: int | None = None) -> None:
        write_through(self.transport, data)

    def onMessageFrameData(self, payload: bytes) -> None:
        if payload:  # Empty fragments would pile up without counting towards the limit.
            super().onMessageFrameData(payload)

    def onMessage(self, payload: bytes, isBinary: bool) -> None:
        if self.state == self.STATE_OPEN:
            super().onMessage(payload, isBinary)

    def onPing(self, payload: bytes) -> None:
        if self.valve.open.is_set():
            super().onPing(payload)

    def onClose(self, wasClean: bool, code: int | None, reason: str | None) -> None:
        self.valve.stopProducing()
        self.server.protocol_disconnected(self)
        if hasattr(self, "application_queue"):
            super().onClose(wasClean, code, reason)

    def handle_reply(self, message: Event) -> None:
        if limit := message.get("max_message"):
            self.maxMessagePayloadSize = self.maxFramePayloadSize = limit
        if self.state in (self.STATE_CONNECTING, self.STATE_OPEN):
            super().handle_reply(message)

    def application_ended(self) -> None:
        self.inbox.clear()
        if self.state in (self.STATE_CONNECTING, self.STATE_OPEN):
            self.handle_exception(None)


class BoundedServer(Server):
    def __init__(self, application: Callable[..., Awaitable[None]], bind: str, port: int) -> None:
        interface = bind.strip("[]").replace(":", r"\:")
        super().__init__(
            application,
            endpoints=[f"tcp:port={port}:interface={interface}:backlog=1024"],
            websocket_timeout=-1,
            websocket_handshake_timeout=30,
            websocket_max_message_size=MAX_WEBSOCKET_MESSAGE,
            websocket_max_frame_size=MAX_WEBSOCKET_MESSAGE,
            ready_callable=self._use_bounded_protocols,
            server_name="forkyard",
        )

    def run_beside(self, work: Coroutine[Any, Any, None]) -> None:
        self._work = twisted_loop.create_task(work)
        self.run()

    def _use_bounded_protocols(self) -> None:
        self.http_factory.protocol = Channel
        self.ws_factory.protocol = WebSocket
        self.ws_factory.closeHandshakeTimeout = CLOSING_S

    def create_application(self, protocol: Request | WebSocket, scope: Event) -> Inbox | None:
        scope["asgi"] = {"version": "3.0"}
        if isinstance(protocol, Request) and protocol.preview_headers:
            scope |= {"type": "preview", "headers": protocol.preview_headers}
        elif isinstance(protocol, Request):
            # Daphne drops names with `_`, which Django could confuse. E2B's file metadata has them.
            scope["raw_headers"] = protocol.requestHeaders.getAllRawHeaders
        task = asyncio.create_task(self._run(protocol, scope))
        self.connections[protocol]["application_instance"] = task
        # Given no queue, Daphne leaves a request's body to us.
        return protocol.inbox if isinstance(protocol, WebSocket) else None

    async def _run(self, protocol: Request | WebSocket, scope: Event) -> None:
        try:
            await self.application(scope, protocol.inbox.get, partial(self._send, protocol))
        except Exception:
            logger.exception("Unexpected error while serving %s", scope["type"])
        protocol.application_ended()

    async def _send(self, protocol: Request | WebSocket, message: Event) -> None:
        if message["type"] != "websocket.close":
            await protocol.valve.open.wait()
        await self.handle_reply(protocol, message)

    def protocol_disconnected(self, protocol: Request | WebSocket) -> None:
        if protocol in self.connections:
            super().protocol_disconnected(protocol)

    def kill_all_applications(self) -> None:
        """Nothing is waited for: sandboxes treat a lost link like any other."""
