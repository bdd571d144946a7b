import csv
import json
import random
import re
from contextlib import suppress

import pytest
from openpyxl.xml.constants import SHARED_STRINGS

from ide.classrooms.sheets import gradebook, roster
from sandboxes.errors import Invalid
from tests.classrooms.sheets import (
    as_text,
    parts_of,
    refusal,
    rows_of,
    sample,
    saved,
    workbook,
    zipped,
)

EXPECTED = json.loads(sample("expected.json"))
SHEET = "xl/worksheets/sheet1.xml"
NAMES = [{"name": "Mei Ng"}, {"name": "Zoë Müller"}]
ADDRESSES = [{"email": "m@x.edu"}, {"email": "z@x.edu"}]
BOTH = [name | address for name, address in zip(NAMES, ADDRESSES, strict=True)]
WITH_IDS = [NAMES[0] | {"student_id": "00731"}, NAMES[1] | {"student_id": "00732"}]


def students(content, columns=None):
    found = roster.read(content, columns).students
    return [{k: v for k, v in vars(who).items() if v and k != "row"} for who in found]


def saved_otherwise(rows):
    for separator in ",;\t|":
        yield as_text(rows, delimiter=separator)
        yield as_text(rows, delimiter=separator, quoting=csv.QUOTE_ALL, lineterminator="\r")
    for encoding in ("utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252", "mac_roman", "cp850"):
        yield as_text(rows, encoding)
    yield b"sep=;\r\n" + as_text(rows, delimiter=";")
    yield as_text([spaced for row in rows for spaced in ([], row, [""] * len(row))])
    yield as_text([["", *(f" {value}\xa0" for value in row), ""] for row in rows])
    for title in (["Students"], ["Programming 1, autumn"], ["Teacher", "Ms O", "o@x.edu"]):
        yield as_text([title, *rows], delimiter=";")
    yield saved(workbook([["Class 7B"], [], *rows]))
    # Opened with the wrong separator, so that each line is one cell, and saved again.
    lines = [[line] for line in as_text(rows).decode().splitlines()]
    yield saved(workbook(lines))
    yield as_text(lines, quoting=csv.QUOTE_ALL)


@pytest.mark.parametrize("name", EXPECTED)
def test_each_systems_export_gives_its_students_however_it_was_saved(name):
    assert students(sample(name)) == EXPECTED[name]
    assert roster.read(sample(name)).layout == name[:-4].replace("typed", "table")
    rows = rows_of(name)
    for content in saved_otherwise(rows):
        assert students(content) == EXPECTED[name], content
    for case in (str.upper, str.lower):
        found = students(as_text([[case(value) for value in row] for row in rows]))
        assert found == [who | {"name": case(who["name"])} for who in EXPECTED[name]]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Mei Ng\n\nZoë Müller", NAMES),
        ("Mei Ng, Zoë Müller", NAMES),
        ("Ng, Mei\nMüller, Zoë", NAMES),
        ("Name\nNg, Mei\nMüller, Zoë", NAMES),
        ("Students:\n1. Mei Ng\n2) Zoë Müller", NAMES),
        ("Biology class list\n- Mei Ng\n- Zoë Müller", NAMES),
        ("Programming 1\nMei Ng\nZoë Müller", NAMES),
        ("Name,Role\nMei Ng,Student\nZoë Müller,Student", NAMES),
        ("Mei Ng,Student\nZoë Müller,Student", NAMES),
        ("Name,Parent email\nMei Ng,p@x.edu\nZoë Müller,q@x.edu", NAMES),
        ("Nom;Prénom\nNg;Mei\nMüller;Zoë", NAMES),
        ("Name\nSid\nAdi", [{"name": "Sid"}, {"name": "Adi"}]),
        ("Student 1\nStudent 2", [{"name": "Student 1"}, {"name": "Student 2"}]),
        ("M@x.edu; z@x.edu;", ADDRESSES),
        ("Emails\nm@x.edu, z@x.edu", ADDRESSES),
        ('To: "Ng, Mei" <m@x.edu>, Zoë Müller <z@x.edu>', BOTH),
        ("Ng, Mei <m@x.edu>; Müller, Zoë <z@x.edu>", BOTH),
        ("Name   Email\nMei Ng   m@x.edu\nZoë Müller   z@x.edu", BOTH),
        ("Students\nMei Ng, m@x.edu\nZoë Müller, z@x.edu", BOTH),
        ("m@x.edu\tMei Ng\nz@x.edu\tZoë Müller", BOTH),
        ("Jina,Barua pepe\nMei Ng,m@x.edu\nZoë Müller,z@x.edu", BOTH),
        (
            "Nachname,Vorname,E-Mail-Adresse,Loops\nDatum,,,14.9.\nPunkte,,,10\n"
            "Ng,Mei,m@x.edu,8\nMüller,Zoë,z@x.edu,",
            BOTH,
        ),
        ("Nombre,Apellido(s),Número de ID\nMei,Ng,00731\nZoë,Müller,00732", WITH_IDS),
        ('Student,ID,Section\nMei Ng,="00731",A\nZoë Müller,\'00732,B', WITH_IDS),
    ],
)
def test_typed_lists_and_translated_headers(text, expected):
    assert students(text.encode()) == expected


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("cp1252", "Søren Åberg,François Lefèvre,João Gonçalves,Šárka Žáková"),
        ("cp1250", "Łukasz Wałęsa,Małgorzata Wójcik"),
        ("cp1251", "Иван Петров,Мария Смирнова,Алексей Кузнецов,Ольга Соколова"),
        ("cp1253", "Νίκος Παππάς,Μαρία Γεωργίου,Ελένη Δημητρίου"),
        ("cp932", "山田 太郎,佐藤 花子,鈴木 一郎,高橋 さくら"),
    ],
)
def test_a_windows_code_page_is_recognized(encoding, names):
    rows = [["Name"], *([name] for name in names.split(","))]
    assert [who["name"] for who in students(as_text(rows, encoding))] == names.split(",")


