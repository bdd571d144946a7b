"""Separated text, kept as written so that one cell can change and no other byte does.

The csv module forgets how a cell was quoted, and lets one stray quote swallow the later rows.
"""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from ide.classrooms.sheets import headers
from ide.classrooms.sheets.charsets import Decoded
from ide.classrooms.sheets.table import MAX_COLUMNS, Edits, Rows, Table, check_size, tidy
from sandboxes.errors import Invalid

_SEPARATORS = ("\t", ";", ",", "|")
_NONE = "\0"
_QUOTED = r' *+"(?:[^"]++|"")*+" *+'
_IS_QUOTED = re.compile(_QUOTED).fullmatch
_LINE_END = re.compile(r"\r\r\n|\r\n|\r|\n|\Z")
_DECIMAL = re.compile(r"-?\d+([.,])\d+ ?%?")
_SNIFFED_ROWS = 100


class Delimited(Table):
    def __init__(self, source: Decoded) -> None:
        self.source = source
        # Excel obeys this first line and does not show it.
        hint = re.match(r'"?sep=([^\r\n"])"?[,;\t]*(\r\n|\r|\n)', source.text, re.IGNORECASE)
        self._hint = hint[0] if hint else ""
        self.text = source.text[len(self._hint) :]
        self.separator = hint[1] if hint else _sniff(self.text)
        self._records: list[tuple[list[str], str]] = []
        cells = 0
        for record in _records(self.text, self.separator):
            self._records.append(record)
            cells += len(record[0])
            check_size(len(self._records), len(record[0]), cells)
        super().__init__([[_value(raw) for raw in raws] for raws, _ in self._records])

    def edited(self, edits: Edits, insert_at: int | None, top: int) -> bytes:
        """`insert_at` first makes room for a column there, in the rows from `top` on."""
        separator = "," if self.separator == _NONE else self.separator
        records = [list(raws) for raws, _ in self._records]
        quotes = [all(map(_IS_QUOTED, raws)) for raws in records]
        if self.separator == _NONE:
            records = [[_quote(r) if "," in r and not _IS_QUOTED(r) else r] for [r] in records]
        if insert_at is not None:
            check_size(cells=insert_at * (len(records) - top))
            for index in range(top, len(records)):
                if (raws := records[index]) != [""]:
                    blank = '""' if quotes[index] else ""
                    raws += [blank] * (insert_at - len(raws))
                    raws.insert(insert_at, blank)
        point = self._decimal_point(top)
        for (row, column), value in edits.items():
            raws = records[row]
            raws += [""] * (column + 1 - len(raws))
            text = value if isinstance(value, str) else number(value).replace(".", point)
            needs_quotes = separator in text or '"' in text or _IS_QUOTED(raws[column])
            raws[column] = _quote(text) if needs_quotes or quotes[row] else text
        ends = (end for _, end in self._records)
        text = "".join(separator.join(raws) + end for raws, end in zip(records, ends, strict=True))
        try:
            return self.source.encode(self._hint + text)
        except UnicodeEncodeError as error:
            raise Invalid(
                "unencodable",
                f"This file's encoding, {self.source.encoding}, has no "
                f"{error.object[error.start]!r}. Give the column another name.",
            ) from None

    def _decimal_point(self, top: int) -> str:
        values = (value for row in self.rows[top + 1 :] for value in row)
        seen = Counter(found[1] for value in values if (found := _DECIMAL.fullmatch(value)))
        if seen:
            return seen.most_common(1)[0][0]
        # Semicolons are what spreadsheets separate with where the comma is taken.
        return "," if self.separator == ";" else "."


def number(value: float) -> str:
    """No exponent, and none of the noise that adding points leaves."""
    return f"{round(value, 6) + 0:.6f}".rstrip("0").removesuffix(".")


def _quote(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


def _value(raw: str) -> str:
    if '"' in raw:
        if _IS_QUOTED(raw):
            raw = raw.strip(" ")[1:-1].replace('""', '"')
        # The formula by which exports make Excel keep leading zeros.
        if raw.startswith('="') and raw.endswith('"'):
            raw = raw[2:-1]
    return tidy(raw)


def _records(text: str, separator: str) -> Iterator[tuple[list[str], str]]:
    """Each row's cells as written, and its line end."""
    mark = re.escape(separator)
    next_cell = re.compile(rf"{_QUOTED}(?=[{mark}\r\n]|\Z)|[^{mark}\r\n]*").match
    at = 0
    while at < len(text):
        raws = []
        while (found := next_cell(text, at)) is not None:
            raws.append(found[0])
            at = found.end()
            if not text.startswith(separator, at):
                break
            at += 1
            if len(raws) > MAX_COLUMNS:
                check_size(columns=len(raws))
        end = _LINE_END.match(text, at)
        assert end is not None
        at = end.end()
        yield raws, end[0]


def _sniff(text: str) -> str:
    """The separator that shows a header, or else the one that splits most rows alike."""
    start = text[: 256 * 1024]
    scores = {}
    for separator in (_NONE, *_SEPARATORS):
        rows: Rows = []
        with suppress(Invalid):
            filled = (raws for raws, _ in _records(start, separator) if raws != [""])
            rows += ([_value(raw) for raw in raws] for raws in islice(filled, _SNIFFED_ROWS))
        if not rows and separator in start:
            return separator  # Too wide, which reading it will say.
        top, known = headers.find(rows)
        split = [row for row in rows if len(row) > 1]
        if top is not None:
            # Under a header of one cell, a comma may be a name's own: "Ng, Mei".
            is_table = sum(bool(re.search(r"[@\d]", "".join(row))) for row in split) * 2 >= len(
                rows
            )
            scores[separator] = (known, len(rows[top]) > 1, int(is_table))
        else:
            alike = max(Counter(map(len, split)).values(), default=0)
            scores[separator] = (0, alike * 2 >= len(rows) and alike > 0, alike)
    best = max(scores, key=lambda separator: scores[separator])
    return best if any(scores[best][:2]) else _NONE
