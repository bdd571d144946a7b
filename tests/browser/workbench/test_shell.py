import re

from playwright.sync_api import expect

from tests.browser.workbench.driver import Workbench
from tests.browser.workbench.line import Line
from tests.support.server import eventually


def test_create_edit_run_fork_and_work_in_both(page, api):
    page.get_by_role("button", name="Create a sandbox").click()
    page.wait_for_url("**/s/*")
    original = Workbench(page, api, page.url.rpartition("/")[2])
    original.expect_prompt()

    original.button("Create a file").click()
    original.type("hello.py\n")
    expect(original.text).to_be_focused()
    original.type("print(6 * 7)")
    original.run("python3 hello.py")
    original.expect_output("42")

    original.text.click()
    original.type("\nprint('typed last')")
    with page.context.expect_page() as opened:
        original.button("Fork").click()
    opened.value.wait_for_url("**/s/*")
    fork = Workbench(opened.value, api, opened.value.url.rpartition("/")[2])
    fork.expect_prompt()
    fork.expect_lines("print(6 * 7)", "print('typed last')")
    parent_link = fork.page.get_by_text("forked from").get_by_role("link")
    expect(parent_link).to_have_attribute("href", f"/s/{original.id}")

    for ide, word in ((fork, "forked"), (original, "stayed")):
        ide.page.bring_to_front()
        ide.text.click()
        ide.press("Control+a")
        ide.type(f"print('{word}')")
        ide.run("python3 hello.py")
        ide.expect_output(word)
    assert fork.read("hello.py") == b"print('forked')"
    assert original.read("hello.py") == b"print('stayed')"


def test_a_blocked_tab_leaves_a_link_to_a_fork_that_has_the_unsaved_edits(ide):
    ide.page.add_init_script("window.open = () => null")
    ide.write("notes.txt", b"")
    ide.visit().edit("notes.txt")
    ide.act("stop")
    ide.type("unsaved")
    ide.button("Fork").click()

    link = ide.page.get_by_role("link", name="Open fork").get_attribute("href")
    assert ide.state() == "stopped"
    fork = Workbench(ide.page, ide.api, link.rpartition("/")[2]).visit()
    assert fork.id != ide.id
    fork.expect_on_disk("notes.txt", b"unsaved")


def test_a_stop_is_not_undone_and_edits_wait_for_the_start(ide):
    ide.write("notes.txt", b"one")
    ide.visit().edit("notes.txt")

    ide.act("stop")
    expect(ide.page.get_by_text("This sandbox is stopped")).to_be_visible()
    ide.press("End")
    ide.type(" two")
    ide.press("Control+s")
    ide.page.context.set_offline(True)
    ide.page.context.set_offline(False)
    ide.idle(3500)  # Longer than any autosave, retry or reconnect waits.
    assert ide.state() == "stopped"
    ide.expect_status("Unsaved")

    ide.button("Start").click()
    ide.expect_on_disk("notes.txt", b"one two")
    ide.expect_prompt()


def test_an_edit_that_races_a_stop_does_not_wake_the_sandbox(ide):
    ide.write("notes.txt", b"")
    line = Line(ide.page)
    ide.visit().edit("notes.txt")
    line.silence()
    ide.type("late")

    ide.act("stop")
    line.reconnect()
    ide.expect_status("Unsaved")
    assert ide.state() == "stopped"

    ide.visit()  # Opening the page does wake it.
    ide.expect_on_disk("notes.txt", b"late")


def test_rename_restart_stop_and_delete_from_the_header(ide):
    ide.visit().page.get_by_title("Rename").click()
    ide.type("renamed\n")
    expect(ide.page).to_have_title("renamed · Forkyard")

    ide.run("echo before")
    ide.expect_output("before")
    ide.button("Sandbox actions").click()
    ide.choose("Restart")
    ide.confirm("Restart")
    expect(ide.screen_line("before")).to_have_count(0)
    ide.expect_prompt()
    expect(ide.terminal_tabs).to_have_count(1)

    ide.button("Sandbox actions").click()
    ide.choose("Stop")
    ide.confirm("Stop")
    expect(ide.button("Start")).to_be_visible()
    assert ide.state() == "stopped"

    ide.button("Sandbox actions").click()
    ide.choose("Delete")
    ide.confirm("Delete")
    ide.page.wait_for_url("/")
    assert ide.api.get(f"/sandboxes/{ide.id}").status_code == 404


def test_a_pause_and_a_deletion_from_elsewhere_are_shown(ide):
    ide.visit().run("kept=yes; echo set")
    ide.expect_output("set")
    ide.act("pause")
    ide.button("Resume").click()
    ide.run("echo $kept")
    ide.expect_output("yes")

    ide.api.delete(f"/sandboxes/{ide.id}").raise_for_status()
    expect(ide.page.get_by_role("heading", name="This sandbox was deleted")).to_be_visible()
    assert ide.page.evaluate("localStorage.length") == 0


def test_signing_out_elsewhere_is_shown(ide, account):
    ide.visit()
    other = ide.page.context.new_page()
    other.goto("/")
    other.get_by_role("button", name=account.name).click()
    other.get_by_role("button", name="Sign out").click()

    expect(ide.page.get_by_role("link", name="Sign in")).to_have_attribute(
        "href", re.compile(ide.id)
    )


def test_the_keyboard_reaches_every_area_and_the_layout_survives_a_reload(ide):
    ide.shell("mkdir src && echo one > src/one.txt && echo two > two.txt")
    ide.visit()
    typing = ide.terminal.get_by_role("textbox")
    expect(typing).to_be_focused()
    expect(ide.row("two.txt")).to_be_visible()

    ide.press("F6", "F6")
    expect(ide.tree).to_be_focused()
    ide.press("End", "Space", "Home", "ArrowRight")
    expect(ide.row("one.txt")).to_be_visible()
    ide.press("ArrowDown", "Enter")
    expect(ide.text).to_be_focused()
    ide.press("Control+`")
    expect(typing).to_be_focused()
    ide.press("Shift+F6")
    expect(ide.text).to_be_focused()

    width = ide.editor.bounding_box()["width"]
    ide.page.get_by_role("separator", name="Resize the side panel").press("ArrowRight")
    eventually(lambda: ide.editor.bounding_box()["width"] < width - 20)
    width = ide.editor.bounding_box()["width"]

    ide.visit()
    expect(ide.file_tabs).to_have_text(["two.txt", "one.txt"])
    ide.expect_lines("one", "")
    expect(ide.row("one.txt")).to_be_visible()
    assert abs(ide.editor.bounding_box()["width"] - width) < 1
