"""The samples are real runners' reports, less their stack frames, paths and properties."""

import pytest

from ide.classrooms import junit
from tests.classrooms.sheets import SAMPLES, refusal

PASSED = ("passed", "")
REPORTS = {
    "pytest": {
        "test_shop.test_adds": PASSED,
        "test_shop.test_total": ("failed", "AssertionError: Zoë <&> red\n"),
        "test_shop.test_setup": ("failed", "no stock file"),
        "test_shop.test_teardown": ("failed", "left a mess"),
        "test_shop.test_both": ("failed", "AssertionError\nfailed on teardown"),
        "test_shop.test_later": ("skipped", "later"),
        "test_shop.test_known": ("skipped", ""),
        "test_shop.test_words[a b]": PASSED,
        "test_shop.test_words[a  b]": ("failed", "'a  b' == 'a b'"),
        "test_shop.TestCart.test_adds": PASSED,
    },
    "node": {
        "adds": PASSED,
        "cart.adds": ("failed", "2 == 3"),
        "cart.later": ("skipped", ""),
        "cart.some day": ("skipped", "todo"),
        "till.adds": PASSED,
        "parent.child": PASSED,
    },
    "jest": {
        "adds": PASSED,
        "cart adds": ("failed", "Expected: 3\nReceived: 2"),
        "cart later": ("skipped", ""),
        "cart some day": PASSED,  # jest-junit writes a todo as it does a pass.
    },
    "go": {
        "shop.TestAdds": PASSED,
        "shop.TestCart": ("failed", "Failed"),
        "shop.TestCart/empty": PASSED,
        "shop.TestCart/full": ("failed", "got 2, want 3"),
        "shop.TestLater": ("skipped", "later"),
    },
    "surefire": {
        "ShopTest.adds": PASSED,
        "ShopTest.flaky": PASSED,
        "ShopTest.later": ("skipped", "later"),
        "ShopTest.total": ("failed", "expected: <3> but was: <2>"),
        "ShopTest.throwsUp": ("failed", "no stock"),
    },
    "ctest": {
        "adds": PASSED,
        "total": ("failed", "got 2, want 3"),
        "later": ("skipped", ""),
        "unbuilt": ("skipped", "Unable to find executable"),
    },
}


def report(runner):
    return (SAMPLES / "junit" / f"{runner}.xml").read_bytes()


def suite(cases):
    return b"<testsuite>%s</testsuite>" % cases


@pytest.mark.parametrize("runner", REPORTS)
def test_a_real_runners_report(runner):
    cases = junit.read(report(runner))
    assert [case.name for case in cases] == list(REPORTS[runner])
    for case in cases:
        outcome, said = REPORTS[runner][case.name]
        assert case.outcome == outcome, case
        assert said in case.message if said else not case.message, case


def test_encodings_change_nothing_and_reports_can_be_joined():
    text, cases = report("pytest").decode(), junit.read(report("pytest"))
    for encoding in ("utf-8-sig", "utf-16", "utf-16-be", "iso-8859-1"):
        assert junit.read(text.replace("utf-8", encoding).encode(encoding)) == cases
    joined = junit.read(report("surefire") + report("pytest") + report("go"))
    assert joined == junit.read(report("surefire")) + cases + junit.read(report("go"))


def test_what_a_program_printed_spoils_nothing():
    printed = b"x" * 100_000 + b"\x1b[31mred\x1b[0m \0 \xff ]]\x1b[m>"
    case = b'<testcase name="a"><failure><![CDATA[%s]]> &#1;</failure></testcase>' % printed
    [found] = junit.read(suite(case + b'<testcase name="a"/>'))
    assert (found.outcome, len(found.message)) == ("failed", junit.MAX_MESSAGE)
    assert found.message.endswith("xred \ufffd \ufffd ]]> \ufffd")


def test_a_broken_or_hostile_report_is_refused():
    for content, code, cause in [
        (b" \n", "invalid_report", "empty"),
        (report("go")[:300], "invalid_report", "cut short"),
        (b"ok 1 - adds", "invalid_report", "not XML"),
        (b"<coverage/>", "invalid_report", "not JUnit"),
        (b'<!DOCTYPE a [<!ENTITY b "c">]>' + suite(b"&b;"), "invalid_report", "entities"),
        (suite(b"<a>" * 200), "report_too_large", "elements"),
        (suite(b'<testcase name="a"/>' * 10_001), "report_too_large", "10,000 tests"),
        (bytes(junit.MAX_BYTES + 1), "report_too_large", "MB"),
    ]:
        assert cause in refusal(code, junit.read, content)
