import pytest
from playwright.sync_api import expect

from tests.browser.workbench.driver import Workbench
from tests.browser.workbench.line import Line
from tests.support import rest


@pytest.fixture
def colleague(server):
    return server.new_user()


@pytest.fixture
def give_role(ide, colleague):
    def give(role):
        url = f"/sandboxes/{ide.id}/shares/{colleague.name}"
        ide.api.put(url, json={"role": role}).raise_for_status()

    return give


@pytest.fixture
def pair(ide, new_page, colleague, give_role):
    """The owner on the first line of a file, an editor on its last, and the line of each."""
    ide.write("notes.txt", b"one\ntwo\nthree")
    give_role("editor")
    both = [ide, Workbench(new_page(colleague), ide.api, ide.id)]
    lines = [Line(each.page) for each in both]
    for each, key in zip(both, ["End", "Control+End"], strict=True):
        each.visit().edit("notes.txt")
        each.press(key)
    return *both, *lines


def test_two_people_type_at_once_and_a_role_takes_effect_at_once(pair, colleague, give_role):
    ann, bob, _, bobs_line = pair
    for hers, his in zip(" ann", " bob", strict=True):
        ann.type(hers)
        bob.type(his)
    bob.press("Shift+Home")
    ann.expect_lines("one ann", "two", "three bob")
    expect(ann.text.locator(".cm-colleague")).to_have_attribute("data-name", colleague.name)
    expect(ann.text.locator(".cm-colleagueSelection")).to_have_text("three bob")
    expect(ann.status.get_by_role("list", name="Also in this file")).to_have_text(colleague.name)

    ann.press(*["Control+z"] * 4)
    bob.expect_lines("one", "two", "three bob")
    bob.expect_status("Saved")

    give_role("viewer")
    bob.expect_status("Read-only")
    bob.text.press("x")
    ann.type("!")
    bob.expect_lines("one!", "two", "three bob")

    give_role("editor")
    bob.expect_status("Saved")
    bobs_line.silence()
    bob.text.press("3")
    give_role("viewer")
    bobs_line.reconnect()
    expect(bob.editor.get_by_role("alert")).to_contain_text("You can no longer edit this file")
    give_role("editor")
    ann.expect_on_disk("notes.txt", b"one!\ntwo\n3")


def test_a_restart_neither_loses_nor_doubles_what_two_people_typed(pair):
    ann, bob, anns_line, bobs_line = pair
    anns_line.carries_answers = False
    ann.type(" landed")
    bob.expect_lines("one landed", "two", "three")
    ann.expect_on_disk("notes.txt", b"one landed\ntwo\nthree")
    anns_line.silence()
    bobs_line.silence()
    ann.type(" lost")
    bob.type(" first")
    for each in (ann, bob):
        each.press("Control+Home", "ArrowDown", "End", "!")

    ann.act("restart")
    ann.shell("sed -i '1i zero\\n' notes.txt")
    bobs_line.reconnect()
    bob.expect_on_disk("notes.txt", b"zero\n\none landed\ntwo!\nthree first")
    anns_line.reconnect()

    ann.expect_on_disk("notes.txt", b"zero\n\none landed lost\ntwo!\nthree first")
    bob.expect_lines("zero", "", "one landed lost", "two!", "three first")


def test_edits_from_before_a_restore_stay_out_of_the_restored_file(ide):
    ide.write("notes.txt", b"one")
    sandbox = {"id": ide.id}
    checkpoint = rest.checkpoint(ide.api, sandbox)
    ide.visit().edit("notes.txt")
    # Once nobody has it open, the server's document outlasts the restore with the same epoch.
    ide.page.context.set_offline(True)
    ide.type("mine ")
    rest.restore(ide.api, sandbox, checkpoint)
    ide.page.context.set_offline(False)

    ide.expect_status("Conflict")
    ide.visit().expect_status("Conflict")
    ide.expect_lines("mine one")
    ide.button("Use the disk's").click()
    ide.expect_lines("one")
    assert ide.read("notes.txt") == b"one"
