"""Saved files as a page shows them."""

import json

import pytest

from ide.embeds.highlighting import render
from ide.embeds.showing import decoded

SOURCE = '\n# café\nprint("</pre>")\n'
LINES = [
    "",
    '<span class="comment"># café</span>',
    'print(<span class="string">"</span><span class="string">&lt;/pre&gt;</span>'
    '<span class="string">"</span>)',
]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("src/a.py", SOURCE.encode()),
        ("A.PY", SOURCE.encode()),
        ("a.py", SOURCE.rstrip().encode("utf-8-sig")),
        ("a.py", SOURCE.replace("\n", "\r\n").encode("utf-16")),
        ("a.py", SOURCE.replace("\n", "\r").encode("cp1252")),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(name, content):
    assert render(name, decoded(content)) == (False, LINES)


def test_what_cannot_be_highlighted_is_plain_text_or_nothing():
    assert render("a.unknown", "<b>") == (False, ["&lt;b&gt;"])
    assert render("a.ipynb", '{"cells": [<b>') == (False, ['{"cells": [&lt;b&gt;'])
    assert render("a.py", "") == (False, [""])
    assert decoded(b"\x89PNG\0") is None


def test_a_notebook_shows_text_and_none_of_its_own_markup():
    outputs = [
        {"output_type": "stream", "text": ["\x1b[31m<i>\x1b[0m", "\n"]},
        {"output_type": "display_data", "data": {"text/html": "<img>", "text/plain": "table"}},
        {"output_type": "error", "ename": "ValueError", "evalue": "<no>", "traceback": []},
    ]
    cells = [
        {"cell_type": "markdown", "source": "*a* <img> ![b](//c) [d](//e)"},
        {"cell_type": "code", "source": ["x\n", "y"], "outputs": outputs},
        {"cell_type": "raw", "source": "<hr>"},
    ]

    assert render("a.IPYNB", json.dumps({"cells": cells})) == (
        True,
        [
            '<div class="prose"><p><em>a</em> &lt;img&gt; ![b](//c) [d](//e)</p>\n</div>',
            '<pre class="source">x\ny</pre>'
            '<pre class="output">&lt;i&gt;\ntable\nValueError: &lt;no&gt;</pre>',
            '<pre class="source">&lt;hr&gt;</pre>',
        ],
    )
