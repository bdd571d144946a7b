"""The streams that sandboxes open: lookups of names, and connections to the outside."""

import asyncio
import logging
import socket
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any
from weakref import WeakValueDictionary

from django.db import DatabaseError

from forkyard.config import config
from guest.protocol import Message, Stream, StreamError, joining
from guest.tasks import run_in_background
from sandboxes import activity, secrets, waiting
from sandboxes.client import ports
from sandboxes.db import in_db
from sandboxes.errors import Problem
from sandboxes.models import Contact, Sandbox
from sandboxes.network import contacts, rules
from sandboxes.network.contacts import Key
from sandboxes.network.rules import Address
from workers.gateway import injection, resolver, terms
from workers.gateway.ledger import Ledger
from workers.gateway.terms import Terms

logger = logging.getLogger(__name__)

Outcome = Contact.Outcome
REVIEW_EVERY_S = 0.5
CONNECT_TIMEOUT_S = 20
# So that one sandbox's slow names cannot take every thread of the resolver.
_LOOKUPS_AT_ONCE = 8
_MAX_LOOKUPS = 256
# From its private network. They share a guest's link with its owner's own calls.
_MAX_INCOMING = 128


class _Stopped(Exception):
    def __init__(self, outcome: Outcome, reason: str) -> None:
        self.outcome = outcome
        self.reason = reason


@dataclass(eq=False)
class _Connection:
    key: Key
    stream: Stream
    terms: Terms
    address: Address | None
    task: asyncio.Task[Any]
    sent: int = 0
    received: int = 0

    def may_last(self, now: Terms) -> bool:
        before, self.terms = self.terms, now
        if now == before:
            return True
        host, port = self.key.host, self.key.port
        if self.address is None:
            return now.peers.get(host) == before.peers[host]
        used = before.secrets_for(host, port)
        kept = now.secrets_for(host, port)
        return all(each in kept for each in used) and not now.policy.judge(host, port, self.address)


