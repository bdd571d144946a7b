"""A terminal's recent output, and how to replay it into a fresh emulator.

No screen is emulated here, which would be far too slow for the live path. Output is scanned
only as it leaves the history, for the few sequences whose effect outlasts it.
"""

import re

ESC = b"\x1b"
CANCEL = b"\x18"  # Ends any sequence in progress, and otherwise does nothing.

# Sequences that make a terminal type an answer.
_QUERY = re.compile(
    rb"""\x1b(?: Z
        | \[ (?: [?>=]?[0-9;]{0,32}[cn] | \??[0-9;]{0,32}\$[pw] | >[0-9]?q | \?[0-9;]{0,32}[umS]
               | (?:1[13-689]|2[01])(?:;[0-9])?t | [01]?x )
        | \] (?:[45]|1[0-9]|52); (?:[0-9a-z]{0,8};)? \? [0-9;?]{0,128} (?:\x07|\x1b\\)?
        | P [$+]q [ -~]{0,128} (?:\x1b\\)?
    )""",
    re.VERBOSE,
)
_LONGEST_QUERY = 160

_SETTING = re.compile(
    rb"""\x1b(?: \[\? (?P<modes>[0-9;]{1,64}) (?P<state>[hl])
        | (?P<reset>c) | (?P<keypad>[=>]) | \((?P<charset>[0AB])
        | \[ (?: (?P<region>[0-9;]{0,12}r) | (?P<cursor>[0-9]?\ q) | (?P<insert>4[hl])
               | (?P<soft_reset>!p) )
    )""",
    re.VERBOSE,
)
_CURSOR_AND_KEYS = b"1 5 6 7 12 25 45 66 2004"
_MOUSE_AND_FOCUS = b"9 1000 1002 1003 1004 1005 1006 1007 1015 1016"
_SCREENS = b"47 1047 1049"
_TRACKED_MODES = frozenset(b" ".join((_CURSOR_AND_KEYS, _MOUSE_AND_FOCUS, _SCREENS)).split())
_STYLE = re.compile(rb"\x1b\[([0-9;:]{0,64})m")

_OPEN_SEQUENCE = re.compile(rb"\x1b(?:\[[0-?]*[ -/]*|\][^\x07\x18\x1a]*|[PX^_][^\x18\x1a]*|[ -/]*)")
_OPEN_CHARACTER = re.compile(
    rb"(?:[\xc2-\xdf]|[\xe0-\xef][\x80-\xbf]?|[\xf0-\xf4][\x80-\xbf]{0,2})\Z"
)
_LONGEST_KEPT_SEQUENCE = 1024


class History:
    """Keeps between `size` and twice `size` bytes. Positions count from the first byte ever."""

    def __init__(self, size: int = 256 * 1024) -> None:
        self.start = 0
        self.end = 0
        self._size = size
        self._data = bytearray()
        # The latest sequence for each setting, in the order in which they came.
        self._settings: dict[object, bytes] = {}
        self._styles: list[bytes] = []
        # The beginning of whatever sequence or character `start` falls inside.
        self._unfinished = b""

    def append(self, data: bytes) -> None:
        self._data += data
        self.end += len(data)
        if len(self._data) > 2 * self._size:
            excess = len(self._data) - self._size
            self._forget(self._unfinished + self._data[:excess])
            del self._data[:excess]
            self.start += excess

    def read(self, position: int, size: int) -> bytes:
        index = position - self.start
        return bytes(self._data[index : index + size])

    def read_muted(self, position: int, size: int) -> bytes:
        """Like `read`, with queries blanked out, even one that began before `position`."""
        lead = min(position - self.start, _LONGEST_QUERY)
        return _mute(self.read(position - lead, lead + size))[lead:]

    def replay(self) -> bytes:
        """What brings a freshly reset terminal up to `end`, without making it answer anything."""
        restore = b"".join([*self._settings.values(), *self._styles])
        return restore + _mute(self._unfinished + self._data)

    def _forget(self, output: bytes) -> None:
        last_escape = output.rfind(ESC)
        if last_escape >= 0:
            for setting in _SETTING.finditer(output):
                self._note(setting)
            for style in _STYLE.finditer(output, max(0, last_escape - 512)):
                is_reset = not style[1].strip(b"0")
                self._styles = [] if is_reset else [*self._styles[-7:], style[0]]
        if last_escape >= 0 and _OPEN_SEQUENCE.fullmatch(output, last_escape):
            self._unfinished = _shortened(output[last_escape:])
        else:
            character = _OPEN_CHARACTER.search(output[-3:])
            self._unfinished = character[0] if character else b""

    def _note(self, setting: re.Match[bytes]) -> None:
        if setting["reset"]:
            self._settings.clear()
            self._styles.clear()
        elif setting["modes"]:
            for mode in setting["modes"].split(b";"):
                if mode in _TRACKED_MODES:
                    self._set(mode, b"\x1b[?" + mode + setting["state"])
        else:
            self._set(setting.lastgroup, setting[0])

    def _set(self, key: object, sequence: bytes) -> None:
        self._settings.pop(key, None)
        self._settings[key] = sequence


def _mute(output: bytes) -> bytes:
    return _QUERY.sub(lambda query: CANCEL * len(query[0]), output)


def _shortened(sequence: bytes) -> bytes:
    """An image, say, is replaced by a sequence that ends in the same way and is ignored."""
    if len(sequence) <= _LONGEST_KEPT_SEQUENCE:
        return sequence
    return {b"]": b"\x1b]9999;", b"[": b"\x1b[<"}.get(sequence[1:2], b"\x1b^")
