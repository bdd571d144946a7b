"""Pressing keys, whether or not the layout has them.

A character that the layout lacks is put on a borrowed key. A program looks a key up when it gets
round to the event, not when the key was pressed. So a borrowed key keeps its character until the
program has said that it has caught up, and is never changed back.
"""

import asyncio
import struct
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager, suppress

from guest.desktop import keys, windows, x11
from guest.protocol import StreamError

_FIRST, _LAST = 8, 255
# Media keys, and none that Chromium knows by its number. The blank keys are left to TigerVNC,
# which borrows them for a person's typing.
_BORROWED = range(236, _LAST + 1)
_CAPS_LOCK_MASK = 2
_KEYS_AT_ONCE = 40
# Chromium's input method hears of a new layout on a second connection, which answers no ping.
_SETTLE_S = 0.03


class Keyboard:
    def __init__(self, x: x11.Connection, check: Callable[[], None]) -> None:
        """`check` raises if the typing must stop."""
        self._x = x
        self._check = check
        self._places: dict[int, tuple[int, bool]] = {}
        """By keysym: its keycode, and whether it needs Shift."""

    async def type(self, text: str) -> None:
        keysyms = [keys.of_character(each) for each in text.replace("\r\n", "\n")]
        await self._read_layout()
        async with self._without_caps_lock():
            for done, keysym in enumerate(keysyms):
                try:
                    if keysym not in self._places:
                        await self._borrow(keysyms[done:])
                    elif done and done % _KEYS_AT_ONCE == 0:
                        await windows.catch_up(self._x, blindly=False)
                    self._check()
                except StreamError as error:
                    typed = f"{done} of {len(keysyms)} characters were typed."
                    raise StreamError(error.code, f"{error.detail} {typed}") from None
                await self._tap(keysym)

    @asynccontextmanager
    async def holding(self, keysyms: Sequence[int]) -> AsyncIterator[None]:
        if keysyms:
            await self._read_layout()
        if any(keysym not in self._places for keysym in keysyms):
            await self._borrow(keysyms)
        keycodes = self._keycodes(keysyms)
        await self._move(x11.KEY_PRESS, keycodes)
        try:
            yield
        finally:
            with suppress(StreamError):
                await self._move(x11.KEY_RELEASE, keycodes[::-1])
                await self._x.sync()

    async def _tap(self, keysym: int) -> None:
        keycodes = self._keycodes([keysym])
        await self._move(x11.KEY_PRESS, keycodes)
        await self._move(x11.KEY_RELEASE, keycodes[::-1])

    async def _move(self, kind: int, keycodes: list[int]) -> None:
        for keycode in keycodes:
            await self._x.fake(kind, keycode)

    def _keycodes(self, keysyms: Sequence[int]) -> list[int]:
        found = []
        for keysym in keysyms:
            keycode, is_shifted = self._places[keysym]
            found += [self._places[keys.SHIFT][0], keycode] if is_shifted else [keycode]
        return list(dict.fromkeys(found))

    @asynccontextmanager
    async def _without_caps_lock(self) -> AsyncIterator[None]:
        is_on = (await self._x.pointer())[2] & _CAPS_LOCK_MASK and keys.CAPS_LOCK in self._places
        if is_on:
            await self._tap(keys.CAPS_LOCK)
        try:
            yield
        finally:
            if is_on:
                await self._tap(keys.CAPS_LOCK)
            await self._x.sync()

    async def _read_layout(self) -> None:
        # The layout is that of the keyboard last used, and a person's may have keys of its own.
        await self._x.fake(x11.KEY_RELEASE, _LAST)
        reply = await self._x.ask(101, 0, "BB", _FIRST, _LAST - _FIRST + 1)
        rows = list(struct.iter_unpack(f"<{reply[1]}I", reply[32:]))
        self._places = {}
        for level in (0, 1):
            for keycode, row in enumerate(rows, _FIRST):
                self._places.setdefault(row[level], (keycode, bool(level)))

    async def _borrow(self, upcoming: Sequence[int]) -> None:
        """Make room for as many of these as fit, starting with the first."""
        own = {keysym for keysym, (code, _) in self._places.items() if code not in _BORROWED}
        room = 2 * len(_BORROWED)
        wanted = [keysym for keysym in dict.fromkeys(upcoming) if keysym not in own][:room]
        wanted += wanted[:1] * (room - len(wanted))
        await windows.catch_up(self._x)
        self._x.tell(100, len(_BORROWED), f"BBxx{room}I", _BORROWED[0], 2, *wanted)
        await windows.catch_up(self._x, blindly=False)
        await asyncio.sleep(_SETTLE_S)
        await self._read_layout()
        if wanted[0] not in self._places:
            raise StreamError("desktop_failed", "Another program is changing the keyboard layout.")
