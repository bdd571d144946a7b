"""Bytes as text, with what it takes to write the text back the same way."""

import re
from contextlib import suppress
from dataclasses import dataclass

import charset_normalizer

_BOM = "\ufeff"
# UTF-32's little-endian mark starts with UTF-16's.
_MARKED = ("utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be", "utf-8")
# What Excel saves Latin script in. A few names are too little for a detector to tell them apart.
_LATIN = ("cp1252", "cp1250", "mac_roman", "cp850")
_GUESSED = ["cp1252", "cp1251", "cp1253", "cp932", "gb18030", "big5", "cp949"]
_SAMPLE = 64 * 1024
_WORD = re.compile(r"[A-Za-z\x80-\U0010ffff]+")
_NO_BREAK = "\xa0\u2019\u2013\u2014\xb4"


@dataclass(frozen=True)
class Decoded:
    text: str
    encoding: str
    bom: bool = False

    def encode(self, text: str) -> bytes:
        return ((_BOM if self.bom else "") + text).encode(self.encoding)


def decode(content: bytes) -> Decoded | None:
    """None for what is not text."""
    for encoding in _MARKED:
        if content.startswith(_BOM.encode(encoding)):
            return _exactly(content, encoding)
    if b"\0" in content:
        return _unmarked_utf16(content)
    return (
        _exactly(content, "utf-8")
        or _exactly(content, _guess(content[:_SAMPLE]))
        or _exactly(content, "cp1252")
        or _exactly(content, "latin-1")
    )


def _exactly(content: bytes, encoding: str) -> Decoded | None:
    with suppress(UnicodeError):
        text = content.decode(encoding)
        if "\0" not in text:
            return Decoded(text.removeprefix(_BOM), encoding, text.startswith(_BOM))
    return None


def _unmarked_utf16(content: bytes) -> Decoded | None:
    for encoding in ("utf-16-le", "utf-16-be"):
        if found := _exactly(content, encoding):
            start = found.text[:1000]
            plain = sum(" " <= letter <= "~" or letter in "\t\r\n" for letter in start)
            if plain > 0.7 * len(start) > 2:
                return found
    return None


def _guess(sample: bytes) -> str:
    for encoding in _LATIN:
        with suppress(UnicodeError):
            if all(map(_could_be_latin, _WORD.findall(sample.decode(encoding)))):
                return encoding
    best = charset_normalizer.from_bytes(sample, cp_isolation=_GUESSED).best()
    return best.encoding if best else "cp1252"


def _could_be_latin(word: str) -> bool:
    for part in re.split(f"[{_NO_BREAK}]", word):
        part = part.strip("\u201c\u201d\xab\xbb\xb0\xba\xaa\u20ac\xa3\u2022\u2026")
        odd = [letter for letter in part if not letter.isascii()]
        if not odd:
            continue
        is_cased = part.isupper() or not any(c.isupper() and not c.isascii() for c in part[1:])
        if not is_cased or not part.isalpha() or (len(odd) == len(part) > 1):
            return False
    return True
