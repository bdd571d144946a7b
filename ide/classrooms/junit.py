"""Reads the JUnit XML that a test command wrote. A student's code may have had a hand in it."""

import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal
from xml.parsers import expat

from sandboxes.errors import Invalid

Outcome = Literal["passed", "failed", "skipped"]

MAX_BYTES = 16 * 1024 * 1024
MAX_CASES = 10_000
MAX_MESSAGE = 4_000
MAX_NAME = 500
_MAX_ELEMENTS = 200_000
_MAX_DEPTH = 100
_WEIGHT = {"skipped": 0, "passed": 1, "failed": 2}
_COLOUR = re.compile(r"(?:\ufffd|#x1B|&#27;|&#x1[bB];)\[[0-9;]{0,30}[mK]")
_NEXT_REPORT = re.compile(r"(</testsuites?>\s*+)<\?xml\s[^>]{0,100}>")
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_REFERENCE = re.compile(r"&#(?:x([0-9a-fA-F]{1,8})|([0-9]{1,10}));")
_DECLARED = re.compile(rb"""<\?xml[^>]{0,100}encoding=["']([\w.-]{1,30})""")


@dataclass(frozen=True)
class Case:
    name: str
    outcome: Outcome
    message: str


def read(content: bytes) -> list[Case]:
    """One case for each name, in the order of the report."""
    if len(content) > MAX_BYTES:
        raise _too_large(f"is larger than {MAX_BYTES >> 20} MB")
    text = _decode(content).strip()
    if not text:
        raise Invalid("invalid_report", "The test report is empty. The tests may have crashed.")
    # Surefire and Gradle write a file for each class, which `cat` makes one of.
    joined, count = _NEXT_REPORT.subn(r"\1", text)
    if count:
        text = f"<all>{joined.partition('?>')[2] if text.startswith('<?') else joined}</all>"
    report = _Report()
    # With no namespaces and no declarations, nothing in the report can be multiplied.
    parser = expat.ParserCreate()
    parser.buffer_text = True
    parser.StartDoctypeDeclHandler = _refuse_declarations
    parser.StartElementHandler, parser.EndElementHandler = report.start, report.end
    parser.CharacterDataHandler = report.data
    try:
        parser.Parse(text, True)
    except expat.ExpatError as error:
        detail = f"The test report is cut short or is not XML ({error}). Have it written as JUnit."
        raise Invalid("invalid_report", detail) from None
    if not report.is_junit:
        detail = "The test report is XML, but not JUnit's: it has no <testsuite> or <testcase>."
        raise Invalid("invalid_report", detail)
    return list(report.cases.values())


def _refuse_declarations(
    _name: str, _system: str | None, _public: str | None, has_any: bool
) -> None:
    if has_any:
        detail = "The test report declares XML entities or defaults, which JUnit has no use for."
        raise Invalid("invalid_report", detail)


def _too_large(what: str) -> Invalid:
    return Invalid("report_too_large", f"The test report {what}. Run fewer tests, or print less.")


def _decode(content: bytes) -> str:
    """Runners copy a program's output in as it is, with bytes that XML forbids."""
    encoding = "utf-8-sig"
    if content.startswith((b"\xff\xfe", b"\xfe\xff")):
        encoding = "utf-16"
    elif content.startswith((b"<\0", b"\0<")):
        encoding = "utf-16-le" if content[0] else "utf-16-be"
    elif declared := _DECLARED.match(content):
        name = declared[1].decode().lower()
        with suppress(LookupError):
            if re.match(r"iso|windows|cp|latin|shift|euc|gb|big5", name) and "".encode(name) == b"":
                encoding = name
    text = content.decode(encoding, "replace")
    return _REFERENCE.sub(_allowed, _NOT_XML.sub("\ufffd", text))


def _allowed(reference: re.Match[str]) -> str:
    code = int(reference[1], 16) if reference[1] else int(reference[2])
    return "\ufffd" if code > 0x10FFFF or _NOT_XML.match(chr(code)) else reference[0]


