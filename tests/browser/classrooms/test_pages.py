"""A classroom's pages: letting people in, and setting an assignment up."""

import re
import secrets

import pytest
from playwright.sync_api import expect

from tests.browser.screens import assert_accessible, button
from tests.classrooms.support import DOUBLING, Class, Student, ok, write

HANDOUT_MS = 120_000


def field(scope, label):
    return scope.get_by_label(label, exact=True)


def dialog(page, name):
    return page.get_by_role("dialog", name=name)


def choose(page, menu, item):
    button(page, menu).click()
    page.get_by_role("menuitem", name=item).click()


@pytest.fixture
def room(server, api):
    made = Class(server, api, time_zone="Asia/Tokyo")
    yield made
    api.delete(made.url)


def test_a_teacher_makes_a_class_and_lets_students_in(api, page, new_page):
    page.get_by_role("link", name="Classrooms").click()
    button(page, "New classroom").click()
    field(page, "Name").fill("Programming 1")
    button(page, "Create").click()
    expect(page.get_by_role("list", name="First steps")).to_be_visible()
    assert_accessible(page)
    classroom = f"/classrooms/{page.url.rpartition('/')[2]}"

    button(page, "Add students").click()
    button(page, "Import a roster").click()
    pdf = {"name": "class.pdf", "mimeType": "application/pdf", "buffer": b"%PDF-1.7\n"}
    field(page, "Roster file").set_input_files(pdf)
    expect(page.get_by_role("alert")).to_contain_text("PDF")
    button(page, "Back").click()
    field(page, "Or paste a list").fill("Ng,Mei\nHaddad,Omar\nHaddad,Omar\n")
    button(page, "Preview").click()
    expect(page.get_by_role("alert")).to_contain_text("could each be a first name")
    field(page, "Last name").select_option("0")
    field(page, "First name").select_option("1")
    expect(page.get_by_role("cell", name="Mei Ng")).to_be_visible()
    expect(page.get_by_text("Row 3: This repeats the name in row 2")).to_be_visible()
    assert_accessible(page, "dialog[open]")
    button(page, "Add 2 students").click()
    button(page, "Make sign-in slips").click()
    slips = dialog(page, "Sign-in slips")
    slip = slips.get_by_role("listitem").filter(has_text="Mei Ng").get_by_role("definition")
    expect(slip).to_have_count(3)
    url, username, password = slip.all_inner_texts()
    page.emulate_media(media="print")
    expect(page.get_by_role("heading")).to_have_text(["Mei Ng", "Omar Haddad"])
    page.emulate_media(media="screen")
    button(slips, "Done").click()

    mei = new_page()
    mei.goto(url)
    field(mei, "Username").fill(username)
    field(mei, "Password").fill(password)
    button(mei, "Sign in").click()
    mei.get_by_role("link", name="Programming 1").click()
    expect(mei.get_by_text("No assignments yet")).to_be_visible()

    button(page, "Show on a projector").click()
    projector = dialog(page, "Join Programming 1")
    zoe = new_page()
    zoe.goto("/c")
    code = projector.get_by_text(re.compile(r"^\w{4}-\w{4}$")).inner_text()
    field(zoe, "Classroom code").fill(code)
    button(zoe, "Continue").click()
    field(zoe, "Your name").fill("Zoë Müller")
    field(zoe, "Username").fill(f"zoe{secrets.token_hex(4)}")
    for label in ("Password", "Repeat the password"):
        field(zoe, label).fill("a long walk home")
    assert_accessible(zoe)
    button(zoe, "Join").click()
    expect(projector).to_contain_text("3 students so far")
    button(projector, "Close").click()

    choose(page, "Actions for Mei Ng", "Remove")
    button(page, "Remove").click()
    expect(mei.get_by_text("This classroom is gone")).to_be_visible()
    expect(page.get_by_role("row", name="Mei Ng")).to_contain_text("Removed")
    assert_accessible(page)

    page.get_by_role("tab", name="Settings").click()
    field(page, "Internet access").select_option("allowlist")
    field(page, "Allowed hosts").fill("not a host")
    button(page, "Save").click()
    expect(page.get_by_role("alert")).to_contain_text("not a host")
    field(page, "Allowed hosts").fill("pypi.org\n")
    button(page, "Save").click()
    expect(page.get_by_text("Saved the settings")).to_be_visible()
    saved = ok(api.get(classroom))["settings"]
    assert saved["network"] == {"egress": "allowlist", "allow": ["pypi.org"]}

    button(page, "Delete the classroom").click()
    field(page, "Type the classroom's name").fill("Programming 1")
    button(page, "Delete").click()
    expect(page.get_by_role("heading", name="Teach a class")).to_be_visible()


