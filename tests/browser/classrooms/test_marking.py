"""The teacher's Live and Grading tabs."""

import json
import re
import zipfile
from datetime import datetime, timedelta

import pytest
from playwright.sync_api import expect

from tests.browser.screens import assert_accessible, button
from tests.classrooms.support import DOUBLING, SOLVED, Class, ok, output_check


@pytest.fixture
def room(server, api):
    made = Class(server, api, time_zone="Asia/Tokyo")
    yield made
    api.delete(made.url)


def notebook(*sources):
    cell = {"cell_type": "code", "metadata": {}, "outputs": [], "execution_count": None}
    cells = [cell | {"source": source} for source in sources]
    return json.dumps({"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 4})


def choose(page, opener, item):
    opener.click()
    page.get_by_role("menuitem", name=item).click()


def test_following_a_lesson(api, room, page):
    checks = [output_check("Doubles", "21", "42")]
    assignment = room.assign({"main.py": DOUBLING}, checks=checks, due_at="2031-02-03T17:00")
    room.publish(assignment)
    ann, ben = room.enrol("Ann"), room.enrol("Ben")
    page.goto(f"{assignment['url']}?tab=live")
    tiles = page.get_by_role("list", name="Students").get_by_role("button")
    dialog = page.get_by_role("dialog")
    expect(tiles).to_have_text(["Ann Not started", "Ben Not started"])

    button(page, "Prepare class").click()
    dialog.get_by_label("At a set time").check()
    dialog.get_by_label("Time", exact=True).fill("2031-02-03T08:50")
    button(dialog, "Schedule").click()
    expect(page.locator("time[datetime^='2031-02-02T23:50']")).to_be_visible()
    button(page, "Call off").click()
    expect(button(page, "Call off")).to_be_hidden()
    ann.start(assignment, {"main.py": SOLVED})
    button(page, "Prepare class").click()
    button(dialog, "Prepare now").click()
    expect(page.get_by_text("The class is prepared: 2 of 2 awake")).to_be_visible(timeout=120_000)
    assert ann.read()["status"] == "active"

    ok(ann.api.post(f"{ann.url}/check"))
    ben.start(assignment)
    ok(ben.api.put(f"{ben.url}/hand", json={"question": "What is input?"}))
    ok(ann.api.put(f"{ann.url}/hand"))
    hands = page.get_by_role("list", name="Raised hands").get_by_role("listitem")
    expect(hands).to_have_text([re.compile(r"1Ben.*What is input\?"), re.compile("2Ann")])
    assert_accessible(page, "main")
    button(page, "Passing 1").click()
    expect(tiles).to_have_text(["Ann Passing · 1/1 tests"])
    button(page, "All 2").click()

    with page.expect_popup() as opened:
        button(hands.first, "Watch").click()
    opened.value.wait_for_url(f"**/s/{ben.sandbox['id']}", wait_until="commit")
    opened.value.close()
    assert [visitor["mode"] for visitor in ben.read()["visitors"]] == ["watch"]
    button(hands.first, "Lower hand").click()
    expect(hands).to_have_text([re.compile("1Ann")])

    choose(page, tiles.last, "Give an extension")
    button(dialog, "Save").click()
    expect(dialog.get_by_role("alert")).to_contain_text("must be later")
    dialog.get_by_label("New deadline").fill("2031-02-04T09:00")
    button(dialog, "Save").click()
    expect(tiles.last).to_have_accessible_name(re.compile("Extended to"))
    assert ben.read()["due_at"] == "2031-02-04T00:00:00Z"

    button(page, "Present").click()
    dialog.get_by_label("Sandbox").select_option(assignment["source"]["id"])
    dialog.get_by_label("Let students read the hidden tests").check()
    button(dialog, "Present").click()
    expect(page.get_by_text("You are presenting")).to_be_visible()
    assert ok(ann.api.get(room.url))["presentation"]["sandbox_id"] == assignment["source"]["id"]
    button(page, "Stop presenting").click()
    expect(page.get_by_text("You are presenting")).to_be_hidden()
    assert ok(ann.api.get(room.url))["presentation"] is None


def test_marking_returning_and_exporting(api, room, page):
    checks = [output_check("Doubles", "21", "42"), output_check("Zero", "0", "0", hidden=True)]
    files = {"main.py": DOUBLING, "notes.ipynb": notebook("a = 1", "b = 2")}
    assignment = room.assign(files, checks=checks, manual_points=3)
    room.publish(assignment)
    ann = room.enrol("Ann").start(assignment, {"notes.ipynb": notebook("new", "a = 1", "b = 2")})
    room.enrol("Ben")
    due_at = datetime.fromisoformat(ann.submit()["at"]) + timedelta(milliseconds=1)
    ok(api.patch(assignment["api"], json={"due_at": due_at.isoformat()}))
    ann.write({"main.py": SOLVED})
    ann.submit()
    ann.graded()

    page.goto(f"{assignment['url']}?tab=grading")
    students = page.get_by_role("list", name="Students").get_by_role("button")
    score, dialog = page.get_by_label("Score", exact=True), page.get_by_role("dialog")
    tests = page.get_by_role("list", name="Tests").get_by_role("listitem")
    expect(tests).to_contain_text(["Marked by", "Doubles Failed", "Zero Passed Hidden"])
    cells = page.get_by_role("region", name="notes.ipynb")
    expect(cells.get_by_role("insertion")).to_have_text(["new"])
    expect(cells.get_by_role("deletion")).to_have_count(0)

    button(page, "Show the latest").click()
    code = page.get_by_role("region", name="main.py")
    expect(code.get_by_role("insertion")).to_have_text(["print(2 * n)"])
    expect(score).to_have_value("1")
    button(page, "Count this version").click()
    expect(score).to_have_value("2")
    expect(students.first).to_have_text("Ann Late 2 Needs your points")

    button(code, "Comment on line 5").click()
    page.keyboard.type("Just right.")
    page.keyboard.press("Control+Enter")
    expect(code.get_by_role("list", name="Comments")).to_contain_text("Just right.")
    assert_accessible(page, "main")

    # Stepping away saves the points that were typed, and keeps a comment that was not added.
    remark = page.get_by_label("Comment", exact=True)
    remark.fill("Late, but good.")
    page.get_by_label("Points for your own marking").fill("2.5")
    page.keyboard.press("j")
    expect(page.get_by_role("region", name="Ben")).to_contain_text("Not started")
    expect(students.first).to_have_text("Ann Late 4.5 Graded")
    page.keyboard.press("k")
    expect(remark).to_have_value("Late, but good.")
    button(page, "Add comment").click()
    expect(remark).to_have_value("")

    button(page, "Return all").click()
    expect(dialog).to_contain_text("leaves out 1 student")
    button(dialog, "Return all").click()
    expect(students.first).to_contain_text("Returned")
    returned = ann.read()["returned"]
    assert returned["marks"]["score"] == 4.5
    said = [(each["text"], each["path"], each["line"]) for each in returned["comments"]]
    assert said == [("Just right.", "main.py", 5), ("Late, but good.", None, None)]
    score.fill("4")
    score.press("Enter")
    expect(page.get_by_text("Changed since")).to_be_visible()
    button(page, "Return again").click()
    expect(page.get_by_text("Changed since")).to_be_hidden()
    assert ann.read()["score"] == 4

    with page.expect_download() as saved:
        choose(page, button(page, "Export"), "All work as a zip")
    with zipfile.ZipFile(saved.value.path()) as archive:
        [main] = (name for name in archive.namelist() if name.endswith("main.py"))
        assert archive.read(main).decode() == SOLVED

    choose(page, button(page, "Export"), "Fill in my gradebook")
    book = {"name": "book.csv", "mimeType": "text/csv", "buffer": b"Name,Loops\nAnn,\nCy,1\n"}
    dialog.get_by_label("Gradebook file").set_input_files(book)
    expect(dialog.get_by_label("Column")).to_have_value("1")
    button(dialog, "Fill in").click()
    expect(dialog.get_by_role("list", name="Not filled in")).to_have_text("Ben")
    with page.expect_download() as saved:
        button(dialog, "Download").click()
    assert saved.value.path().read_text() == "Name,Loops\nAnn,4\nCy,1\n"
