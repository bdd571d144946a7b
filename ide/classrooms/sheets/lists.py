"""Lists that were typed or pasted, which have entries but no columns."""

import re

from ide.classrooms.sheets.headers import is_address
from ide.classrooms.sheets.table import check_size, tidy

Entry = tuple[int, str, str]
"""A row number, a name and an address."""

_BULLET = re.compile(r"^(?:\d{1,4}[.)] ?(?=[^\W\d])(?![^\s@]*@)|\d{1,4}[.)]? |[-*•·\u2013] ?)")
_LABEL = re.compile(r"^(?:to|cc|bcc): ?", re.IGNORECASE)
_PIECE = re.compile(r'(?:"[^"]{0,300}+"|[^,;\t|])++')
_WORD = re.compile(r"[^\s<>()\[\],;\"]++")
_AROUND = " <>()[]:-\u2013\u2014,"


def is_entry(value: str) -> bool:
    """Whether it is numbered, or holds more than one cell of a table would."""
    has_more = ("@" in value and not is_address(value)) or value.count(",") > 1 or ";" in value
    return has_more or _BULLET.match(value) is not None


def entries(text: str) -> list[Entry]:
    found: list[Entry] = []
    check_size(rows=text.count("@") // 2)  # Mail programs may give each address twice.
    check_size(rows=len(written := text.splitlines()))
    written = [_LABEL.sub("", _BULLET.sub("", line.strip())) for line in written]
    is_one_line = sum(map(bool, written)) == 1
    for number, line in enumerate(written, 1):
        check_size(rows=len(found) + sum(map(line.count, ",;\t|")))
        for name, address in _with_addresses(line) if "@" in line else _names(line, is_one_line):
            # In a list on one line, a place in the list is the more useful number.
            found.append((len(found) + 1 if is_one_line else number, name, address))
    check_size(rows=len(found))
    return found


def _pieces(line: str) -> list[str]:
    return [piece for raw in _PIECE.findall(line) if (piece := tidy(raw))]


def _unquoted(name: str) -> str:
    name = name.strip(" :-\u2013\u2014,<[")
    return name[1:-1].strip() if len(name) > 1 and name[0] == name[-1] in "\"'" else name


def _names(line: str, is_one_line: bool) -> list[tuple[str, str]]:
    if re.search(r"[;\t|]", line):
        names = [tidy(name) for name in re.split(r"[;\t|]", line)]
    else:
        names = _pieces(line)
        is_full = all(" " in name or '"' in name for name in names)
        is_list = (is_full and is_one_line) or (len(names) > 2 and (is_full or is_one_line))
        if len(names) > 1 and not is_list:
            names = [", ".join(names)]
    return [(_unquoted(name), "") for name in names if _unquoted(name)]


def _with_addresses(line: str) -> list[tuple[str, str]]:
    # The text before each address, and after the last.
    gaps, addresses, at = [], [], 0
    for word in _WORD.finditer(line):
        if "@" in word[0]:
            gaps.append(line[at : word.start()])
            addresses.append(tidy(word[0]).strip("'.:"))
            at = word.end()
    gaps.append(line[at:])
    if not gaps[0].strip(_AROUND + "\"';\t") and len(addresses) == 1:
        name = ", ".join(_pieces(gaps[1].strip(_AROUND + "\t;")))
        return [(_unquoted(name) if name.strip("\"'") else "", addresses[0])]
    found: list[tuple[str, str]] = []
    for gap, address in zip(gaps, [*addresses, ""], strict=True):
        names = [_unquoted(piece) for piece in _pieces(gap.lstrip(">)] ").rstrip("<([ "))]
        names = [name for name in names if name.strip("\"'") and name not in ("and", "&")]
        # Outlook writes `Ng, Mei <address>` with no quotes.
        if len(names) > 1 and not (" " in names[-1] and " " in names[-2]) and address:
            names[-2:] = [", ".join(names[-2:])]
        found += [(name, "") for name in (names[:-1] if address else names)]
        if address:
            # Mail programs put the address where they have no name.
            if found and found[-1][1] == address and not names:
                continue
            found.append((names[-1] if names else "", address))
    return found
