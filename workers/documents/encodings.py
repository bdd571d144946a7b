"""A text file's bytes and its text, such that what is not edited is written back the same."""

import codecs
from contextlib import suppress
from dataclasses import dataclass, replace

import charset_normalizer

from guest.protocol import StreamError

_BOM = "\ufeff"
# UTF-32's little-endian mark starts with UTF-16's.
_UNICODE = ("utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be", "utf-8")
# Among hundreds of code pages, a few accented letters fit nearly all. These are the common ones.
_GUESSED = ["cp1252", "cp932", "euc_jp", "gb18030", "big5", "euc_kr", "cp1251"]
_SAMPLE = 64 * 1024


@dataclass(frozen=True)
class Format:
    encoding: str = "utf-8"
    bom: bool = False
    line_end: str = "\n"


def checked_encoding(name: str) -> str:
    """Its usual name."""
    with suppress(LookupError, ValueError):
        usual = codecs.lookup(name).name
        # That leaves out those with a mark of their own, and those that are not for text.
        if usual in _UNICODE or ("a\n\\".encode(usual) == b"a\n\\" and usual not in _NOT_CHARSETS):
            return usual
    detail = f"{name[:40]!r} is not an encoding. Try utf-8, utf-16-le, cp1252 or shift_jis."
    raise StreamError("unknown_encoding", detail)


_NOT_CHARSETS = ("idna", "raw-unicode-escape", "charmap")


def decode(content: bytes, known: Format | None = None) -> tuple[str, Format]:
    """`known` is what the file was before, and settles what the bytes leave open."""
    for encoding in _UNICODE:
        if content.startswith(_BOM.encode(encoding)):
            with suppress(StreamError):
                return decode_as(content, encoding, known)
    if b"\0" in content and not (known and known.encoding in _UNICODE[:-1]):
        raise StreamError("binary_file", "This file is not text.")
    is_open = known and (content.isascii() or b"\0" in content)
    if known and is_open and (b"\0" in content) == (known.encoding in _UNICODE[:-1]):
        with suppress(StreamError):
            return decode_as(content, known.encoding, known)
    for encoding in ("utf-8", *([known.encoding] if known else [])):
        with suppress(StreamError):
            return decode_as(content, encoding, known)
    with suppress(StreamError):
        return decode_as(content, _guess(content), known)
    return decode_as(content, "iso8859-1", known)  # Which has a character for every byte.


def _guess(content: bytes) -> str:
    best = charset_normalizer.from_bytes(content[:_SAMPLE], cp_isolation=_GUESSED).best()
    return codecs.lookup(best.encoding).name if best else "cp1252"


def decode_as(content: bytes, encoding: str, known: Format | None) -> tuple[str, Format]:
    try:
        text = content.decode(encoding)
        is_exact = text.encode(encoding) == content
    except UnicodeError:
        is_exact = False
    if not is_exact:
        raise StreamError("wrong_encoding", f"This file is not in {encoding}.")
    found = Format(encoding, text.startswith(_BOM), known.line_end if known else "\n")
    text = text.removeprefix(_BOM)
    if line_count := text.count("\n"):
        found = replace(found, line_end="\r\n" if text.count("\r\n") == line_count else "\n")
    return text.replace(found.line_end, "\n"), found


def encode(text: str, form: Format) -> bytes:
    bom = _BOM if form.bom and form.encoding in _UNICODE else ""
    try:
        return (bom + text.replace("\n", form.line_end)).encode(form.encoding)
    except UnicodeEncodeError as error:
        line = error.object.count("\n", 0, error.start) + 1
        detail = (
            f"Line {line} has {error.object[error.start]!r}, which {form.encoding} lacks. "
            "Remove it, or convert the file to UTF-8."
        )
        raise StreamError("unencodable", detail) from None
