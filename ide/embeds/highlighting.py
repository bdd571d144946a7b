"""Files as HTML. Run as a program, because a lexer can be made to take for ever.

It reads a JSON object of paths and texts, and writes a line of JSON for each file that it finishes.
"""

import json
import re
import sys
from contextlib import suppress
from functools import cache
from html import escape
from typing import Any

from markdown_it import MarkdownIt
from pygments.lexer import Lexer
from pygments.lexers import get_lexer_by_name, get_lexer_for_filename
from pygments.lexers.special import TextLexer
from pygments.token import Token
from pygments.util import ClassNotFound

MAX_OUTPUT = 4000
_COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
# The first that holds a token names its class.
_CLASSES: tuple[tuple[Any, str], ...] = (
    (Token.Comment, "comment"),
    (Token.Literal.String, "string"),
    (Token.Literal.Number, "number"),
    (Token.Keyword.Constant, "number"),
    (Token.Keyword.Type, "type"),
    (Token.Keyword, "keyword"),
    (Token.Operator.Word, "keyword"),
    (Token.Name.Function, "function"),
    (Token.Name.Decorator, "function"),
    (Token.Name.Class, "type"),
    (Token.Name.Tag, "keyword"),
    (Token.Name.Attribute, "property"),
    (Token.Generic.Heading, "keyword"),
    (Token.Generic.Subheading, "keyword"),
)
# No raw HTML, and nothing that would load from another site.
_MARKDOWN = MarkdownIt("js-default").disable(["image", "link", "autolink"])


def plain_lines(text: str) -> list[str]:
    return lines(text, TextLexer(stripnl=False))


def lines(text: str, lexer: Lexer) -> list[str]:
    done: list[list[str]] = [[]]
    for token, value in lexer.get_tokens(text):
        kind = _class_of(token)
        for index, piece in enumerate(escape(value, quote=False).split("\n")):
            if index:
                done.append([])
            if piece:
                done[-1].append(f'<span class="{kind}">{piece}</span>' if kind else piece)
    # A lexer ends its text with a line break.
    return ["".join(pieces) for pieces in (done if done[-1] else done[:-1])]


@cache
def _class_of(token: Any) -> str | None:
    return next((name for family, name in _CLASSES if token in family), None)


def cells(text: str) -> list[str]:
    notebook = json.loads(text)
    metadata = notebook.get("metadata", {})
    language = metadata.get("language_info", {}).get("name")
    lexer = _lexer(get_lexer_by_name, language or metadata.get("kernelspec", {}).get("language"))
    return [_cell(cell, lexer) for cell in notebook["cells"]]


def _cell(cell: dict[str, Any], lexer: Lexer) -> str:
    source = "".join(cell["source"])
    if cell["cell_type"] == "markdown":
        return f'<div class="prose">{_MARKDOWN.render(source)}</div>'
    code = "\n".join(lines(source, lexer) if cell["cell_type"] == "code" else plain_lines(source))
    printed = "\n".join(filter(None, map(_printed, cell.get("outputs", ()))))[:MAX_OUTPUT]
    output = f'<pre class="output">{escape(printed)}</pre>' if printed else ""
    return f'<pre class="source">{code}</pre>{output}'


def _printed(output: dict[str, Any]) -> str:
    text = output.get("text") or output.get("data", {}).get("text/plain", "")
    if output.get("output_type") == "error":
        text = f"{output['ename']}: {output['evalue']}"
    return _COLOUR.sub("", "".join(text)).rstrip("\n")


def _lexer(find: Any, name: str | None) -> Lexer:
    # As it is first, because `a.C` is not in the language of `a.c`.
    for spelling in (name, name.lower()) if name else ("python",):
        with suppress(ClassNotFound):
            found: Lexer = find(spelling, stripnl=False)
            return found
    return TextLexer(stripnl=False)


def render(path: str, text: str) -> tuple[bool, list[str]]:
    """Whether it is a notebook, and its parts. A broken notebook is shown as text."""
    if path.lower().endswith(".ipynb"):
        try:
            return True, cells(text)
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            return False, plain_lines(text)
    return False, lines(text, _lexer(get_lexer_for_filename, path))


if __name__ == "__main__":
    for _path, _text in json.load(sys.stdin).items():
        print(json.dumps([_path, *render(_path, _text)]), flush=True)
