"""Notebooks in formats 2 and 3, which IPython wrote until 2015."""

from contextlib import suppress
from typing import Any

from guest.notebooks import exact_json
from guest.protocol import Message

_MIME_TYPES = {
    "text": "text/plain",
    "html": "text/html",
    "svg": "image/svg+xml",
    "png": "image/png",
    "jpeg": "image/jpeg",
    "latex": "text/latex",
    "json": "application/json",
    "javascript": "application/javascript",
    "pdf": "application/pdf",
}


def to_version_4(old: Message) -> Message:
    new = dict(old)
    cells = [_cell(cell) for sheet in new.pop("worksheets") for cell in sheet["cells"]]
    # The signature would no longer match, and format 4 takes the name from the file.
    metadata = {
        field: value
        for field, value in old.get("metadata", {}).items()
        if field not in ("name", "signature")
    }
    new.pop("orig_nbformat", None)
    new.pop("orig_nbformat_minor", None)
    return _sorted(new | {"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5})


def _cell(old: Message) -> Message:
    cell: Message = old | {"metadata": dict(old.get("metadata", {}))}
    cell.pop("rendered", None)
    source = _text(cell.pop("input" if cell["cell_type"] == "code" else "source", ""))
    if cell["cell_type"] == "code":
        cell.pop("language", None)
        if "collapsed" in cell:
            cell["metadata"]["collapsed"] = cell.pop("collapsed")
        cell["execution_count"] = _count(cell)
        cell["outputs"] = [_sorted(_output(dict(each))) for each in cell.get("outputs", [])]
    elif cell["cell_type"] == "heading":
        source = f"{'#' * min(cell.pop('level', 1), 6)} {' '.join(source.splitlines())}"
    renamed = {"heading": "markdown", "html": "markdown", "plaintext": "raw"}
    cell["cell_type"] = renamed.get(cell["cell_type"], cell["cell_type"])
    return _sorted(cell | {"source": source.splitlines(keepends=True)})


def _output(old: Message) -> Message:
    kind = old.pop("output_type")
    if kind == "pyerr":
        return old | {"output_type": "error"}
    if kind == "stream":
        name, text = old.pop("stream", "stdout"), _text(old.get("text", ""))
        return old | {"output_type": kind, "name": name, "text": text.splitlines(keepends=True)}
    if kind not in ("pyout", "display_data"):
        return old | {"output_type": kind}
    count = _count(old)
    metadata = _by_mime_type(old.pop("metadata", {}))
    data: Message = {mime: _text(value) for mime, value in _by_mime_type(old).items()}
    with suppress(KeyError, ValueError):
        data["application/json"] = exact_json.loads(data["application/json"])
    new = {"output_type": kind, "data": _sorted(data), "metadata": metadata}
    result = {"output_type": "execute_result", "execution_count": count}
    return new | result if kind == "pyout" else new


def _count(old: Message) -> int | None:
    """It was `*` for a cell that was running."""
    return count if type(count := old.pop("prompt_number", None)) is int else None


def _by_mime_type(fields: Message) -> Message:
    return {_MIME_TYPES.get(name, name): value for name, value in fields.items()}


def _text(value: Any) -> Any:
    """The first versions left the line ends out of a list of lines."""
    if not isinstance(value, list):
        return value
    return ("" if value and value[0].endswith(("\n", "\r")) else "\n").join(value)


def _sorted(fields: Message) -> Message:
    return dict(sorted(fields.items()))
