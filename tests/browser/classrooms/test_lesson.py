"""One whole lesson through the real screens, with a teacher and two students."""

import re
import secrets

import pytest
from playwright.sync_api import expect

from tests.browser.screens import assert_accessible
from tests.browser.workbench.driver import Workbench
from tests.classrooms.support import DOUBLING, SOLVED, ok
from tests.support.server import eventually

TITLE = "Doubling"
# A hidden test feeds it to the program, whose error then quotes it.
MARKER = "s3cr3t-m4rk3r"
FIXED = DOUBLING.replace("input()", "input().strip()")


def press(where, name):
    where.get_by_role("button", name=name, exact=True).click()


def fill(where, fields):
    for label, text in fields.items():
        where.get_by_label(label, exact=True).fill(text)


def answer(page, action, fields=None):
    """Fill in the dialog, and go ahead."""
    fill(page.get_by_role("dialog"), fields or {})
    press(page.get_by_role("dialog"), action)


def notice(page, text):
    return page.locator(".notice", has_text=text)


def workbench(page, api=None):
    """That of the sandbox that `page` is going to."""
    page.wait_for_url("**/s/*")
    return Workbench(page, api, page.url.rpartition("/")[2])


def in_new_tab(page, control, api=None):
    with page.expect_popup() as opened:
        control.click()
    return workbench(opened.value, api)


class Student:
    """Joins with only the code, and remembers all that the server tells their browser."""

    def __init__(self, page, name, code):
        self.page = page
        self.panel = page.get_by_role("region", name="Assignment", exact=True)
        self.addresses, self.frames = set(), []
        page.context.on("request", self._note_request)
        page.on("websocket", lambda ws: ws.on("framereceived", lambda f: self.frames.append(f)))
        page.goto("/c")
        fill(page, {"Classroom code": code})
        press(page, "Continue")
        expect(page.get_by_role("heading", name="Join Programming 1")).to_be_visible()
        expect(page.get_by_label("Email")).to_have_count(0)
        fill(page, {"Your name": name, "Username": f"s-{secrets.token_hex(4)}"})
        fill(page, dict.fromkeys(["Password", "Repeat the password"], secrets.token_hex(10)))
        press(page, "Join")
        expect(page.get_by_text("No assignments yet")).to_be_visible()

    def _note_request(self, request):
        if request.method == "GET" and "/static/" not in request.url:
            self.addresses.add(request.url)

    def start(self):
        press(self.page, f"Start {TITLE}")
        self.ide = workbench(self.page)
        expect(self.panel.locator("strong")).to_have_text("twice")
        self.ide.expect_prompt()
        self.ide.edit("main.py")

    def replace_line(self, old, new):
        self.ide.text.locator(".cm-line", has_text=old).click()
        self.ide.press("End", "Shift+Home")
        self.page.keyboard.insert_text(new)

    def expect_code(self, code):
        self.ide.expect_lines(*code.split("\n"))

    def run_tests(self, summary):
        press(self.panel, "Run tests")
        expect(self.panel.get_by_text(summary)).to_be_visible()

    def submit(self):
        press(self.panel, "Submit")
        answer(self.page, "Submit")
        handed_in = self.panel.get_by_role("list", name="Submissions").get_by_role("listitem")
        expect(handed_in).to_have_count(1)

    def audit(self):
        assert_accessible(self.page, "[data-area=assignment], .notice")

    def all_they_are_told(self):
        again = [self.page.request.get(url).body() for url in sorted(self.addresses)]
        return str([self.frames, again])


@pytest.fixture
def teacher(tab, api):
    yield tab
    for classroom in ok(api.get("/classrooms"))["items"]:
        api.delete(f"/classrooms/{classroom['id']}")


