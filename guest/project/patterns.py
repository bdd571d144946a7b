"""What to look for, and what to put in its place."""

import re
from collections.abc import Iterator

from guest.protocol import StreamError

MAX_EXPANSION = 8 * 1024 * 1024
_REFERENCE = re.compile(r"\$(?:([$&])|(\d\d?)|\{(\w+)\}|<(\w+)>)|\\([nt\\])")
_ESCAPES = {"n": "\n", "t": "\t", "\\": "\\"}
_JAVASCRIPT_GROUP = re.compile(r"(\\.)|\(\?<(?=\w)")


class Pattern:
    def __init__(
        self, query: str, regex: bool, case: bool, word: bool, replacement: str | None
    ) -> None:
        self._is_regex = regex
        self._replacement = replacement
        # As in editors, a match stays within a line unless the pattern names a line end.
        self._by_line = regex and "\n" not in query and r"\n" not in query
        # Looking for plain text first is many times faster than any expression.
        self._needle = "" if regex else query if case else query.lower() * query.isascii()
        self._ignores_case = not case
        source = re.escape(query)
        if regex:
            source = _JAVASCRIPT_GROUP.sub(lambda found: found[1] or "(?P<", query)
        flags = re.MULTILINE | (re.NOFLAG if case else re.IGNORECASE)
        try:
            self._expression = re.compile(source, flags)
            if word:
                edge = r"(?:(?<!\w)|(?!\w))"
                source = re.sub(r"^\(\?[a-z]+\)", "", source)
                self._expression = re.compile(f"{edge}(?:{source}){edge}", self._expression.flags)
        except (re.error, OverflowError, RecursionError) as error:
            detail = f"That is not a regular expression: {getattr(error, 'msg', error)}."
            raise StreamError("invalid_pattern", detail) from None

    def matches(self, text: str) -> Iterator[tuple[int, int, str | None]]:
        """The start, the end and the replacement of each."""
        if self._needle and self._needle not in (text.lower() if self._ignores_case else text):
            return
        offset, may_match = 0, self._expression.search
        for piece in text.removesuffix("\n").split("\n") if self._by_line else (text,):
            if may_match(piece):
                for found in self._expression.finditer(piece):
                    yield offset + found.start(), offset + found.end(), self._expand(found)
            offset += len(piece) + 1

    def _expand(self, found: re.Match[str]) -> str | None:
        if self._replacement is None or not self._is_regex:
            return self._replacement

        def value(reference: re.Match[str]) -> str:
            sign, digits, braced, angled, escape = reference.groups()
            if escape or sign:
                return _ESCAPES[escape] if escape else "$" if sign == "$" else found[0]
            group, rest = digits or braced or angled, ""
            if digits and int(digits) > found.re.groups:  # `$10` may be group 1 and a zero.
                group, rest = digits[0], digits[1:]
            try:
                return (found[int(group) if group.isdecimal() else group] or "") + rest
            except IndexError:
                return reference[0]

        room = MAX_EXPANSION

        def within_room(reference: re.Match[str]) -> str:
            nonlocal room
            if (room := room - len(text := value(reference))) < 0:
                raise StreamError("too_large", "The replacement of one match is too long.")
            return text

        return _REFERENCE.sub(within_room, self._replacement)
