"""Finds a table's header, and which of its columns say who a row is about."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from ide.classrooms.sheets import headers, lists
from ide.classrooms.sheets.delimited import Delimited
from ide.classrooms.sheets.table import Rows, Table, cell
from sandboxes.errors import Invalid

Columns = dict[str, int | None]
Body = list[tuple[int, list[str]]]
_SAMPLED = 200
_CHOOSE = "Choose the columns yourself, or add a first row with headers such as Name and Email."
_NOT_THEIRS = re.compile(r"parent|guardian|teacher|tutor|advis|instructor|mother|father|eltern")


@dataclass
class Layout:
    kind: str
    headers: list[str]
    top: int | None
    """The header's row from 0, if there is one."""
    body: Body
    """The rows below it that are not blank, with their numbers from 1."""
    titles: list[int]
    """The numbers of the rows that are above the header, or that seem to be a title."""


def find(table: Table) -> Layout:
    top, _ = headers.find(table.rows)
    body = [(number, row) for number, row in enumerate(table.rows, 1) if any(row)]
    titles: list[int] = []
    if top is not None:
        titles = [number for number, _ in body if number <= top]
        body = body[len(titles) + 1 :]
        if sum(map(bool, table.rows[top])) > 1 or not _outgrows(table.rows[top], body):
            return _with_header(table, top, body, titles)
        titles.append(top + 1)
    if isinstance(table, Delimited) and _is_list(table, [row for _, row in body]):
        entries = lists.entries(table.text)
        body = [(n, [name, email]) for n, name, email in entries if n > max(titles, default=0)]
        return _without_header("list", ["Name", "Email"], body, titles)
    if (top := _unknown_header(body)) is not None:
        # It is only a guess, so it is listed among the rows that were left out.
        titles += [number for number, _ in body if number <= top + 1]
        return _with_header(table, top, [each for each in body if each[0] > top + 1], titles)
    names = [f"Column {index + 1}" for index in range(max(len(row) for _, row in body))]
    return _without_header("table", names, body, titles)


def _with_header(table: Table, top: int, body: Body, titles: list[int]) -> Layout:
    header = table.rows[top]
    kind = headers.system(header) or ("google-classroom" if _is_google(header, body) else "table")
    return Layout(kind, header, top, body, titles)


def _without_header(kind: str, names: list[str], body: Body, titles: list[int]) -> Layout:
    count = _title_rows(body)
    return Layout(kind, names, None, body[count:], titles + [number for number, _ in body[:count]])


def _outgrows(header: list[str], body: Body) -> bool:
    """Whether the rows hold more than its one cell names, so that "Students" is a title."""
    column = next(index for index, value in enumerate(header) if value)
    rows = [row for _, row in body[:_SAMPLED]]
    more = sum(any(row[column + 1 :]) or lists.is_entry(cell(row, column)) for row in rows)
    return more * 2 >= len(rows) > 0


def _is_list(table: Delimited, rows: Rows) -> bool:
    """As against a table that has no header."""
    rows = rows[:_SAMPLED]
    widest = max(sum(map(bool, row)) for row in rows)
    addresses = [sum(value.count("@") for value in row) for row in rows]
    if widest == 1 or any(re.search(r"<[^<>@]{1,80}@", value) for row in rows for value in row):
        return True
    if len(rows) == 1:
        return addresses[0] > 1 or not any(_is_id(value) for value in rows[0])
    if any(addresses):
        return all("@" in value for row in rows if "@" in "".join(row) for value in row if value)
    # "Ng, Mei" on each line. Without the space it is a table, whose order is anyone's guess.
    is_typed = table.separator == "," and not re.search(r",[^\s,]", table.text)
    pairs = [row for row in rows if len(row) > 1]
    has_ids = sum(any(map(_is_id, row)) for row in pairs) * 2 > len(pairs)
    is_full = all(" " in value for row in pairs for value in row if value)
    return is_typed and not has_ids and (widest == 2) != is_full


def _title_rows(body: Body) -> int:
    """How many of the first rows have one cell and no address, and are unlike all the rest."""
    for count, (number, row) in enumerate(body[:5], 1):
        rest = [row for _, row in body[count : count + _SAMPLED]]
        if not rest or sum(map(bool, row)) > 1 or "@" in "".join(row):
            break
        is_apart = body[count][0] > number + 1
        if is_apart and all(sum(map(bool, row)) > 1 or "@" in "".join(row) for row in rest):
            return count
        # "Programming 1", as against "Student 1" above "Student 2".
        if [bool(re.search(r"\d", "".join(each))) for each in (row, rest[0])] == [True, False]:
            return count if " " in "".join(row) else 0
    return 0


def _unknown_header(body: Body) -> int | None:
    """In a language that is not known: the full row above the first address."""
    for index, (_, row) in enumerate(body[:30]):
        if addresses := [column for column, value in enumerate(row) if "@" in value]:
            for number, above in body[:index]:
                is_full = sum(map(bool, above)) >= max(2, sum(map(bool, row)))
                if is_full and cell(above, addresses[0]) and not any(map(_is_id, above)):
                    return number - 1
            break
    return None


def _is_google(header: list[str], body: Body) -> bool:
    """Its rows of dates and points are translated, so they are known by their shape."""
    known = [index for index, value in enumerate(header) if headers.meaning(value)]
    labels = [row for _, row in body[:2] if sum(bool(cell(row, index)) for index in known) == 1]
    if len(known) != 3 or len(labels) != 2 or any("@" in "".join(row) for row in labels):
        return False
    return any(labels[1][3:]) or headers.key("".join(labels[0])) == "date"