def _cut(text: str, limit: int) -> str:
    """A traceback's last lines say the most."""
    return text if len(text) <= limit else "…" + text[1 - limit :]


class _Report:
    """The parser's handlers. It keeps no tree, and only the end of any text."""

    def __init__(self) -> None:
        self.cases: dict[str, Case] = {}
        self.is_junit = False
        self._open: list[tuple[str, dict[str, str]]] = []
        self._elements = self._tests = 0
        self._text = ""
        self._said: dict[str, list[str]] = {}

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        tag = tag.rpartition(":")[2]
        self._elements += 1
        if self._elements > _MAX_ELEMENTS or len(self._open) > _MAX_DEPTH:
            raise _too_large("has too many elements")
        self.is_junit |= tag in ("testsuites", "testsuite", "testcase")
        self._open.append((tag, attributes))
        self._text = ""
        if tag == "testcase":
            self._said = {}
            self._tests += 1
            if self._tests > MAX_CASES:
                raise _too_large(f"has more than {MAX_CASES:,} tests")

    def data(self, text: str) -> None:
        self._text += text
        if len(self._text) > 8 * MAX_MESSAGE:
            self._text = self._text[-2 * MAX_MESSAGE :]

    def end(self, _: str) -> None:
        tag, attributes = self._open.pop()
        if tag == "testcase":
            self._add(self._name(attributes), *self._result(attributes))
        elif self._open and self._open[-1][0] == "testcase":
            summary, text = attributes.get("message", "").strip(), self._text.strip()
            if tag == "skipped" and summary == "true":  # Node's, when no reason was given.
                summary = ""
            if tag == "skipped" and attributes.get("type") == "todo":
                tag = "todo"
            # Most runners repeat the summary in the text, pytest with a prefix on each line.
            is_repeated = summary.partition("\n")[0][:200] in text
            said = text if is_repeated else f"{summary}\n{text}".strip()
            self._said.setdefault(tag, []).append(_COLOUR.sub("", said))
        self._text = ""

    def _name(self, attributes: dict[str, str]) -> str:
        name, owner = (attributes.get(key, "").strip() for key in ("name", "classname"))
        # Node calls every class "test", and tells same-named tests apart by their suites.
        if owner == "test" and not any(
            "hostname" in a and a.get("name") == "pytest" for _, a in self._open
        ):
            suites = [a.get("name", "")[:MAX_NAME] for tag, a in self._open if tag == "testsuite"]
            owner = ".".join(filter(None, suites))
        # Jest and CTest give the name twice.
        parts = [name] if owner == name else [owner, name]
        return _cut(".".join(filter(None, parts)) or "unnamed", MAX_NAME)

    def _result(self, attributes: dict[str, str]) -> tuple[Outcome, str]:
        said, status = self._said, attributes.get("status", "")
        faults = said.get("failure", []) + said.get("error", [])
        if "todo" in said:  # Node runs these, and does not count their failure.
            return "skipped", "todo"
        if faults or status in ("fail", "failed"):
            # CTest says only "Failed", and has the reason in the output.
            if status == "fail" or not any(faults):
                faults += said.get("system-out", []) + said.get("system-err", [])
            return "failed", "\n".join(filter(None, faults))
        if "skipped" in said or status in ("notrun", "disabled", "skipped"):
            return "skipped", "\n".join(filter(None, said.get("skipped", [])))
        return "passed", ""

    def _add(self, name: str, outcome: Outcome, message: str) -> None:
        earlier = self.cases.get(name)
        if earlier and _WEIGHT[earlier.outcome] > _WEIGHT[outcome]:
            return
        if earlier and earlier.outcome == outcome and earlier.message != message:
            message = f"{earlier.message}\n{message}".strip()
        self.cases[name] = Case(name, outcome, _cut(message, MAX_MESSAGE))
