"""Tells a file's kind by its content: Blackboard's .xls is text, and a .csv may be a workbook."""

import re

from ide.classrooms.sheets import charsets
from ide.classrooms.sheets.delimited import Delimited
from ide.classrooms.sheets.table import MAX_BYTES, SAVE_AS, too_large
from ide.classrooms.sheets.workbook import Workbook
from sandboxes.errors import Invalid

_PASTE = "Copy the list in it and paste it as text, or export the class as CSV."
_COMPOUND = b"\xd0\xcf\x11\xe0"
_REFUSED = {
    (_COMPOUND,): f"This is an old binary Office file (.xls or .doc). {SAVE_AS}",
    (b"%PDF",): f"This is a PDF. {_PASTE}",
    (b"{\\rtf",): f"This is a rich text file (.rtf). {_PASTE}",
    (b"\x89PNG", b"\xff\xd8\xff", b"GIF8"): "This is a picture. Type the list, or export a CSV.",
    (b"\x1f\x8b", b"7z\xbc\xaf", b"Rar!"): "This is an archive. Unpack it and choose the sheet.",
}
_MARKUP = re.compile(r"\s*+<(\?xml|!doctype|html|table|meta|head|body|div)[\s>]", re.IGNORECASE)
_JSON = re.compile(r'\s*+(\[\s*+[{"\[]|\{\s*+")')
# An accented letter in UTF-8.
_UTF8_LETTER = re.compile(rb"[a-z]\xc3[\xa0-\xbc]")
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
        detail = (
            "This file is not a workbook, and has bytes that text cannot have, such as NUL. "
            "Download it again, or save the list as .xlsx or CSV."
        )
    elif not source.encoding.startswith("utf") and (found := _UTF8_LETTER.search(content)):
        line = content.count(b"\n", 0, found.start()) + 1
        detail = f"Line {line} is in UTF-8, but others are in another encoding. {SAVE_AS}"
    elif _MARKUP.match(source.text):
        detail = f"This is a web page or XML, whatever its name says. {SAVE_AS}"
    elif _JSON.match(source.text):
        detail = "This is JSON. Export the class as .xlsx or CSV."
    else:
        return Delimited(source)
    raise Invalid("unsupported_file", detail)