@pytest.mark.timeout(600)
def test_a_whole_lesson(teacher, api, new_page):
    code = create_the_class(teacher)
    ada, ben = Student(new_page(), "Ada", code), Student(new_page(), "Ben", code)
    source = prepare_and_publish(teacher, api)
    ada.start()
    ben.start()
    ask_for_help(ada)
    watch_from_the_grid(teacher, ada)
    present(teacher, api, ben)
    push_a_fix(teacher, source, ada, ben)
    ada.submit()
    ben.submit()
    mark_and_return(teacher)
    read_the_marks(ada, ben)
    look_for_the_hidden_test(ada)


def create_the_class(teacher):
    teacher.goto("/classrooms")
    press(teacher, "New classroom")
    answer(teacher, "Create", {"Name": "Programming 1"})
    return teacher.get_by_role("region", name="Joining").locator(".join-code").inner_text()


def prepare_and_publish(teacher, api):
    press(teacher, "New assignment")
    answer(teacher, "Create", {"Title": TITLE})
    source = in_new_tab(teacher, teacher.get_by_role("link", name="Open the sandbox"), api)
    expect(notice(source.page, f"You are preparing {TITLE}")).to_contain_text("not published")
    source.expect_prompt()
    source.write("main.py", DOUBLING)
    source.write("secret.txt", MARKER)
    source.page.close()

    checks = teacher.get_by_role("list", name="Checks").get_by_role("listitem")
    press(teacher, "Add a check")
    answer(teacher, "Add", {"Name": "Doubles 21", "Input": "21", "Expected output": "42"})
    expect(checks).to_have_count(1)
    press(teacher, "Add a check")
    teacher.get_by_role("dialog").get_by_role("checkbox", name="Hidden").check()
    answer(teacher, "Add", {"Name": "Takes words", "Command": "python main.py <secret.txt"})
    expect(checks).to_have_count(2)
    fill(teacher, {"Instructions": "Print **twice** the number.", "Hidden files": "secret.txt"})
    press(teacher, "Publish")
    expect(teacher.get_by_role("list", name="Only grading gets")).to_have_text("secret.txt")
    answer(teacher, "Publish")
    expect(teacher.get_by_role("dialog")).to_have_count(0)
    return source


def ask_for_help(ada):
    ada.replace_line("print", "print(3 * n)")
    ada.run_tests("0 of 1 test passed")
    expect(ada.panel.get_by_role("list", name="Visible tests")).to_contain_text("63")
    press(ada.panel, "Raise hand")
    answer(ada.page, "Raise hand", {"Your question": "Why 63?"})
    expect(ada.panel.get_by_text("Your hand is raised")).to_be_visible()


def watch_from_the_grid(teacher, ada):
    teacher.get_by_role("tab", name="Live").click()
    tiles = teacher.get_by_role("list", name="Students").get_by_role("button")
    expect(tiles).to_have_text([re.compile("Ada.*0/1 tests"), re.compile("Ben")])
    hand = teacher.get_by_role("list", name="Raised hands").get_by_role("listitem")
    expect(hand).to_contain_text("Why 63?")
    visit = in_new_tab(teacher, hand.get_by_role("button", name="Watch"))
    expect(notice(visit.page, "You are watching Ada")).to_be_visible()
    expect(notice(ada.page, "is watching")).to_be_visible()
    ada.audit()

    visit.row("main.py").click()
    expect(visit.text).to_contain_text("print(3 * n)")
    ada.replace_line("print", "print(2 * n)")
    expect(visit.text).to_contain_text("print(2 * n)")
    press(visit.page, "Lower hand")
    expect(ada.ide.button("Raise hand")).to_be_visible()
    press(visit.page, "Leave")
    expect(notice(ada.page, "is watching")).to_have_count(0)
    # Chromium may never close a page that is in the middle of a navigation.
    visit.page.wait_for_url("**/assignments/*")
    visit.page.close()
    ada.run_tests("1 of 1 test passed")
    expect(tiles.first).to_contain_text("Passing")


