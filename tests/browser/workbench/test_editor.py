import pytest
from playwright.sync_api import expect

from tests.support.server import eventually

BOM = b"\xef\xbb\xbf"


@pytest.fixture
def notes(ide):
    """The workbench with notes.txt open and the cursor at the end of its second line."""
    ide.write("notes.txt", b"one\ntwo\nthree")
    ide.visit().edit("notes.txt")
    ide.press("ArrowDown", "End")
    return ide


def make_conflict(ide, mine, theirs):
    ide.page.context.set_offline(True)
    expect(ide.page.get_by_text("Connection lost")).to_be_visible()
    ide.press("Control+a")
    ide.type(mine)
    ide.shell(f"printf {theirs} > notes.txt")
    ide.page.context.set_offline(False)
    ide.expect_status("Conflict")
    ide.expect_lines(mine)
    assert ide.read("notes.txt") == theirs.encode()


def test_a_clean_file_reloads_around_the_cursor(notes):
    notes.shell("sed -i -e '1i zero' -e 's/three/3/' notes.txt")
    notes.expect_lines("zero", "one", "two", "3")

    notes.type("!")
    notes.expect_on_disk("notes.txt", b"zero\none\ntwo!\n3")
    notes.expect_status("Saved")


def test_a_change_under_unsaved_edits_keeps_both_until_the_user_chooses(notes):
    make_conflict(notes, "mine1", "theirs1")
    notes.visit().expect_status("Conflict")
    notes.button("Compare").click()
    expect(notes.editor.locator(".cm-deletedChunk")).to_have_text("theirs1")
    notes.button("Keep mine").click()
    notes.expect_on_disk("notes.txt", b"mine1")
    notes.expect_status("Saved")

    make_conflict(notes, "mine2", "theirs2")
    notes.button("Keep both").click()
    notes.expect_lines("theirs2")
    assert (notes.read("notes.txt"), notes.read("notes.mine.txt")) == (b"theirs2", b"mine2")

    make_conflict(notes, "mine3", "theirs3")
    notes.button("Use the disk's").click()
    notes.expect_lines("theirs3")
    notes.press("Control+z")
    notes.expect_lines("mine3")


def test_a_save_does_not_overwrite_a_change_that_no_watch_saw(ide):
    ide.shell("mkdir elsewhere && printf old > elsewhere/real && ln -s elsewhere/real link")
    ide.visit().edit("link")
    ide.shell("printf theirs > elsewhere/real")
    ide.type("mine ")

    ide.expect_status("Conflict")
    assert ide.read("elsewhere/real") == b"theirs"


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


def test_keys_typed_offline_or_just_before_a_reload_are_saved(notes):
    notes.page.context.set_offline(True)
    notes.type(" offline")
    notes.expect_status("Unsaved")
    notes.page.context.set_offline(False)
    notes.expect_on_disk("notes.txt", b"one\ntwo offline\nthree")

    notes.page.route("**/files?*", lambda route: route.abort())
    notes.type(" reload")
    notes.visit()
    notes.page.unroute_all()
    notes.expect_on_disk("notes.txt", b"one\ntwo offline reload\nthree")


def test_a_save_whose_answer_was_lost_is_no_conflict(notes):
    held = []

    def land_unanswered(route):
        route.fetch()
        held.append(route)

    notes.page.route("**/files?*", land_unanswered, times=1)
    notes.type("!")
    eventually(lambda: notes.idle() or held)
    notes.type("?")
    held[0].abort()

    notes.expect_on_disk("notes.txt", b"one\ntwo!?\nthree")


def test_a_command_waits_for_a_slow_save(notes):
    held = []
    notes.run("echo ready")
    notes.expect_output("ready")
    notes.type("cat notes.txt")
    notes.page.route("**/files?*", lambda route: held.append(route), times=1)
    notes.press("Control+`", "!", "Control+`", "Enter")
    eventually(lambda: notes.idle(300) or held)
    held[0].continue_()

    notes.expect_output("two!")


def test_a_failed_save_says_why_and_can_be_retried(ide):
    # Behind a link, or else the watch would see the repair and save by itself.
    ide.shell("mkdir locked; printf old > locked/file; chmod -w locked/file; ln -s locked/file")
    ide.visit().edit("file")
    ide.type("new ")
    ide.expect_status("Save failed")
    expect(ide.editor.get_by_role("alert")).to_contain_text("Permission denied")

    ide.shell("chmod u+w locked/file")
    ide.button("Retry").click()
    ide.expect_on_disk("locked/file", b"new old")


def test_line_ends_and_bom_are_kept_and_opening_rewrites_nothing(ide):
    cases = {
        "crlf.txt": (b"a\r\nb\r\n", b"new\r\na\r\nb\r\n"),
        "bom.txt": (BOM + "é\n".encode(), BOM + "new\né\n".encode()),
        "both.txt": (BOM + b"a\r\n", BOM + b"new\r\na\r\n"),
        "mixed.txt": (b"a\r\nb\nc\rd", b"new\na\r\nb\nc\rd"),
    }
    for name, (before, _) in cases.items():
        ide.write(name, before)
    untouched = ide.shell("stat -c '%i %y' *.txt")
    ide.visit()
    for name in cases:
        ide.edit(name)
        ide.press("Control+s")
    ide.idle(1000)  # Longer than autosave waits.
    assert ide.shell("stat -c '%i %y' *.txt") == untouched

    for name, (_, after) in cases.items():
        ide.edit(name)
        ide.type("new\n")
        ide.expect_on_disk(name, after)


def test_files_that_cannot_be_edited_say_why(ide):
    ide.shell(
        "mkfifo fifo; truncate -s 5G huge; printf 'a\\0b' > binary; printf 'caf\\351' > latin;"
        "touch secret; chmod 0 secret; ln -s nowhere dangling"
    )
    ide.visit()
    for name, message, downloads in [
        ("fifo", "This is not a regular file", 0),
        ("huge", "This file is too large to edit here", 1),
        ("secret", "You may not read this file", 0),
        ("latin", "This file is not UTF-8 text", 1),
        ("dangling", "This file does not exist", 0),
        ("binary", "This is a binary file", 1),
    ]:
        ide.row(name).click()
        expect(ide.editor.get_by_role("heading")).to_have_text(message)
        expect(ide.button("Download")).to_have_count(downloads)

    with ide.page.expect_download() as download:
        ide.button("Download").click()
    assert download.value.path().read_bytes() == b"a\0b"

    ide.shell("printf text > binary")
    ide.expect_lines("text")


def test_highlighting_loads_by_file_name_and_search_replaces(ide):
    ide.write("app.py", b"def cat(): return cat")
    ide.visit().edit("app.py")
    ide.expect_status("Python")
    plain = ide.text.evaluate("element => getComputedStyle(element).color")
    expect(ide.text.get_by_text("def", exact=True)).not_to_have_css("color", plain)

    ide.press("Control+f")
    ide.type("cat")
    ide.editor.get_by_role("textbox", name="Replace").press_sequentially("dog")
    ide.button("Replace all").click()
    ide.expect_on_disk("app.py", b"def dog(): return dog")
