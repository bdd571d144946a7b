"""Vetting a client's Yjs update before native code sees it.

A text's update holds only strings and the marks of deleted ones. Other kinds of content nest, and
enough nesting overflows Rust's stack, which ends the process.
"""

from guest.protocol import StreamError

# Bounds the time that one update takes. Each is a run of typing, or a deleted range.
MAX_ITEMS = 50_000

_GC, _DELETED, _STRING, _SKIP = 0, 1, 4, 10
_KIND, _HAS_KEY, _HAS_RIGHT, _HAS_LEFT = 0x1F, 0x20, 0x40, 0x80


class _Reader:
    def __init__(self, update: bytes) -> None:
        self.update = update
        self.at = self.items = 0

    def byte(self) -> int:
        self.at += 1
        return self.update[self.at - 1]

    def number(self) -> int:
        value = 0
        for shift in range(0, 56, 7):
            value |= ((byte := self.byte()) & 0x7F) << shift
            if byte < 0x80:
                return value
        raise ValueError

    def numbers(self, count: int) -> None:
        for _ in range(count):
            self.number()

    def string(self) -> str:
        size = self.number()
        self.at += size
        return self.update[self.at - size : self.at].decode()

    def count(self) -> range:
        self.items += (count := self.number())
        if self.items > MAX_ITEMS:
            raise ValueError
        return range(count)


def count_items(update: bytes, name: str) -> int:
    """Raises unless it changes nothing but the text of that name."""
    reader = _Reader(update)
    try:
        for _ in reader.count():
            structs = reader.count()
            reader.numbers(2)
            for _ in structs:
                _read_struct(reader, name)
        for _ in reader.count():
            reader.number()
            reader.numbers(2 * len(reader.count()))
        if reader.at != len(update):
            raise ValueError
    except (ValueError, IndexError):
        detail = f"That is not a Yjs update of `{name}` with at most {MAX_ITEMS:,} items."
        raise StreamError("bad_message", detail) from None
    return reader.items


def _read_struct(reader: _Reader, name: str) -> None:
    info = reader.byte()
    if info in (_GC, _SKIP):
        reader.number()
        return
    neighbours = bool(info & _HAS_LEFT) + bool(info & _HAS_RIGHT)
    reader.numbers(2 * neighbours)
    if info & _HAS_KEY or not (neighbours or (reader.number() == 1 and reader.string() == name)):
        raise ValueError
    if info & _KIND == _STRING:
        reader.string()
    elif info & _KIND == _DELETED:
        reader.number()
    else:
        raise ValueError
