import csv
import io

import openpyxl
import pytest
from openpyxl.chart import BarChart, Reference
from openpyxl.styles import Font

from ide.classrooms.sheets import gradebook
from ide.classrooms.sheets.gradebook import Mark
from tests.classrooms.sheets import parts_of, refusal, rows_of, sample, saved, workbook

MEI = Mark("Mei Ng", "mng", "mng@example.edu", "00731", 7.25)
ZOE = Mark("Zoë Müller", "zmuller", "zmuller@example.edu", "00732", None)


def named(name, score=1, *, username="", email="", student_id=""):
    return Mark(name, username, email, student_id, score)


@pytest.mark.parametrize(
    ("name", "index", "old", "encoding"),
    [
        ("canvas.csv", 5, "8.50", "utf-8"),
        ("blackboard.xls", 6, "8.50", "utf-16-le"),
        ("brightspace.csv", 5, "8.5", "utf-8"),
        ("google-classroom.csv", 3, "8.5", "utf-8"),
    ],
)
def test_only_the_bytes_of_the_mark_change(name, index, old, encoding):
    content = sample(name)
    assert gradebook.columns(content) == [(index, rows_of(name)[0][index])]
    expected = content.replace(old.encode(encoding), "7.25".encode(encoding))
    for column in (index, "loops"):
        filled = gradebook.fill(content, column, [MEI, ZOE, named("Ada Okafor")])
        assert filled == gradebook.Filled(expected, 1, ["Ada Okafor"])


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("Name;Quiz\r\nMei Ng;", "Name;Quiz\r\nMei Ng;7,25"),
        ("Name;Quiz\rMei Ng\rBo;1.5\r", "Name;Quiz\rMei Ng;7.25\rBo;1.5\r"),
        ('Name,Quiz\nMei Ng,1\nBo,"1,5"\n', 'Name,Quiz\nMei Ng,"7,25"\nBo,"1,5"\n'),
        ("Café 1\n\nName\nNg, Mei\n\nBo\n", 'Café 1\n\nName,Quiz\n"Ng, Mei",7.25\n\nBo,\n'),
        ('"Name","Note"\n"Mei Ng","a\nb"\n', '"Name","Note","Quiz"\n"Mei Ng","a\nb","7.25"\n'),
        (
            "Name,Assignment: Quiz (Real),Course total (Real)\nMei Ng,-,-",
            "Name,Assignment: Quiz (Real),Course total (Real)\nMei Ng,7.25,-",
        ),
        (
            "Username\tQuiz [Total Pts: 9 Score] |5\nmng\tNeeds Grading",
            "Username\tQuiz [Total Pts: 9 Score] |5\nmng\t7.25",
        ),
        (
            "OrgDefinedId,Username,End-of-Line Indicator\n#00731,#mng,#\n",
            "OrgDefinedId,Username,Quiz Points Grade,End-of-Line Indicator\n#00731,#mng,7.25,#\n",
        ),
    ],
)
def test_a_file_keeps_its_own_habits_and_a_second_filling_changes_nothing(before, after):
    for encoding in ("cp1252", "utf-8-sig", "utf-16"):
        for text in (before, after):
            filled = gradebook.fill(text.encode(encoding), "Quiz", [MEI])
            assert filled.content == after.encode(encoding)


def test_no_grade_is_blanked_and_an_excused_student_stays_so():
    content = sample("canvas.csv")
    marks = [named("Mei Ng", None), named("Zoë Müller", 0), named("Test Student")]
    unmatched = ["Zoë Müller (excused)", "Test Student"]
    assert gradebook.fill(content, 5, marks) == gradebook.Filled(content, 0, unmatched)


def test_a_mark_goes_only_to_a_row_that_is_surely_that_students():
    rows = ["Al,,731", "Bo,bo@x.edu,", "Cy Li,,", "Di,,4", "Di,,5", "Ed,,6", "Flo,,", "Gus,gus,8"]
    marks = [
        named("Alan", 1, student_id="00731"),
        named("Bob", 2, email="BO@x.edu"),
        named("li, cy", 3),
        named("Di", 4),
        named("Ed", 5, student_id="7"),
        named("Flo", 6, username="flo1"),
        named("Flo", 7, username="flo2"),
        named("Impostor", 8, username="gus"),
        named("Gustav", 9, student_id="8"),
    ]
    filled = gradebook.fill("\n".join(["Name,Login,ID", *rows]).encode(), "Quiz", marks)
    scores = [line.split(",")[3] for line in filled.content.decode().splitlines()[1:]]
    assert scores == ["1", "2", "3", "", "", "", "", "9"]
    assert (filled.filled, filled.unmatched) == (4, ["Di", "Ed", "Flo", "Flo", "Impostor"])


