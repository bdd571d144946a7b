"""Reading and writing .ipynb files, against nbformat itself."""

import json

import nbformat
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from guest.notebooks import exact_json, formats
from guest.notebooks.outputs import Outputs
from guest.protocol import StreamError

JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.text(), inner, max_size=4),
    max_leaves=12,
)
seeded = settings(max_examples=150, derandomize=True, database=None, deadline=None)


@seeded
@given(JSON)
def test_json_is_laid_out_as_jupyter_does(value):
    text = json.dumps(value, indent=1, ensure_ascii=False)

    assert exact_json.dumps(exact_json.loads(text), " ", "\n") == text


@pytest.mark.parametrize(("indent", "newline", "prefix"), [(1, "\n", ""), (2, "\r\n", "\ufeff")])
def test_a_file_is_written_back_byte_for_byte(indent, newline, prefix):
    numbers = ["1.0", "1.50", "1E3", "-0", "1e999", "NaN", "0.10000000000000000001", "9" * 5000]
    document = {"zeta": numbers, "nbformat": 4, "cells": [], "half": "\ud83d", "whole": "é😀"}
    text = json.dumps(document, indent=indent, ensure_ascii=False) + "\n"
    for number in numbers:
        text = text.replace(f'"{number}"', number)
    content = (prefix + text.replace("\n", newline)).encode(errors="backslashreplace")

    assert formats.write(*formats.parse(content)[:2]) == content


def test_version_3_becomes_what_nbformat_makes_of_it():
    v3 = nbformat.v3
    outputs = [
        v3.new_output("pyout", output_text="1\n2", output_html="<b>1</b>", prompt_number=3),
        v3.new_output("display_data", output_png="aGk=", output_json='{"a": [1]}'),
        v3.new_output("stream", output_text="a\nb\n", stream="stderr"),
        v3.new_output("pyerr", ename="E", evalue="v", traceback=["one", "two"]),
    ]
    cells = [
        v3.new_heading_cell("A\ntitle", level=2),
        v3.new_text_cell("markdown", "*a*\nb"),
        v3.new_text_cell("raw", "raw"),
        v3.new_code_cell("x = 1\nx", prompt_number=3, outputs=outputs, collapsed=True),
    ]
    old = v3.writes_json(v3.new_notebook(name="n", worksheets=[v3.new_worksheet(cells=cells)]))
    expected = nbformat.reads(old, as_version=4)

    parsed = formats.parse(old.encode())
    for cell, wanted in zip(parsed.document["cells"], expected.cells, strict=True):
        cell["id"] = wanted.id
    ours = nbformat.reads(formats.write(parsed.document, parsed.layout).decode(), as_version=4)

    assert parsed.old_version == 3
    assert ours.cells == expected.cells
    nbformat.validate(ours)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b'{"cells": [', "line 1 column 12"),
        (b"[]", "not a JSON object"),
        (b'{"a": "\xff"}', "not UTF-8"),
        (b'{\n<<<<<<< HEAD\n"cells": []', "merge conflict"),
        (b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        (b'{"cells": []}', "no `nbformat`"),
        (b'{"nbformat": 5, "cells": []}', "format 5"),
        (b'{"nbformat": 3, "cells": []}', "worksheets"),
        (b'{"nbformat": 4, "cells": [{"source": ""}]}', "cell 1 has no `cell_type`"),
        (b'{"nbformat": 4, "cells": [{"cell_type": "raw", "source": [1]}]}', "not text"),
        pytest.param(b'{"a":' * 300 + b"1" + b"}" * 300, "too deeply", id="deep"),
    ],
)
def test_a_broken_file_is_refused_with_the_cause(content, cause):
    with pytest.raises(StreamError, match=cause):
        formats.parse(content)


@seeded
@given(st.lists(st.text("ab\r\n", max_size=6), max_size=6))
def test_a_stream_looks_the_same_however_it_was_cut(pieces):
    whole, cut = Outputs(), Outputs()
    whole.write("stdout", "".join(pieces) + "\n")
    for piece in [*pieces, "\n"]:
        cut.write("stdout", piece)

    assert cut.items == whole.items


def test_carriage_returns_and_backspaces_act_as_in_a_terminal():
    assert Outputs.join("done\n 10%", "\r 20%\r100\nab\b\bc\r\n") == "done\n100%\nc\n"
