"""Gathers contacts in memory, so that a connection costs no write to the database."""

import logging
from collections import Counter

from django.db import DatabaseError
from django.utils import timezone

from sandboxes.db import in_db
from sandboxes.network import contacts
from sandboxes.network.contacts import Key, Tally

logger = logging.getLogger(__name__)

# Of each sandbox, between two writes. A port scan would otherwise keep the database busy.
_MAX_KEYS = 50


class Ledger:
    def __init__(self) -> None:
        self._tallies: dict[Key, Tally] = {}
        self._keys = Counter[str]()

    def add(self, key: Key, *, count: int = 0, sent: int = 0, received: int = 0) -> None:
        if key not in self._tallies:
            if self._keys[key.sandbox_id] >= _MAX_KEYS:
                return
            self._keys[key.sandbox_id] += 1
        tally = self._tallies.setdefault(key, Tally(timezone.now()))
        tally.count += count
        tally.sent_bytes += sent
        tally.received_bytes += received

    async def write(self) -> None:
        tallies, self._tallies = self._tallies, {}
        self._keys.clear()
        try:
            if tallies:
                await in_db(contacts.record, tallies)
        except DatabaseError:
            logger.exception("Could not record where sandboxes connected")