class Egress:
    def __init__(self) -> None:
        self._ledger = Ledger()
        self._open: set[_Connection] = set()
        self._streams = Counter[tuple[str, str]]()
        self._lookup_turns = WeakValueDictionary[str, asyncio.Semaphore]()

    def accept(self, sandbox_id: str, stream: Stream, request: Message) -> None:
        """The request is the sandbox's word, and may be anything."""
        match request:
            case {"op": "lookup", "name": str(host), "type": int(number)}:
                is_lookup = True
            case {"op": "connect", "host": str(host), "port": int(number)}:
                is_lookup = False
            case _:
                host, number, is_lookup = "", 0, False
        if rules.is_name(host) and number in rules.ALL_PORTS:
            run_in_background(self._serve(sandbox_id, stream, host, number, is_lookup))
        else:
            stream.close(StreamError("no_such_name", "That is not a host and a port."))

    async def _serve(
        self, sandbox_id: str, stream: Stream, host: str, number: int, is_lookup: bool
    ) -> None:
        key = Key(sandbox_id, host, contacts.LOOKUP if is_lookup else number, Outcome.ALLOWED)
        try:
            if is_lookup:
                with self._counted(sandbox_id, "lookups", _MAX_LOOKUPS):
                    await self._look_up(key, stream, number)
            else:
                with self._counted(sandbox_id, "outgoing", config().max_connections):
                    await self._connect(key, stream)
        except _Stopped as stop:
            self._ledger.add(key._replace(outcome=stop.outcome, reason=stop.reason), count=1)
            code = "refused" if stop.outcome == Outcome.REFUSED else stop.reason
            stream.close(StreamError(code, stop.reason))
        except StreamError:
            pass
        except Exception:
            logger.exception("Could not serve sandbox %s", sandbox_id)
            stream.close(StreamError("gateway_error", "The gateway failed."))
        finally:
            stream.close()

    @contextmanager
    def _counted(self, sandbox_id: str, kind: str, most: int) -> Iterator[None]:
        if self._streams[sandbox_id, kind] >= most:
            raise _Stopped(Outcome.REFUSED, "too_many_connections")
        self._streams[sandbox_id, kind] += 1
        try:
            yield
        finally:
            self._streams[sandbox_id, kind] -= 1
            if not self._streams[sandbox_id, kind]:
                del self._streams[sandbox_id, kind]

    async def _look_up(self, key: Key, stream: Stream, kind: int) -> None:
        found = await in_db(terms.read, key.sandbox_id)
        if key.host in found.peers:
            return
        if kind == resolver.A:
            await self._permitted(key, found)
            return
        if refusal := found.policy.judge_name(key.host, None, by_name=True):
            raise _Stopped(Outcome.REFUSED, refusal)
        try:
            for record in await resolver.records(key.host, kind):
                await stream.send(record)
        except resolver.LookupFailed as failure:
            # Not worth recording: programs often try such a name on the off chance.
            stream.close(StreamError(failure.reason, failure.reason))

    async def _permitted(self, key: Key, found: Terms) -> list[Address]:
        host, port = key.host, key.port or None
        if not rules.as_address(host) and (refusal := found.policy.judge_name(host, port)):
            raise _Stopped(Outcome.REFUSED, refusal)
        turn = self._lookup_turns.setdefault(key.sandbox_id, asyncio.Semaphore(_LOOKUPS_AT_ONCE))
        try:
            async with turn:
                addresses = await resolver.addresses(host)
        except resolver.LookupFailed as failure:
            raise _Stopped(Outcome.FAILED, failure.reason) from None
        refusals = {address: found.policy.judge(host, port, address) for address in addresses}
        if all(refusals.values()):
            raise _Stopped(Outcome.REFUSED, str(refusals[addresses[0]]))
        return [address for address, refusal in refusals.items() if not refusal]

    async def _connect(self, key: Key, stream: Stream) -> None:
        found = await in_db(terms.read, key.sandbox_id)
        remote, address = None, None
        if not (peer := found.peers.get(key.host)):
            # Only an address that was judged is dialled, so a second lookup cannot change it.
            remote, address = await _dial(await self._permitted(key, found), key.port)
        task = asyncio.current_task()
        assert task is not None
        connection = _Connection(key, stream, found, address, task)
        self._open.add(connection)
        self._ledger.add(key, count=1)
        try:
            if peer:
                with self._counted(peer.id, "incoming", _MAX_INCOMING):
                    await _join_peer(stream, peer, key.port)
            elif remote and (bound := found.secrets_for(key.host, key.port)):
                await injection.relay(
                    stream, remote, key.host, secrets.values_by_placeholder(bound)
                )
            elif remote:
                await joining.join(stream, remote)
        except injection.Untrusted:
            raise _Stopped(Outcome.FAILED, "untrusted_certificate") from None
        finally:
            self._open.remove(connection)
            self._count_bytes(connection)

    async def review_forever(self) -> None:
        """Cut the connections that are no longer allowed, and write the contacts down."""
        while True:
            await asyncio.sleep(REVIEW_EVERY_S)
            connections = list(self._open)
            with suppress(DatabaseError):
                ids = {connection.key.sandbox_id for connection in connections}
                now = await in_db(_terms_of, ids) if ids else {}
                for connection in connections:
                    self._count_bytes(connection)
                    if not connection.may_last(now[connection.key.sandbox_id]):
                        connection.stream.close(StreamError("refused", "It is no longer allowed."))
                        connection.task.cancel()
            await self._ledger.write()

    def _count_bytes(self, connection: _Connection) -> None:
        # What the gateway receives is what the sandbox sent.
        sent, received = connection.stream.received_bytes, connection.stream.sent_bytes
        more = {"sent": sent - connection.sent, "received": received - connection.received}
        if any(more.values()):
            self._ledger.add(connection.key, **more)
            connection.sent, connection.received = sent, received


def _terms_of(sandbox_ids: set[str]) -> dict[str, Terms]:
    return {sandbox_id: terms.read(sandbox_id) for sandbox_id in sandbox_ids}


async def _dial(addresses: list[Address], port: int) -> tuple[socket.socket, Address]:
    try:
        async with asyncio.timeout(CONNECT_TIMEOUT_S):
            remote = await resolver.dial(addresses, port)
        remote.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        remote.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
    except OSError:
        raise _Stopped(Outcome.FAILED, "unreachable") from None
    # A server that has reset the connection already has no address any more.
    with suppress(OSError):
        return remote, rules.as_address(remote.getpeername()[0]) or addresses[0]
    return remote, addresses[0]


async def _join_peer(stream: Stream, peer: Sandbox, port: int) -> None:
    assert peer.owner is not None
    try:
        call = await ports.connect(await waiting.wake(peer.owner, peer), port)
    except Problem:
        raise _Stopped(Outcome.FAILED, "peer_asleep") from None
    with call:
        activity.note_call(peer.id, lambda: not stream.closed)
        stream.splice(call.stream)
        await stream.wait_closed()
