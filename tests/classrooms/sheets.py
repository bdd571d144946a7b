"""Sample files, and ways to save them otherwise."""

import csv
import io
import zipfile
from pathlib import Path

import openpyxl
import pytest

from sandboxes.errors import Invalid

SAMPLES = Path(__file__).parent / "samples"


def sample(name):
    return (SAMPLES / "rosters" / name).read_bytes()


def rows_of(name):
    written = {"blackboard.xls": ("utf-16", "\t"), "typed.csv": ("cp1252", ";")}
    encoding, separator = written.get(name, ("utf-8-sig", ","))
    return list(csv.reader(sample(name).decode(encoding).splitlines(), delimiter=separator))


def as_text(rows, encoding="utf-8", **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue().encode(encoding)


def workbook(rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    return book


def saved(book):
    content = io.BytesIO()
    book.save(content)
    return content.getvalue()


def parts_of(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zipped(parts):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, part in parts.items():
            archive.writestr(name, part)
    return content.getvalue()


def refusal(code, function, *arguments):
    with pytest.raises(Invalid) as raised:
        function(*arguments)
    assert raised.value.code == code, raised.value.detail
    return raised.value.detail