def guess(layout: Layout) -> Columns:
    rows = [row for _, row in layout.body[:_SAMPLED]]
    columns: Columns = dict.fromkeys(headers.FIELDS)
    if layout.kind == "list":
        return columns | {"name": 0, "email": 1}
    _by_header(layout, rows, columns)
    is_named = any(columns[field] is not None for field in ("name", "first_name", "last_name"))
    free = [
        index
        for index, header in enumerate(layout.headers)
        if not headers.meaning(header) and not _NOT_THEIRS.search(header.casefold())
    ]
    is_unknown = all(index is None for index in columns.values())
    if columns["email"] is None and layout.kind == "table":
        found = [index for index in free if _mostly(rows, index, lambda value: "@" in value)]
        columns["email"] = _only(layout, found, "email addresses")
    if is_unknown:
        _by_content(layout, rows, [index for index in free if index != columns["email"]], columns)
    elif not is_named and layout.kind == "table":
        found = [index for index in free if _mostly(rows, index, _is_full_name)]
        columns["name"] = found[0] if len(found) == 1 else None
    if all(index is None for field, index in columns.items() if field != "student_id"):
        detail = f"No column of names, usernames or email addresses was found. {_CHOOSE}"
        raise Invalid("ambiguous_columns", detail)
    return columns


def _by_header(layout: Layout, rows: Rows, columns: Columns) -> None:
    ranked: dict[str, list[tuple[bool, int, int]]] = {field: [] for field in headers.FIELDS}
    for index, header in enumerate(layout.headers if layout.top is not None else []):
        # Canvas's "ID" is its own, and not the one that the school knows.
        is_internal = layout.kind == "canvas" and headers.key(header) == "id"
        if (found := headers.meaning(header)) and not is_internal:
            is_empty = not any(cell(row, index) for row in rows)
            ranked[found[0]].append((is_empty, found[1], index))
    for field, candidates in ranked.items():
        candidates.sort()
        best = [found[2] for found in candidates if found[:2] == candidates[0][:2]]
        distinct = {tuple(cell(row, index) for row in rows): index for index in reversed(best)}
        columns[field] = _only(layout, sorted(distinct.values()), f"the {field.replace('_', ' ')}")
    # "Name" beside "Vorname" is the last name, and "Nombre" beside "Apellidos" the first.
    name, first, last = columns["name"], columns["first_name"], columns["last_name"]
    if name is not None and (first is None) != (last is None):
        part = last if first is None else first
        words = [({*cell(row, part).split()}, cell(row, name).replace(",", " ")) for row in rows]
        if all(some < {*whole.split()} for some, whole in words if some):
            columns["first_name"] = columns["last_name"] = None
        else:
            columns["first_name" if first is None else "last_name"], columns["name"] = name, None
    elif first is not None and last is not None:
        columns["name"] = None


def _by_content(layout: Layout, rows: Rows, free: list[int], columns: Columns) -> None:
    def is_personal(index: int) -> bool:
        counts = Counter(value for row in rows if (value := cell(row, index)))
        return len(counts) * 2 > counts.total()

    free = [index for index in free[:50] if is_personal(index)]
    ids = [index for index in free if _mostly(rows, index, _is_id)]
    words = [index for index in free if _mostly(rows, index, _is_name) and index not in ids]
    full = [index for index in words if _mostly(rows, index, _is_full_name)]
    logins = [index for index in free if _mostly(rows, index, _is_login) and index not in ids]
    if len(full) == 1 and len(logins) == 1:
        columns["username"] = logins[0]
        words = [index for index in words if index != logins[0]]
    if len(words) > 1:
        detail = (
            f"{_naming(layout, words)} could each be a first name, a last name or something "
            f"else, and no known header says which. {_CHOOSE}"
        )
        raise Invalid("ambiguous_columns", detail)
    columns["name"] = words[0] if words else None
    columns["student_id"] = _only(layout, ids, "the student id")


def _only(layout: Layout, found: list[int], what: str) -> int | None:
    if len(found) > 1:
        detail = f"{_naming(layout, found)} could each hold {what}. Choose one, or remove the rest."
        raise Invalid("ambiguous_columns", detail)
    return found[0] if found else None


def _naming(layout: Layout, found: list[int]) -> str:
    shown = layout.headers if layout.top is not None else layout.body[-1][1]
    named = [f'{index + 1} ("{cell(shown, index)[:40]}")' for index in found[:4]]
    return f"Columns {', '.join(named[:-1])} and {named[-1]}"


def _mostly(rows: Rows, index: int, test: Callable[[str], bool]) -> bool:
    values = [value[:300] for row in rows if (value := cell(row, index))]
    return sum(map(test, values)) * 2 > len(values)


def _is_id(value: str) -> bool:
    return re.fullmatch(r"#?[A-Za-z]{0,3}\d{4,20}[A-Za-z]?", value) is not None


def _is_login(value: str) -> bool:
    return re.fullmatch(r"[a-z][a-z0-9._-]+", value) is not None


def _is_name(value: str) -> bool:
    return value[:1].isalpha() and not re.search(r"[\d@]", value)


def _is_full_name(value: str) -> bool:
    return _is_name(value) and " " in value and len(value.rpartition(" ")[2]) > 1
