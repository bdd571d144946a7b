import json
import re

import pytest
from playwright.sync_api import expect

from tests.browser.workbench.line import Line

BOM = b"\xef\xbb\xbf"


@pytest.fixture
def line(ide):
    return Line(ide.page)


@pytest.fixture
def notes(ide, line):
    """The workbench with notes.txt open and the cursor at the end of its second line."""
    ide.write("notes.txt", b"one\ntwo\nthree")
    ide.visit().edit("notes.txt")
    ide.press("ArrowDown", "End")
    return ide


def make_conflict(ide, line, mine, theirs):
    """After a reload, the edits have no shared history to merge by."""
    line.silence()
    ide.text.press("Control+a")
    ide.type(mine)
    ide.shell(f"printf {theirs} > notes.txt")
    ide.page.goto("about:blank")
    line.reconnect()
    ide.visit().expect_status("Conflict")
    ide.expect_lines(mine)
    assert ide.read("notes.txt") == theirs.encode()


def test_a_change_on_disk_merges_with_unsaved_edits_and_is_not_undone(notes, line):
    notes.shell("sed -i '1i zero' notes.txt")
    notes.expect_lines("zero", "one", "two", "three")

    line.silence()
    notes.type("!")
    notes.shell("sed -i 's/three/3/' notes.txt")
    line.reconnect()
    notes.expect_on_disk("notes.txt", b"zero\none\ntwo!\n3")
    notes.expect_status("Saved")

    notes.press("Control+z", "Control+z")
    notes.expect_on_disk("notes.txt", b"zero\none\ntwo\n3")


def test_edits_that_cannot_merge_wait_until_the_user_chooses(notes, line):
    make_conflict(notes, line, "AAA", "BBB")
    notes.button("Compare").click()
    expect(notes.editor.locator(".cm-deletedChunk")).to_have_text("BBB")
    notes.button("Keep mine").click()
    notes.expect_on_disk("notes.txt", b"AAA")
    notes.expect_status("Saved")

    make_conflict(notes, line, "CCC", "DDD")
    notes.button("Keep both").click()
    notes.expect_lines("DDD")
    assert (notes.read("notes.txt"), notes.read("notes.mine.txt")) == (b"DDD", b"CCC")
    notes.text.press("Control+z")
    notes.expect_on_disk("notes.txt", b"CCC")


def test_a_deleted_file_is_neither_lost_nor_brought_back_unasked(notes):
    notes.shell("rm notes.txt")
    notes.expect_status("Deleted")
    notes.type("!")
    notes.press("Control+s")
    notes.visit().expect_status("Deleted")
    assert notes.read("notes.txt") is None

    notes.tab("notes.txt").press("Delete")
    notes.confirm("Cancel")
    notes.button("Restore file").click()
    notes.expect_on_disk("notes.txt", b"one\ntwo!\nthree")
    notes.expect_status("Saved")


def test_a_closed_tab_and_an_open_one_each_keep_what_was_typed_offline(notes):
    other = type(notes)(notes.page.context.new_page(), notes.api, notes.id)
    other.visit().edit("notes.txt")
    notes.page.context.set_offline(True)
    notes.type(" open")
    other.type("closed ")
    other.expect_status("Unsaved")
    with other.page.expect_event("close"):
        other.page.close(run_before_unload=True)
    notes.page.context.set_offline(False)

    notes.expect_on_disk("notes.txt", b"closed one\ntwo open\nthree")
    notes.expect_status("Saved")
    assert not [key for key in notes.page.evaluate("Object.keys(localStorage)") if ":draft" in key]


def test_a_draft_in_the_older_form_is_saved(ide):
    ide.write("old.txt", b"a")
    draft = {
        "lines": ["a", "b"],
        "format": {"bom": False, "lineEnd": "\n"},
        "ancestors": [f"1:{0xE40C292C}"],  # The length and FNV-1a of "a".
    }
    stored = [f"forkyard:sandbox:{ide.id}:draft:/home/user/old.txt", json.dumps(draft)]
    ide.page.goto("/")
    ide.page.evaluate("([key, value]) => localStorage.setItem(key, value)", stored)
    ide.visit().expect_on_disk("old.txt", b"a\nb")


def test_a_command_waits_for_a_slow_save(notes, line):
    notes.run("echo ready")
    notes.expect_output("ready")
    notes.type("cat notes.txt")
    line.carries_edits = False
    notes.press("Control+`", "!", "Control+`", "Enter")
    notes.idle(300)
    line.catch_up()

    notes.expect_output("two!")


def test_a_failed_save_says_why_and_carries_on_once_it_can(ide):
    ide.shell("mkdir locked; printf old > locked/file; chmod -w locked/file; ln -s locked/file")
    ide.visit().edit("file")
    ide.type("new ")
    ide.expect_status("Save failed")
    expect(ide.editor.get_by_role("alert")).to_contain_text("Permission denied")

    ide.shell("chmod u+w locked/file")
    ide.expect_on_disk("locked/file", b"new old")
    ide.expect_status("Saved")


