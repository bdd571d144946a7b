"""Puts secrets' real values into the headers of HTTPS requests to the hosts they are bound to.

The gateway ends the sandbox's TLS, and makes its own verified connection to the server. Anything
that does not begin with a TLS handshake passes unchanged, placeholders and all.
"""

import asyncio
import base64
import binascii
import re
import socket
import ssl
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress

import h11

from guest.protocol import CHUNK, Stream, StreamError, joining
from guest.tasks import run_in_background
from sandboxes.secrets import PLACEHOLDER_PREFIX
from workers.gateway import authority

Secrets = Mapping[bytes, bytes]
Reader = asyncio.StreamReader
Writer = asyncio.StreamWriter

_PLACEHOLDER = re.compile(rf"{PLACEHOLDER_PREFIX}[0-9a-f]{{24}}".encode())
_MAX_FILLED_IN_BYTES = 64 * 1024
_TLS_HANDSHAKE = b"\x16"
_HANDSHAKE_TIMEOUT_S = 30


class Untrusted(Exception):
    """The server's certificate could not be verified."""


class _Refused(Exception):
    def __init__(self, status: int, reason: str) -> None:
        text = f"Forkyard's gateway did not pass this request on. {reason}\n".encode()
        head = f"HTTP/1.1 {status} Not passed on\r\nContent-Length: {len(text)}\r\n"
        self.answer = f"{head}Content-Type: text/plain\r\nConnection: close\r\n\r\n".encode() + text


async def relay(stream: Stream, remote: socket.socket, host: str, secrets: Secrets) -> None:
    """Closes `remote`."""
    with ExitStack() as ours:
        ours.enter_context(remote)
        if not await _starts_tls(stream, remote):
            ours.pop_all()
            await joining.join(stream, remote)
            return
        # asyncio speaks TLS only on a socket.
        near, far = socket.socketpair()
        far.setblocking(False)
        joined = run_in_background(joining.join(stream, far))
        try:
            with near:
                await _intercept(near, remote, host, secrets)
        except OSError as error:
            stream.close(StreamError("connection_reset", f"The connection broke: {error}."))
        finally:
            if not stream.closed:
                await asyncio.wait([joined])


async def _starts_tls(stream: Stream, remote: socket.socket) -> bool:
    """In some protocols the server speaks first. TLS is not one of them."""
    loop = asyncio.get_running_loop()
    first_bytes = asyncio.ensure_future(stream.peek())
    loop.add_reader(remote, first_bytes.cancel)
    try:
        await asyncio.wait([first_bytes])
    finally:
        loop.remove_reader(remote)
        first_bytes.cancel()
    return not first_bytes.cancelled() and first_bytes.result().startswith(_TLS_HANDSHAKE)


async def _intercept(
    near: socket.socket, remote: socket.socket, host: str, secrets: Secrets
) -> None:
    loop = asyncio.get_running_loop()
    requests = Reader()
    transport, protocol = await loop.connect_accepted_socket(
        lambda: asyncio.StreamReaderProtocol(requests),
        near.dup(),
        ssl=authority.posing_as(host),
        # The end of an answer may wait this long for a slow reader.
        ssl_shutdown_timeout=3600,
        ssl_handshake_timeout=_HANDSHAKE_TIMEOUT_S,
    )
    to_sandbox = Writer(transport, protocol, requests, loop)
    with ExitStack() as undo:
        undo.callback(to_sandbox.close)
        try:
            answers, to_server = await asyncio.open_connection(
                sock=remote.dup(),
                ssl=authority.verifying(),
                server_hostname=host,
                ssl_handshake_timeout=_HANDSHAKE_TIMEOUT_S,
            )
        except ssl.SSLCertVerificationError as error:
            # An answer that comes before its request is an error to most clients.
            await requests.read(CHUNK)
            reason = f"The certificate of {host} is not trusted: {error.verify_message}"
            to_sandbox.write(_Refused(502, reason).answer)
            raise Untrusted from None
        undo.callback(to_server.transport.abort)
        up = asyncio.create_task(_pass_requests(requests, to_server, host, secrets))
        down = asyncio.create_task(_copy(answers, to_sandbox))
        undo.callback(up.cancel)
        undo.callback(down.cancel)
        # Its failure may come when nobody is waiting for it any more.
        down.add_done_callback(lambda _: down.cancelled() or down.exception())
        await asyncio.wait([up, down], return_when=asyncio.FIRST_COMPLETED)
        if up.done() and (refusal := up.result()):
            to_sandbox.write(refusal.answer)
        elif down.done() or not requests.at_eof():
            # If the server has stopped listening, it may be saying why.
            await down


