from playwright.sync_api import expect

from tests.browser.workbench.driver import Workbench
from tests.support.rest import checkpoint, checkpoints, restore


def choice(ide, name):
    return ide.page.locator(".checkpoint-choice", has_text=name)


def change(ide, label):
    return ide.page.get_by_role("option", name=label, exact=True)


def test_take_name_fork_and_delete_checkpoints_by_keyboard(ide):
    ide.write("notes.txt", b"")
    ide.visit().edit("notes.txt")
    ide.type("then")
    ide.button("Timeline").press("Enter")
    expect(ide.page.get_by_text("No checkpoints yet")).to_be_visible()
    ide.type("first\n")
    expect(choice(ide, "first")).to_be_visible()
    ide.write("notes.txt", b"now")
    checkpoint(ide.api, {"id": ide.id}, name="from elsewhere")
    expect(choice(ide, "from elsewhere")).to_be_visible()

    ide.press("Tab", "Tab", "End", "F2")
    ide.type("renamed\n")
    expect(choice(ide, "renamed")).to_be_focused()

    ide.press("Tab", "Enter", "ArrowDown")
    with ide.page.context.expect_page() as opened:
        ide.press("Enter")
    opened.value.wait_for_url("**/s/*")
    fork = Workbench(opened.value, ide.api, opened.value.url.rpartition("/")[2])
    fork.expect_prompt()

    choice(ide, "renamed").press("Delete")
    ide.confirm("Delete")
    expect(choice(ide, "renamed")).to_have_count(0)
    assert [kept["name"] for kept in checkpoints(ide.api, {"id": ide.id})] == ["from elsewhere"]
    assert fork.read("notes.txt") == b"then"


def test_see_what_changed_anywhere_and_bring_files_back(ide):
    ide.shell("printf 'one\\ntwo\\n' > notes.txt; echo kept | sudo tee /etc/app.conf")
    checkpoint(ide.api, {"id": ide.id}, name="good")
    ide.shell("printf 'one\\n2\\n' > notes.txt; sudo rm /etc/app.conf; echo new > new.txt")
    ide.visit().edit("notes.txt")
    ide.button("Timeline").click()
    choice(ide, "good").click()

    change(ide, "~/notes.txt, modified").click()
    expect(ide.editor.get_by_role("deletion")).to_have_text(["two"])
    expect(ide.editor.get_by_role("insertion")).to_have_text(["2"])
    ide.button("Bring back this file").click()
    ide.confirm("Bring back")
    expect(change(ide, "~/notes.txt, modified")).to_have_count(0)

    change(ide, "/etc/app.conf, deleted").click()
    ide.button("Bring back this file").click()
    expect(ide.editor.get_by_text("It is the same as in the checkpoint")).to_be_visible()
    assert ide.read("/etc/app.conf") == b"kept\n"
    expect(change(ide, "~/new.txt, added")).to_be_visible()

    ide.file_tabs.first.click()
    ide.expect_lines("one", "two", "")


def test_a_restore_and_its_undo_carry_the_editor_and_terminal_along(ide):
    ide.write("notes.txt", b"old")
    checkpoint(ide.api, {"id": ide.id}, name="good")
    ide.visit().run("echo before")
    ide.edit("notes.txt")
    ide.button("Timeline").click()
    choice(ide, "good").click()
    ide.text.click()
    ide.type(" and new")

    ide.button("Restore").click()
    ide.confirm("Restore")
    ide.expect_lines("old")
    expect(ide.screen_line("before")).to_have_count(0)
    ide.expect_prompt()
    ide.run("cat notes.txt; echo")
    ide.expect_output("old")

    ide.button("Undo").click()
    ide.expect_lines("old and new")
    assert ide.read("notes.txt") == b"old and new"


def test_a_restore_from_elsewhere_renews_the_terminal_and_keeps_unsaved_text_apart(ide):
    ide.write("notes.txt", b"old")
    good = checkpoint(ide.api, {"id": ide.id})
    ide.visit().run("echo before")
    ide.edit("notes.txt")
    ide.expect_output("before")
    restore(ide.api, {"id": ide.id}, good)
    expect(ide.screen_line("before")).to_have_count(0)
    ide.expect_prompt()
    expect(ide.terminal_tabs).to_have_count(1)

    ide.act("stop")
    expect(ide.button("Start")).to_be_visible()
    ide.press("End")
    ide.type(" unsaved")

    restore(ide.api, {"id": ide.id}, good)
    ide.visit()

    ide.expect_lines("old unsaved")
    ide.button("Keep both").click()
    ide.expect_on_disk("notes.mine.txt", b"old unsaved")
    assert ide.read("notes.txt") == b"old"
