"""Checks each stream's ticket, and splices the stream onto the one link to that guest."""

import asyncio
import logging
import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

from guest.protocol import Link, Message, Stream, StreamError
from guest.protocol.dialer import Dialer
from guest.protocol.link import TRUNK_BACKLOG, TRUNK_STREAMS
from guest.tasks import run_in_background
from sandboxes import gateways, tickets
from workers.gateway import uploads

logger = logging.getLogger(__name__)

GUEST_PATIENCE_S = 15.0
WEB_PATIENCE_S = 120.0
LOOK_FOR_GUESTS_EVERY_S = 0.2
# A guest that was dropped is not dialled again for this long, unless somebody calls it.
SHUNNED_S = 3
# Long enough for the supervisor to bring that process back.
DOCUMENTS_RETRY_S = 5


class Gateway:
    def __init__(
        self,
        secret_key: str,
        guest_socket: Callable[[str], Path],
        patience_s: float = GUEST_PATIENCE_S,
        outbound: Callable[[str, Stream, Message], None] | None = None,
        documents_socket: Path | None = None,
    ) -> None:
        self._outbound = outbound
        self._documents = documents_socket and Dialer(
            str(documents_socket), _new_documents_link, DOCUMENTS_RETRY_S
        )
        self._secret_key = secret_key
        self._guest_socket = guest_socket
        self._patience_s = patience_s
        self._guests: dict[str, Dialer] = {}

    async def listen(self, socket_path: Path) -> asyncio.Server:
        loop = asyncio.get_running_loop()
        server = await loop.create_unix_server(self._new_web_link, socket_path)
        await asyncio.to_thread(socket_path.chmod, 0o600)
        return server

    async def listen_for_other_machines(self, url: str, bind: str | None) -> asyncio.Server:
        parts = urlsplit(url)
        context = gateways.tls(is_server=True) if parts.scheme == "tls" else None
        return await asyncio.get_running_loop().create_server(
            self._new_web_link, bind or parts.hostname, parts.port or 0, ssl=context
        )

    async def stay_linked(self, sockets: Path) -> None:
        """A guest cannot dial, so it needs a link waiting when a program of its connects out."""
        while True:
            try:
                names = os.listdir(sockets)
            except FileNotFoundError:
                logger.warning("This host has been shut down, so its gateway is ending.")
                return
            for name in names:
                sandbox_id = name.removesuffix(".sock")
                if sandbox_id not in self._guests:
                    try:
                        await self._dialer(sandbox_id).link()
                    except OSError:
                        self._forget(sandbox_id)
            await asyncio.sleep(LOOK_FOR_GUESTS_EVERY_S)

    def _new_web_link(self) -> Link:
        return Link(
            dialer=False,
            peer="the web app",
            accept=self._accept,
            # A web process whose machine has gone closes nothing.
            patience=WEB_PATIENCE_S,
            max_streams=TRUNK_STREAMS,
            max_backlog=TRUNK_BACKLOG,
        )

    def _accept(self, stream: Stream, request: Message) -> None:
        try:
            sandbox_id = tickets.redeem(self._secret_key, request.pop("ticket", None))
        except tickets.InvalidTicket as error:
            logger.warning("Refused a stream: %s", error)
            stream.close(StreamError("invalid_ticket", str(error)))
            return
        if request.get("op") == "upload.put":
            run_in_background(uploads.receive(sandbox_id, stream))
            return
        if request.get("op") == "document.open" and self._documents:
            request["sandbox_id"] = sandbox_id
            run_in_background(_splice_to_documents(self._documents, stream, request))
            return
        dialer = self._dialer(sandbox_id)
        if link := dialer.live_link:
            _splice(stream, link, request)
        else:
            run_in_background(self._dial_and_splice(sandbox_id, dialer, stream, request))

    def _dialer(self, sandbox_id: str) -> Dialer:
        if sandbox_id not in self._guests:
            self._guests[sandbox_id] = self._new_dialer(sandbox_id)
        return self._guests[sandbox_id]

    def _new_dialer(self, sandbox_id: str) -> Dialer:
        def make_link() -> Link:
            link = Link(
                dialer=True,
                peer="the sandbox's agent",
                accept=partial(self._outbound, sandbox_id) if self._outbound else None,
                patience=self._patience_s,
            )
            run_in_background(self._forget_when_down(sandbox_id, link))
            return link

        return Dialer(str(self._guest_socket(sandbox_id)), make_link)

    async def _dial_and_splice(
        self, sandbox_id: str, dialer: Dialer, stream: Stream, request: Message
    ) -> None:
        try:
            _splice(stream, await dialer.link(), request)
        except OSError as error:
            self._forget(sandbox_id)
            detail = f"The sandbox's agent cannot be reached: {error.strerror}."
            stream.close(StreamError("unreachable", detail))

    async def _forget_when_down(self, sandbox_id: str, link: Link) -> None:
        await link.down.wait()
        if link.error and link.error.code != "link_lost":
            logger.warning("Sandbox %s: %s", sandbox_id, link.error.detail)
            await asyncio.sleep(SHUNNED_S)
        self._forget(sandbox_id)

    def _forget(self, sandbox_id: str) -> None:
        if (dialer := self._guests.get(sandbox_id)) and dialer.idle:
            del self._guests[sandbox_id]


def _splice(stream: Stream, link: Link, request: Message) -> None:
    try:
        stream.splice(link.open(request))
    except StreamError as error:
        stream.close(error)


def _new_documents_link() -> Link:
    return Link(
        dialer=True,
        peer="the documents process",
        max_streams=TRUNK_STREAMS,
        max_backlog=TRUNK_BACKLOG,
    )


async def _splice_to_documents(documents: Dialer, stream: Stream, request: Message) -> None:
    try:
        _splice(stream, await documents.link(), request)
    except OSError:
        stream.close(StreamError("document_ended", "The host's documents process is down."))
