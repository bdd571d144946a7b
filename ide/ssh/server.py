"""Accepts connections, finds out whose key they hold, and routes what they ask for."""

import asyncio
import gc
import logging
import signal
import socket
from collections import Counter
from typing import Any

import asyncssh

from ide.accounts import public_keys, ssh_keys
from ide.accounts.models import SshKey
from ide.ssh import forwarding, host_key
from ide.ssh.login import Login
from ide.ssh.pipe import WINDOW
from ide.ssh.session import Session
from sandboxes.db import in_db

# Long enough to compare the host key's fingerprint and type a passphrase.
LOGIN_TIMEOUT_S = 120
MAX_STRANGERS = 128
MAX_KEYS_TRIED = 32
_MAX_UNSENT = 4 * 1024 * 1024
_MAX_HELD_BACK = 2048

# Connections that have not yet proved a key, oldest first, with their addresses.
_strangers: dict["Connection", str] = {}


class Connection(asyncssh.SSHServerConnection):
    """Changes three things for which asyncssh has no option."""

    login: Login
    socket_transport: asyncio.Transport

    def connection_made(self, transport: Any) -> None:
        self.socket_transport = transport
        transport.set_write_buffer_limits(_MAX_UNSENT)
        self.writable = asyncio.Event()
        self.writable.set()
        super().connection_made(transport)

    def pause_writing(self) -> None:
        """asyncssh heeds only the window that a client claims, which may be 4 GiB."""
        self.writable.clear()
        self.socket_transport.pause_reading()

    def resume_writing(self) -> None:
        self.writable.set()
        self.socket_transport.resume_reading()

    def send_packet(self, *arguments: Any, **options: Any) -> None:
        """asyncssh holds back any amount while a key exchange is under way."""
        super().send_packet(*arguments, **options)
        if len(self._deferred_packets) > _MAX_HELD_BACK:
            self.abort()

    async def create_agent_listener(self) -> bool:
        """asyncssh's own would listen on the host."""
        return await forwarding.offer_agent(self.login, self._open_agent_channel)

    async def _open_agent_channel(self, pipe: Any) -> None:
        await self.create_agent_channel(WINDOW).open(lambda: pipe)


class Server(asyncssh.SSHServer):
    """One for each connection. No method may return True for a forward: that means the host."""

    _connection: Connection

    def __init__(self) -> None:
        self._key: SshKey | None = None
        self._keys_tried = 0
        self._login: Login | None = None

    def connection_made(self, conn: asyncssh.SSHServerConnection) -> None:
        assert isinstance(conn, Connection)
        self._connection = conn
        _strangers[conn] = conn.get_extra_info("peername", ("",))[0]
        if len(_strangers) > MAX_STRANGERS:
            # Refusing the newcomer would let one address lock everybody out.
            ((busiest, _),) = Counter(_strangers.values()).most_common(1)
            oldest = next(each for each, address in _strangers.items() if address == busiest)
            del _strangers[oldest]
            oldest.abort()

    def connection_lost(self, exc: Exception | None) -> None:
        _strangers.pop(self._connection, None)
        if self._login:
            self._login.connection_lost()

    def public_key_auth_supported(self) -> bool:
        return True

    async def validate_public_key(self, username: str, key: asyncssh.SSHKey) -> bool:
        """Whatever the sandbox. It is looked for once the key is proved, so as to say why not."""
        self._keys_tried += 1
        if self._keys_tried > MAX_KEYS_TRIED:
            raise asyncssh.PermissionDenied("Too many keys. Use -o IdentitiesOnly=yes -i FILE.")
        # asyncssh calls this again for the signed request, so the last key is the proved one.
        self._key = await in_db(ssh_keys.usable, public_keys.fingerprint(key.public_data))
        return self._key is not None

    def auth_completed(self) -> None:
        assert self._key is not None
        _strangers.pop(self._connection, None)
        connection = self._connection
        self._login = connection.login = Login(connection, connection.writable, self._key)

    def session_requested(self) -> Any:
        return Session(self._connection.login)

    def connection_requested(
        self, dest_host: str, dest_port: int, orig_host: str, orig_port: int
    ) -> Any:
        channel = self._connection.create_tcp_channel(window=WINDOW)
        return channel, forwarding.to_port(self._connection.login, dest_host, dest_port)

    def unix_connection_requested(self, dest_path: str) -> Any:
        channel = self._connection.create_unix_channel(window=WINDOW)
        return channel, forwarding.to_path(self._connection.login, dest_path)

    def server_requested(self, listen_host: str, listen_port: int) -> Any:
        return forwarding.from_port(self._connection.login, listen_host, listen_port)


async def _serve(listener: socket.socket) -> None:
    loop = asyncio.get_running_loop()
    options = asyncssh.SSHServerConnectionOptions(
        server_factory=Server,
        server_host_keys=[asyncssh.import_private_key(host_key.private())],
        server_version="Forkyard",
        config=None,
        gss_host=None,
        x509_trusted_certs=None,
        kex_algs="*25519*,ecdh-sha2-nistp*",
        mac_algs="hmac-sha2-*",
        compression_algs=None,
        login_timeout=LOGIN_TIMEOUT_S,
        keepalive_interval=30,
        keepalive_count_max=4,
        encoding=None,
        line_editor=False,
        window=WINDOW,
    )
    stop = asyncio.Event()
    loop.add_signal_handler(signal.SIGTERM, stop.set)
    server = await loop.create_server(lambda: Connection(loop, options), sock=listener)
    gc.freeze()  # Full collections would otherwise walk all of Django, and stall every session.
    await stop.wait()
    server.close()
    Login.end_all("The server is stopping.")
    await asyncio.sleep(0.1)


def run(listener: socket.socket) -> None:
    # At its more talkative levels it logs commands and variables.
    logging.getLogger("asyncssh").setLevel(logging.WARNING)
    asyncio.run(_serve(listener))