async def _copy(source: Reader, target: Writer) -> None:
    while data := await source.read(CHUNK):
        target.write(data)
        await target.drain()


async def _pass_requests(
    source: Reader, target: Writer, host: str, secrets: Secrets
) -> _Refused | None:
    """Answers are not parsed, so each request gets a parser of its own."""
    unread = b""
    try:
        while True:
            parser, writer = h11.Connection(h11.SERVER), h11.Connection(h11.CLIENT)
            if unread:
                parser.receive_data(unread)
            is_upgrade = False
            while not isinstance(event := parser.next_event(), h11.EndOfMessage):
                if event is h11.NEED_DATA:
                    parser.receive_data(await source.read(CHUNK))
                    continue
                if isinstance(event, h11.Request):
                    event = _filled_in(event, host, secrets)
                    is_upgrade = b"upgrade" in dict(event.headers)
                elif not isinstance(event, h11.Data):
                    return None
                target.write(writer.send(event))
                await target.drain()
                # Tiny chunks are slow to parse, and must not hold up everybody else.
                await asyncio.sleep(0)
            target.write(writer.send(event))
            unread = parser.trailing_data[0]
            if is_upgrade:
                target.write(unread)
                await _copy(source, target)
                return None
    except _Refused as refusal:
        return refusal
    except h11.ProtocolError:
        # Its message is left out, because it may quote a header that has been filled in.
        return _Refused(400, f"A secret is bound to {host}, so only HTTP/1.1 can be used with it.")
    except OSError:
        return None


def _filled_in(request: h11.Request, host: str, secrets: Secrets) -> h11.Request:
    named = dict(request.headers)
    # One server often hosts many sites, and another of them could be the sandbox's own.
    site = named.get(b"host", b"").decode("latin1").lower().partition(":")[0].rstrip(".")
    if site != host or not (request.target.startswith(b"/") or request.target == b"*"):
        raise _Refused(421, f"A secret is bound to {host}, and the request names another host.")
    if request.method == b"TRACE":
        raise _Refused(405, "TRACE would send a secret back.")
    # Were the server to disagree on where a body ends, the next request could become part of it.
    if b"content-length" in named and b"transfer-encoding" in named:
        raise _Refused(400, "It has both Content-Length and Transfer-Encoding.")
    room = _MAX_FILLED_IN_BYTES

    def value_for(placeholder: re.Match[bytes]) -> bytes:
        nonlocal room
        value = secrets.get(placeholder[0], placeholder[0])
        if (room := room - len(value)) < 0:
            raise _Refused(431, "Its headers would be too long with the secrets in them.")
        return value

    headers = [
        (name, _with_values(name.lower(), value, value_for))
        for name, value in request.headers.raw_items()
    ]
    return h11.Request(method=request.method, target=request.target, headers=headers)


def _with_values(name: bytes, value: bytes, value_for: Callable[[re.Match[bytes]], bytes]) -> bytes:
    if name == b"host":
        return value
    scheme, _, encoded = value.partition(b" ")
    if name == b"authorization" and scheme.lower() == b"basic":  # As git and pip send a token.
        with suppress(binascii.Error):
            decoded = base64.b64decode(encoded, validate=True)
            return b"Basic " + base64.b64encode(_PLACEHOLDER.sub(value_for, decoded))
    return _PLACEHOLDER.sub(value_for, value)