def test_a_file_keeps_its_format_until_it_is_converted(ide):
    cases = {
        "both.txt": (BOM + b"a\r\n", BOM + b"new\r\na\r\n"),
        "mixed.txt": (b"a\r\nb\nc\rd", b"new\na\r\nb\nc\rd"),
        "wide.txt": ("😀\n".encode("utf-16"), "new\n😀\n".encode("utf-16")),
    }
    for name, (before, _) in cases.items():
        ide.write(name, before)
    ide.visit()
    for name, (_, after) in cases.items():
        ide.edit(name)
        ide.type("new\n")
        ide.expect_on_disk(name, after)

    ide.button("Line ends: LF").click()
    ide.choose("End lines with CRLF")
    ide.button("Encoding: UTF-16 LE").click()
    ide.choose("Save as KOI8-R")
    expect(ide.page.get_by_text("which koi8-r lacks")).to_be_visible()
    ide.button("Encoding: UTF-16 LE").click()
    ide.choose(re.compile("Save as UTF-8$"))
    ide.expect_on_disk("wide.txt", "new\r\n😀\r\n".encode())

    ide.button("Encoding: UTF-8").click()
    ide.choose("Reopen in another encoding")
    ide.choose("Reopen as Windows 1252")
    ide.expect_lines("new", "😀".encode().decode("cp1252"), "")


def test_files_that_cannot_be_edited_get_a_view_or_say_why(ide):
    ide.shell(
        "mkfifo fifo; printf 'a\\0b' > binary; touch secret; chmod 0 secret;"
        "ln -s nowhere dangling; truncate -s 5G huge; printf END >> huge; seq 500000 > numbers"
    )
    ide.visit()
    for name, message in [
        ("fifo", "This is not a regular file"),
        ("secret", "You may not read this file"),
        ("dangling", "This file does not exist"),
    ]:
        ide.row(name).click()
        expect(ide.editor.get_by_role("heading")).to_have_text(message)

    def contents(name):
        return ide.page.get_by_role("region", name=f"Contents of {name}")

    ide.row("huge").click()
    ide.button("Last page").click()
    expect(contents("huge")).to_have_text("14000000045 4e 44END")

    ide.row("numbers").click()
    expect(contents("numbers")).to_contain_text("1\n2\n3\n")
    first = contents("numbers").inner_text().split()
    ide.button("Next page").click()
    expect(contents("numbers")).to_have_text(re.compile(rf"^{len(first) + 1}\s"))

    ide.row("binary").click()
    expect(contents("binary")).to_contain_text("61 00 62")
    with ide.page.expect_download() as download:
        ide.button("Download").click()
    assert download.value.path().read_bytes() == b"a\0b"
    ide.shell("printf text > binary")
    ide.expect_lines("text")


def test_markdown_and_images_are_drawn_and_follow_their_files(ide):
    def svg(width):
        script = "<script>throw new Error('an SVG ran')</script>"
        return f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="10">{script}</svg>'

    def png(width):
        return ide.page.screenshot(clip={"x": 0, "y": 0, "width": width, "height": 10})

    ide.write("docs/logo.svg", svg(30))
    ide.write("shot.png", png(20))
    ide.write("README.md", b"\n\n![logo](docs/logo.svg) [the logo](docs/logo.svg)")
    ide.visit().edit("README.md")
    ide.button("Side by side").click()
    ide.text.press_sequentially("# Title")
    preview = ide.page.get_by_role("region", name="Preview of README.md")
    expect(preview.get_by_role("heading")).to_have_text("Title")
    expect(preview.get_by_role("img")).to_have_js_property("naturalWidth", 30)

    preview.get_by_role("link").click()
    expect(ide.editor.get_by_text("30 \u00d7 10")).to_be_visible()
    ide.button("Zoom in").click()
    expect(ide.page.get_by_role("img", name="logo.svg")).to_have_js_property("width", 45)

    ide.row("shot.png").click()
    expect(ide.editor.get_by_text("20 \u00d7 10")).to_be_visible()
    ide.write("shot.png", png(40))
    expect(ide.editor.get_by_text("40 \u00d7 10")).to_be_visible()


def test_highlighting_search_several_cursors_and_vim_keys(ide):
    ide.write("tool", b"#!/usr/bin/env ruby\ndef cat() cat end")
    ide.visit().edit("tool")
    ide.expect_status("Ruby")
    plain = ide.text.evaluate("element => getComputedStyle(element).color")
    expect(ide.text.get_by_text("def", exact=True)).not_to_have_css("color", plain)

    ide.press("Control+f")
    ide.type("cat")
    ide.editor.get_by_role("textbox", name="Replace").press_sequentially("dog")
    ide.button("Replace all").click()
    ide.text.press("Control+g")
    ide.type("2:5\n")
    ide.press("Control+d", "Control+d")
    ide.type("fox")
    ide.expect_on_disk("tool", b"#!/usr/bin/env ruby\ndef fox() fox end")

    ide.press("Escape")
    ide.command("Vim keys")
    expect(ide.editor.get_by_text("--NORMAL--")).to_be_visible()
    ide.type("ggdd:wq\n")
    expect(ide.tab("tool")).to_have_count(0)
    assert ide.read("tool") == b"def fox() fox end"