def test_each_row_that_is_left_out_has_its_number_and_reason():
    lines = [
        ("Autumn term", "title"),
        ("", None),
        ("Name,Email,ID", None),
        ("Mei Ng,m@x.edu,1", None),
        ("Mei Ng,n@x.edu,2", None),
        ("Mei,M@X.edu,3", "repeats the email address in row 4"),
        ("Ada,ada.x.edu,4", "not an email address"),
        ("Bo,b@x.edu,1.23E+11", "rounded the student id"),
        ("Li, Cy,c@x.edu,5", "more cells than the header"),
        ('"Di,d@x.edu,6', "never closed"),
        (",,7", "no name"),
        ("Name,Email,ID", "repeats the header"),
        (f"{'x' * 151},e@x.edu,8", "longer than 150"),
    ]
    read = roster.read("\n".join(line for line, _ in lines).encode())
    assert [who.row for who in read.students] == [4, 5]
    reasons = {number: why for number, (_, why) in enumerate(lines, 1) if why}
    assert [each.row for each in read.skipped] == list(reasons)
    assert [each for each in read.skipped if reasons[each.row] not in each.reason] == []


def test_the_teacher_settles_an_ambiguous_file_by_choosing_columns():
    content = "Ng,Mei\nMüller,Zoë".encode()
    assert "first name, a last name" in refusal("ambiguous_columns", roster.read, content)
    assert roster.describe(content) == (
        ["Column 1", "Column 2"],
        [["Ng", "Mei"], ["Müller", "Zoë"]],
    )
    assert students(content, {"last_name": 0, "first_name": 1}) == NAMES
    assert "has 2 columns" in refusal("invalid_columns", roster.read, content, {"name": 2})
    twice = b"Name,Email,E-mail\nMei Ng,m@x.edu,p@x.edu"
    assert '2 ("Email") and 3 ("E-mail")' in refusal("ambiguous_columns", roster.read, twice)


def test_a_workbook_gives_its_open_sheet_and_ids_as_they_are_shown():
    book = workbook([["Read me"]])
    for title, name in (("Old", "Al Old"), ("Lab A", "Bo Li"), ("Lab B", "Mei Ng")):
        sheet = book.create_sheet(title)
        sheet.append(["Name", "Student ID"])
        sheet.append([name, 731])
        sheet["B2"].number_format = "00000"
    book["Old"].sheet_state = "hidden"
    book.active = sheet
    assert students(saved(book)) == WITH_IDS[:1]
    [note] = roster.read(saved(book)).skipped
    assert '"Lab A" was not read' in note.reason


