"""The .ipynb format. Reading is lenient, and what is not understood is kept."""

import codecs
import re
from typing import Any, NamedTuple

from guest.notebooks import exact_json, upgrading
from guest.notebooks.outputs import count_in, error_output, mapping, stream_output
from guest.protocol import Message, StreamError

FIRST_MINOR_WITH_IDS = 5
# Well inside Python's limit on recursion, so that whatever opens can be saved.
_MAX_DEPTH = 200


class Layout(NamedTuple):
    indent: str = " "
    newline: str = "\n"
    prefix: bytes = b""


class Parsed(NamedTuple):
    document: Message
    layout: Layout = Layout()
    old_version: int | None = None


def broken(reason: str) -> StreamError:
    return StreamError("broken_notebook", f"This is not a valid notebook: {reason}.")


def parse(content: bytes) -> Parsed:
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise broken(f"byte {error.start:,} is not UTF-8") from None
    if not text.strip():
        cell = new_cell("code", "")
        return Parsed({"cells": [cell], "metadata": {}, "nbformat": 4, "nbformat_minor": 5})
    document = _load(text)
    version = document.get("nbformat")
    if type(version) is not int:
        raise broken("it has no `nbformat` version that is a whole number")
    if version not in (2, 3, 4):
        raise broken(f"it is in format {version}, and only formats 2 to 4 can be read")
    if version < 4:
        try:
            document = upgrading.to_version_4(document)
        except (KeyError, TypeError, AttributeError, ValueError):
            raise broken(f"its worksheets do not follow format {version}") from None
    _check(document)
    start = re.match(r'\{(\r?\n)([ \t]+)"', text)
    prefix = codecs.BOM_UTF8 * content.startswith(codecs.BOM_UTF8)
    layout = Layout(start[2], start[1], prefix) if start else Layout(prefix=prefix)
    return Parsed(document, layout, version if version < 4 else None)


def _load(text: str) -> Message:
    try:
        document = exact_json.loads(text)
    except RecursionError:
        raise broken("its JSON is nested too deeply") from None
    except ValueError as error:
        if re.search(r"^<<<<<<< ", text, re.M):
            raise broken("it has the markers of a Git merge conflict") from None
        if text.startswith("version https://git-lfs"):
            raise broken("it is a Git LFS pointer. Run `git lfs pull`") from None
        raise broken(f"it is not JSON ({error})") from None
    if not isinstance(document, dict):
        raise broken("it is not a JSON object")
    if exact_json.is_deeper_than(document, _MAX_DEPTH):
        raise broken("its JSON is nested too deeply")
    return document


def _check(document: Message) -> None:
    if not isinstance(document.get("cells"), list):
        raise broken("it has no list of `cells`")
    for number, cell in enumerate(document["cells"], 1):
        if not isinstance(cell, dict) or not isinstance(cell.get("cell_type"), str):
            raise broken(f"cell {number} has no `cell_type`")
        if joined(cell.get("source") or "") is None:
            raise broken(f"the `source` of cell {number} is not text")
        outputs = cell.get("outputs") or []
        if not isinstance(outputs, list) or not all(isinstance(each, dict) for each in outputs):
            raise broken(f"the `outputs` of cell {number} are not a list of objects")


def write(document: Message, layout: Layout) -> bytes:
    text = exact_json.dumps(document, layout.indent, layout.newline) + layout.newline
    return layout.prefix + exact_json.encode(text)


def has_ids(document: Message) -> bool:
    minor = document.get("nbformat_minor")
    return type(minor) is int and minor >= FIRST_MINOR_WITH_IDS


def new_cell(cell_type: str, source: str) -> Message:
    return retyped({"metadata": {}, "source": lines(source)}, cell_type)


def retyped(cell: Message, cell_type: str) -> Message:
    is_code = cell_type == "code"
    foreign = ("attachments",) if is_code else ("execution_count", "outputs")
    own: Message = {"execution_count": None, "outputs": []} if is_code else {}
    kept = {field: value for field, value in cell.items() if field not in foreign}
    return dict(sorted((kept | own | {"cell_type": cell_type}).items()))


def joined(text: Any) -> str | None:
    if isinstance(text, list) and all(isinstance(line, str) for line in text):
        return "".join(text)
    return text if isinstance(text, str) else None


def lines(text: str) -> list[str]:
    return text.splitlines(keepends=True)


def _is_json(mime: str) -> bool:
    return mime == "application/json" or mime.endswith("+json")


def shown_bundle(bundle: Any) -> Message:
    return {
        mime: value if _is_json(mime) or (text := joined(value)) is None else text
        for mime, value in mapping(bundle).items()
    }


def shown_output(stored: Message) -> Message:
    """With every field that a client needs, whatever the file lacks."""
    kind = stored.get("output_type")
    if kind == "stream":
        return stream_output(str(stored.get("name") or "stdout"), joined(stored.get("text")) or "")
    if kind == "error":
        return error_output(stored.get("ename"), stored.get("evalue"), stored.get("traceback"))
    data, metadata = shown_bundle(stored.get("data")), mapping(stored.get("metadata"))
    if kind == "execute_result":
        fields = {"output_type": kind, "execution_count": count_in(stored)}
        return {"data": data, "metadata": metadata, **fields}
    if kind != "display_data":
        data = data or {"text/plain": f"[An output of the unknown type {str(kind)[:80]!r}]"}
    return {"data": data, "metadata": metadata, "output_type": "display_data"}


def stored_output(output: Message) -> Message:
    """With text in lines, as Jupyter writes it for the sake of diffs."""
    if "text" in output:
        return output | {"text": lines(output["text"])}
    if "data" not in output:
        return output
    data = dict(output["data"])
    for mime, value in data.items():
        is_text = mime.startswith("text/") or mime in ("application/javascript", "image/svg+xml")
        if is_text and isinstance(value, str):
            data[mime] = lines(value)
    return output | {"data": data}