def present(teacher, api, ben):
    press(teacher, "Present")
    answer(teacher, "Present")
    shown = in_new_tab(ben.page, ben.ide.button("Watch the presentation"), api)
    expect(notice(shown.page, "You are watching a presentation")).to_be_visible()
    shown.row("main.py").click()
    expect(shown.editor.get_by_text("Read-only")).to_be_visible()
    expect(shown.row("secret.txt")).to_have_count(0)
    shown.write("main.py", "# Follow me")
    shown.expect_lines("# Follow me")
    press(teacher, "Stop presenting")
    expect(shown.page.get_by_text("The presentation has ended")).to_be_visible()
    expect(ben.ide.button("Watch the presentation")).to_have_count(0)
    shown.page.close()


def push_a_fix(teacher, source, ada, ben):
    """Ben has changed the very line that it changes."""
    ben.replace_line("input", "n = 21")
    saved = f"/api/v1/sandboxes/{ben.ide.id}/files?path=main.py"
    eventually(lambda: "n = 21" in ben.page.request.get(saved).text())
    source.write("main.py", FIXED)
    teacher.get_by_role("tab", name="Setup").click()
    press(teacher, "Push a fix")
    results = teacher.get_by_role("dialog").get_by_role("row")
    expect(results.filter(has_text="Ben")).to_contain_text("Would conflict")
    answer(teacher, "Push the fix", {"Note to students": "Spaces are now ignored."})
    expect(results.filter(has_text="Ada")).to_contain_text("Updated")
    answer(teacher, "Done")

    expect(notice(ada.page, "Your teacher sent a fix")).to_contain_text("Your work was kept.")
    ada.expect_code(SOLVED.replace("input()", "input().strip()"))
    expect(notice(ben.page, "Your teacher sent a fix")).to_contain_text("1 conflict: main.py")
    press(ben.page, "Show the fix")
    expect(ben.panel).to_contain_text("Spaces are now ignored.")
    expect(ben.panel.get_by_role("list", name="Changed files")).to_contain_text("kept: line 1")
    ben.expect_code(DOUBLING.replace("int(input())", "21"))
    ben.ide.row("main.py").click(button="right")
    ben.ide.choose("Reset to the handout")
    answer(ben.page, "Reset")
    ben.expect_code(FIXED)


def mark_and_return(teacher):
    teacher.get_by_role("tab", name="Grading").click()
    students = teacher.get_by_role("list", name="Students").get_by_role("button")
    expect(students).to_have_text(["Ada 1 Graded", "Ben 0 Graded"])
    marks = teacher.get_by_role("region", name="Ada").get_by_role("region", name="Marks")
    expect(marks).to_contain_text(MARKER)
    fill(marks, {"Comment": "Words were not asked for."})
    press(marks, "Add comment")
    expect(marks.get_by_role("list", name="Comments")).to_be_visible()
    fill(marks, {"Points for Takes words": "0.5"})
    teacher.keyboard.press("Enter")
    expect(marks.get_by_label("Score", exact=True)).to_have_value("1.5")
    press(marks, "Return")


def read_the_marks(ada, ben):
    press(ada.page, "Show marks")
    expect(ada.panel).to_contain_text("1.5 out of 2")
    expect(ada.panel.get_by_role("list", name="Comments")).to_contain_text("not asked for")
    hidden = ada.panel.get_by_role("listitem").filter(has_text="Takes words")
    expect(hidden).to_have_text("Takes words Failed Hidden Set by the teacher0.5 / 1")
    ada.audit()
    expect(ben.ide.button("Marks")).to_have_count(0)


def look_for_the_hidden_test(ada):
    # Neither the command nor the shell's history of it may hold the marker whole.
    ada.ide.run(f"sudo grep -rlF {MARKER[:4]}''{MARKER[4:]} /home /tmp /root; echo found: $?")
    ada.ide.expect_output("found: 1")
    assert MARKER not in ada.page.content()
    ada.page.get_by_role("link", name="Programming 1").click()
    ada.page.get_by_role("link", name="See feedback").click()
    expect(ada.page.get_by_text("Words were not asked for.")).to_be_visible()
    seen = ada.all_they_are_told()
    assert "Takes words" in seen
    assert MARKER not in seen + ada.page.content()