def test_a_workbook_with_shared_strings_as_excel_writes_them():
    parts = parts_of(saved(workbook([["Name"], ["Mei"]])))
    parts[SHEET], count = re.subn(
        rb'<c r="A(\d)".*?</c>', rb'<c r="A\1" t="s"><v>\1</v></c>', parts[SHEET]
    )
    parts["xl/sharedStrings.xml"] = (
        '<sst xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"><si><t/></si>'
        "<si><t>Name</t></si><si><r><t>Ng,</t></r><r><t> Mei</t></r></si></sst>"
    )
    listed = f'<Override PartName="/xl/sharedStrings.xml" ContentType="{SHARED_STRINGS}"/></Types>'
    parts["[Content_Types].xml"] = parts["[Content_Types].xml"].replace(
        b"</Types>", listed.encode()
    )
    assert (count, students(zipped(parts))) == (2, NAMES[:1])


def test_what_is_not_a_roster_is_named():
    for content, code, cause in [
        (b"\xef\xbb\xbf,,\r\n", "empty_file", "empty"),
        (b"Title\nName,Email\n", "no_students", "only a header"),
        (b"%PDF-1.7", "unsupported_file", "PDF"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1", "unsupported_file", "old binary"),
        (b"<html><table>", "unsupported_file", "web page"),
        (b'[{"name": "Mei"}]', "unsupported_file", "JSON"),
        (b"Name\nMei\0Ng", "unsupported_file", "NUL"),
        (b"Name\nZo\xc3\xab\nJos\xe9", "unsupported_file", "Line 2 is in UTF-8"),
        (zipped({"content.xml": ""}), "unsupported_file", "OpenDocument"),
        (zipped({"class.csv": "Name"}), "unsupported_file", "zip archive"),
        (saved(workbook([["Name"], ["Mei"]]))[:-99], "damaged_file", "incomplete"),
    ]:
        assert cause in refusal(code, roster.read, content)


def test_hostile_sizes_are_refused():
    parts = parts_of(saved(workbook([["Name"], ["Mei"]])))
    for content, cause in [
        (b"a" * (10 * 2**20 + 1), "10 MB"),
        (b"Mei\n" * 20_001, "20,000 rows"),
        (b"Mei\f" * 20_001, "20,000 rows"),
        (b"Name,Email" + b"," * 2_000, "2,000 columns"),
        (zipped(parts | {"xl/media/bomb": bytes(41 * 2**20)}), "unpacked"),
        (zipped(parts | {"xl/media/styles": b"<a/>" * 200_001}), "cells or styles"),
        (zipped(parts | {SHEET: parts[SHEET].replace(b'row r="2"', b'row r="30000"')}), "rows"),
    ]:
        assert cause in refusal("file_too_large", roster.read, content)
    for multiplying in (
        b'<!DOCTYPE w [<!ENTITY a "Mei">]><worksheet',
        b'<!DOCTYPE w [<!ATTLIST c a CDATA "Mei">]><worksheet',
        b'<worksheet xmlns:a="%s"' % (b"a" * 300),
    ):
        content = zipped(parts | {SHEET: parts[SHEET].replace(b"<worksheet", multiplying)})
        refusal("damaged_file", roster.read, content)


def test_a_mangled_file_is_read_or_refused_but_never_crashes():
    chance, read = random.Random(8), 0
    scraps = [b"", b",", b";", b'"', b"\n", b"\n\n", b"@", b"\t", b"\xff", b"<", b"Name\n", b"1. "]
    originals = [*map(sample, EXPECTED), b"Students\n1. Mei Ng <m@x.edu>\nLi, Bo", b"Name\nMei"]
    for _ in range(200):
        content = bytearray(chance.choice(originals))
        for _ in range(chance.randint(1, 4)):
            at = chance.randrange(len(content) + 1)
            content[at : at + chance.choice([0, 1, 30])] = chance.choice(scraps)
        with suppress(Invalid):
            read += bool(roster.read(bytes(content)).students)
        with suppress(Invalid):
            gradebook.fill(bytes(content), "New", [gradebook.Mark("Mei Ng", "", "", "", 1)])
    assert read > 100