def test_an_assignment_is_set_up_published_started_and_fixed(server, api, room, page, new_page):
    account = server.new_user()
    mei = Student(server.client(account))
    ok(mei.api.post("/memberships", json={"code": room.record["settings"]["code"], "name": "Mei"}))
    assignment = room.assign({"main.py": DOUBLING, "hidden_answer.py": "print(4)\n"})
    hers = new_page(account)
    hers.goto(room.url)
    expect(hers.get_by_text("No assignments yet")).to_be_visible()

    page.goto(f"{room.url}{assignment['api']}")
    field(page, "Instructions").fill("## Double it")
    field(page, "Due").fill("2099-03-02T17:00")
    button(page, "Add a check").click()
    check = dialog(page, "Add a check")
    for label, text in {"Name": "Two", "Input": "2", "Expected output": "4", "Points": "3"}.items():
        field(check, label).fill(text)
    button(check, "Add").click()
    expect(page.get_by_role("list", name="Checks")).to_contain_text("3 points")
    # That reloaded the assignment, which must not cost what was typed.
    expect(page.get_by_role("heading", name="Double it")).to_be_visible()
    assert_accessible(page)

    button(page, "Publish").click()
    plan = dialog(page, "Publish Loops")
    expect(field(plan, "Students get")).to_contain_text("main.py", timeout=HANDOUT_MS)
    expect(field(plan, "Students get")).not_to_contain_text("hidden_answer.py")
    expect(field(plan, "Only grading gets")).to_have_text("hidden_answer.py")
    button(plan, "Publish").click()
    expect(hers.get_by_role("listitem")).to_contain_text("Not started")
    assert ok(api.get(assignment["api"]))["due_at"] == "2099-03-02T08:00:00Z"

    hers.get_by_role("link", name="Loops").click()
    expect(hers.get_by_role("heading", name="Double it")).to_be_visible()
    assert_accessible(hers)
    button(hers, "Start Loops").dblclick()
    hers.wait_for_url("**/s/*", wait_until="commit")
    opened = hers.url
    hers.goto(room.url)
    mei.start(assignment, {"main.py": DOUBLING.replace("print(n)", "print(n + n)")})
    assert opened.endswith(mei.sandbox["id"])
    expect(hers.get_by_role("listitem")).to_contain_text("In progress")

    fixed = DOUBLING.replace("print(n)", "print(n)  # Change this.")
    write(api, assignment["source"], {"main.py": fixed, "data.txt": "2\n"})
    button(page, "Push a fix").click()
    foreseen = dialog(page, "Push a fix").get_by_role("row", name="Mei")
    expect(foreseen).to_contain_text("Would conflict", timeout=HANDOUT_MS)
    assert mei.sh("test -e data.txt || echo absent").strip() == "absent"
    assert_accessible(page, "dialog[open]")
    button(page, "Push the fix").click()
    result = dialog(page, "The fix is pushed").get_by_role("row", name="Mei")
    expect(result).to_contain_text(
        re.compile("Conflict.*main.py.*data.txt added"), timeout=HANDOUT_MS
    )
    assert mei.sh("cat data.txt").strip() == "2"