def test_a_workbook_keeps_its_formatting_formulas_and_charts():
    book = workbook(
        [["Name", "Quiz", "Sum"], ["Mei Ng", 1, "=B2*2"], ["Bo", None, "=B3*2"], ["Cy", 4]]
    )
    sheet = book.active
    sheet["B2"].font, sheet["B2"].number_format = Font(bold=True), "0.00"
    chart = BarChart()
    chart.add_data(Reference(sheet, 2, 2, 2, 4))
    sheet.add_chart(chart)
    content = saved(book)
    filled = gradebook.fill(content, 1, [MEI, named("Bo", 0), named("Cy", None)]).content
    filled = gradebook.fill(filled, "R&D <1>", [MEI]).content

    sheet = openpyxl.load_workbook(io.BytesIO(filled)).active
    assert list(sheet.values) == [
        ("Name", "Quiz", "Sum", "R&D <1>"),
        ("Mei Ng", 7.25, "=B2*2", 7.25),
        ("Bo", 0, "=B3*2", None),
        ("Cy", 4, None, None),
    ]
    assert (sheet["B2"].font.bold, sheet["B2"].number_format) == (True, "0.00")
    before, after = parts_of(content), parts_of(filled)
    changed = {name for name in before | after if before.get(name) != after.get(name)}
    assert changed <= {"xl/worksheets/sheet1.xml", "xl/workbook.xml"}
    assert b"<drawing" in after["xl/worksheets/sheet1.xml"]
    assert "C2 has a formula" in refusal("formula_column", gradebook.fill, content, 2, [MEI])


def test_a_new_column_of_a_workbook_goes_before_brightspaces_end_of_line():
    filled = gradebook.fill(saved(workbook(rows_of("brightspace.csv"))), "Quiz", [MEI])
    rows = openpyxl.load_workbook(io.BytesIO(filled.content)).active.values
    header, mei, _ = (row[-2:] for row in rows)
    assert (header, mei) == (("Quiz Points Grade", "End-of-Line Indicator"), (7.25, "#"))


def test_a_column_that_cannot_be_filled_is_refused():
    for content, column, code, cause in [
        (sample("canvas.csv"), 2, "invalid_column", '"SIS User ID" cannot take'),
        (sample("canvas.csv"), 7, "invalid_column", '"Final Score" cannot take'),
        (sample("canvas.csv"), 99, "invalid_column", "no such column"),
        (sample("canvas.csv"), "Email", "invalid_column", "who a student is"),
        (b"Name,Quiz (1),Quiz (2)\nMei Ng,,", "Quiz", "invalid_column", "2 columns"),
        (sample("typed.csv"), "小テスト", "unencodable", "cp1252"),
        (b"Mei Ng\nBo Li", "Quiz", "no_header", "no row of headers"),
        (b"Name,ID" + b"," * 1900 + b"\nBo" * 1000, "Quiz", "file_too_large", "cells"),
    ]:
        assert cause in refusal(code, gradebook.fill, content, column, [MEI])


def test_exported_text_never_becomes_a_formula():
    texts = ["=1+1", "+1", "-1", "@SUM(1)", " =1", "\t=1", "\u200b=1", "\uff1d1", "a;=1", 'a","=1']
    content = gradebook.to_csv([["x", text] for text in texts])
    for separator in ",;":
        rows = csv.reader(io.StringIO(content.decode("utf-8-sig")), delimiter=separator)
        starts = {value.lstrip(" \t\u200b")[:1] for row in rows for value in row}
        assert not starts & {*"=+-@\uff1d"}
    plain = gradebook.to_csv([["Zoë, M", "00731", -1.5, 0.1 + 0.2, 10, None]])
    assert plain == '"Zoë, M",00731,-1.5,0.3,10,\r\n'.encode("utf-8-sig")
    assert gradebook.fill(b"Name\nMei Ng", "=1+1", [MEI]).content == b"Name,'=1+1\nMei Ng,7.25"
