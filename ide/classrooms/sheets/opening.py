"""Tells a file's kind by its content: Blackboard's .xls is text, and a .csv may be a workbook."""

import re

from ide.classrooms.sheets import charsets
from ide.classrooms.sheets.delimited import Delimited
from ide.classrooms.sheets.table import MAX_BYTES, too_large
from ide.classrooms.sheets.workbook import Workbook
from sandboxes.errors import Invalid

_SAVE_AS = "Open it in your spreadsheet program and save it as .xlsx or CSV."
_PASTE = "Copy the list in it and paste it as text, or export the class as CSV."
_COMPOUND = b"\xd0\xcf\x11\xe0"
_REFUSED = {
    (_COMPOUND,): f"This is an old binary Office file (.xls or .doc). {_SAVE_AS}",
    (b"%PDF",): f"This is a PDF. {_PASTE}",
    (b"{\\rtf",): f"This is a rich text file (.rtf). {_PASTE}",
    (b"\x89PNG", b"\xff\xd8\xff", b"GIF8"): "This is a picture. Type the list, or export a CSV.",
    (b"\x1f\x8b", b"7z\xbc\xaf", b"Rar!"): "This is an archive. Unpack it and choose the sheet.",
}
_MARKUP = re.compile(r"\s*+<(\?xml|!doctype|html|table|meta|head|body|div)[\s>]", re.IGNORECASE)
_JSON = re.compile(r'\s*+(\[\s*+[{"\[]|\{\s*+")')
_CONTROL = re.compile(r"[\x01-\x08\x0e-\x19]")


def open_table(content: bytes) -> Delimited | Workbook:
    if len(content) > MAX_BYTES:
        raise too_large(f"more than {MAX_BYTES >> 20} MB")
    table = Workbook(content) if content.startswith(b"PK\x03\x04") else _text(content)
    if not any(map(any, table.rows)):
        raise Invalid("empty_file", "This file is empty. Choose the file that lists your students.")
    return table


def _text(content: bytes) -> Delimited:
    if content.startswith(_COMPOUND) and "EncryptedPackage".encode("utf-16-le") in content:
        detail = "This workbook has a password. Save a copy without one and use that."
        raise Invalid("unsupported_file", detail)
    for starts, detail in _REFUSED.items():
        if content.startswith(starts):
            raise Invalid("unsupported_file", detail)
    source = charsets.decode(content)
    if source is None or len(_CONTROL.findall(source.text[:1000])) > 5:
        detail = "This file is not readable text or a workbook. Save the list as .xlsx or CSV."
    elif _MARKUP.match(source.text):
        detail = f"This is a web page or XML, whatever its name says. {_SAVE_AS}"
    elif _JSON.match(source.text):
        detail = "This is JSON. Export the class as .xlsx or CSV."
    else:
        return Delimited(source)
    raise Invalid("unsupported_file", detail)
