"""Passing one request to a sandbox's port, and its answer back, as the bytes come."""

import asyncio
from contextlib import suppress
from http import HTTPStatus

import h11

from ide.previews import headers
from ide.previews.access import Admission
from ide.previews.visit import Visit
from ide.server.bodies import Receive, Send
from sandboxes.client.calls import Call
from sandboxes.errors import Problem

_MAX_HEAD_BYTES = 256 * 1024
# An answer in tiny chunks is slow to parse, and must not hold up everybody else.
_PIECES_IN_ONE_TURN = 32


class Exchange:
    def __init__(
        self, visit: Visit, admission: Admission, call: Call, receive: Receive, send: Send
    ) -> None:
        self.has_answered = False
        self._visit, self._admission, self._call = visit, admission, call
        self._receive, self._send = receive, send
        self._http = h11.Connection(h11.CLIENT, _MAX_HEAD_BYTES)
        if visit.method == "CONNECT":
            raise Problem("bad_request", "A preview is not a proxy, and takes no CONNECT.", 400)
        try:
            sent = headers.for_the_app(
                visit, admission.masked_host, keeps_host=admission.keeps_host
            )
            request = h11.Request(method=visit.method, target=visit.target, headers=sent)
        except h11.LocalProtocolError as error:
            raise Problem("bad_request", f"The request is not valid: {error}.", 400) from None
        self._head = self._http.send(request)

    async def pass_request(self) -> None:
        """Returns when the client has gone."""
        unsent = self._head
        while (event := await self._receive())["type"] != "http.disconnect":
            if event["type"] == "tunnel.data":
                unsent += event["body"]
            elif self._http.our_state is h11.SEND_BODY:
                if event["body"]:
                    unsent += self._http.send(h11.Data(event["body"]))
                if not event["more_body"]:
                    unsent += self._http.send(h11.EndOfMessage())
            if unsent:
                # An app may answer without reading it all, and that answer must still get through.
                with suppress(Problem):
                    await self._call.send(unsent)
            unsent = b""

    async def pass_answer(self) -> None:
        head = await self._next()
        while isinstance(head, h11.InformationalResponse) and head.status_code != 101:
            await asyncio.sleep(0)
            head = await self._next()
        if not isinstance(head, h11.Response | h11.InformationalResponse):
            raise self._bad_answer("gave no answer")
        answered = headers.for_the_browser(
            self._visit,
            head.headers.raw_items(),
            is_public=self._admission.is_public,
            framed_by=self._admission.framed_by,
        )
        self.has_answered = True
        if head.status_code == HTTPStatus.SWITCHING_PROTOCOLS:
            await self._tunnel(answered)
            return
        await self._send(
            {"type": "http.response.start", "status": head.status_code, "headers": answered}
        )
        # What has arrived goes out in one piece, and the head goes even if nothing has.
        arrived: list[bytes] = []
        while not isinstance(event := self._parse(), h11.EndOfMessage):
            if isinstance(event, h11.Data):
                arrived.append(event.data)
            elif event is not h11.NEED_DATA:
                raise self._bad_answer("broke off its answer")
            if event is h11.NEED_DATA or len(arrived) == _PIECES_IN_ONE_TURN:
                await self._send_body(b"".join(arrived), more=True)
                arrived.clear()
                if event is h11.NEED_DATA:
                    self._http.receive_data(await self._call.read())
                else:
                    await asyncio.sleep(0)
        await self._send_body(b"".join(arrived), more=False)

    async def _send_body(self, body: bytes, *, more: bool) -> None:
        await self._send({"type": "http.response.body", "body": body, "more_body": more})

    async def _tunnel(self, answered: headers.Headers) -> None:
        answered += [(b"Connection", b"Upgrade"), (b"Upgrade", b"websocket")]
        lines = [b"HTTP/1.1 101 Switching Protocols", *(b"%s: %s" % each for each in answered)]
        data = b"\r\n".join([*lines, b"", self._http.trailing_data[0]])
        while data:
            await self._send({"type": "tunnel.data", "body": data})
            data = await self._call.read()

    async def _next(self) -> object:
        while (event := self._parse()) is h11.NEED_DATA:
            if not (data := await self._call.read()):
                raise self._bad_answer("closed the connection without an answer")
            self._http.receive_data(data)
        return event

    def _parse(self) -> object:
        try:
            return self._http.next_event()
        except h11.RemoteProtocolError:
            raise self._bad_answer("answered with something other than plain HTTP") from None

    def _bad_answer(self, what: str) -> Problem:
        return Problem("bad_answer", f"The program on port {self._visit.port} {what}.", 502)
