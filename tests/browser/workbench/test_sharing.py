"""An owner and a guest, each in a browser of their own."""

import json
import re

import pytest
from playwright.sync_api import expect

from tests.browser.workbench.driver import Workbench
from tests.support import rest
from tests.support.server import eventually


def notebook_of(source):
    cell = {"id": "a", "cell_type": "code", "source": source, "metadata": {}, "outputs": []}
    cells = [cell | {"execution_count": None}]
    return json.dumps({"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 5})


@pytest.fixture
def friend(server):
    return server.new_user()


@pytest.fixture
def guest(new_page, friend, api, sandbox):
    """The friend's dashboard. `refusals` has whatever the server would not let the page do."""
    guest = Workbench(new_page(friend), api, sandbox["id"])
    guest.refusals = []

    def watch(socket):
        socket.on("framereceived", lambda f: "role_required" in str(f) and guest.refusals.append(f))

    guest.page.on("response", lambda r: r.status == 403 and guest.refusals.append(r.url))
    guest.page.on("websocket", watch)
    guest.page.goto("/")
    return guest


def menu_of(ide):
    ide.button("Sandbox actions").click()
    labels = ide.page.get_by_role("menuitem").all_inner_texts()
    ide.press("Escape")
    return labels


def test_a_guests_open_page_follows_their_role(ide, guest, account, friend):
    ide.shell("mkdir app; echo one >app/a.txt; echo private >notes.txt")
    ide.write("app/n.ipynb", notebook_of("1 + 1"))
    ide.visit().button("Share").click()
    dialog = ide.page.get_by_role("dialog", name="Share")
    ide.type("nobody\n")
    expect(dialog.get_by_role("alert")).to_have_text("There is no user named 'nobody'.")
    dialog.get_by_label("Project folder").fill("~/app")
    ide.press("Enter")
    expect(ide.button("Save the folder")).to_be_hidden()
    dialog.get_by_label("Username").fill(friend.name)
    ide.press("Enter")

    def choose_for_friend(item):
        ide.button(f"Change the role of {friend.name}").click()
        ide.choose(item)

    row = guest.page.get_by_role("table", name="Shared with you").get_by_role("row").last
    expect(row).to_contain_text(f"{account.name}Viewer")
    row.get_by_role("link").click()
    header = guest.page.get_by_role("banner")
    expect(header).to_contain_text(f"shared by {account.name}Viewer")
    expect(guest.tree.get_by_role("treeitem")).to_have_text(["a.txt", "n.ipynb"])
    expect(header.get_by_role("button", name=re.compile("^(Fork|Share|Run)"))).to_have_count(0)
    assert menu_of(guest) == ["Leave"]

    guest.row("n.ipynb").click()
    cell = guest.page.get_by_role("textbox", name="Code cell source")
    cell.click()
    guest.press("x", "Tab", "Shift+Enter", "Escape", "d", "d", "b")
    ide.write("app/n.ipynb", notebook_of("2 + 2"))
    expect(cell).to_have_text(["2 + 2"])

    choose_for_friend("Editor")
    expect(guest.page.get_by_text(f"{account.name} made you an editor.")).to_be_visible()
    assert menu_of(guest) == ["Restart", "Connect with SSH", "Export home", "Import home", "Leave"]
    cell.fill("3 + 3")
    guest.press("Control+s")
    eventually(lambda: guest.idle() or b"3 + 3" in ide.read("app/n.ipynb"))

    # The file cannot be written, so the edit is still unsaved when the access ends.
    guest.edit("a.txt")
    ide.shell("sudo chown -R root app")
    guest.type("unsaved ")
    choose_for_friend("Remove")
    ide.confirm("Remove")
    expect(guest.page.get_by_text("Your unsaved text is still here")).to_be_visible()
    text = guest.page.get_by_role("textbox", name="Contents of a.txt")
    expect(text).to_contain_text("unsaved one")
    assert guest.refusals == []


def test_a_link_gives_a_copy_until_it_is_revoked(ide, guest, new_page, server, account, friend):
    ide.shell("echo kept >a.txt; echo secret >.netrc")
    name = rest.read(ide.api, {"id": ide.id})["name"]
    ide.page.goto("/")
    ide.button(f"Actions for {name}").click()
    ide.choose("Share")
    dialog = ide.page.get_by_role("dialog", name="Share")
    dialog.get_by_text("What a copy leaves out").click()
    expect(dialog.get_by_role("list", name="Left out")).to_contain_text("~/.netrc")
    dialog.get_by_label("The link").select_option("fork")
    ide.button("Make a link").click()
    ide.button("Copy the fork link").click()
    url = ide.page.evaluate("navigator.clipboard.readText()")

    stranger = new_page()
    stranger.goto(url)
    expect(stranger.get_by_text("Sign in to see it.")).to_be_visible()

    guest.page.goto(url)
    guest.button("Fork your own copy").click()
    expect(guest.page.get_by_text("Making your copy")).to_be_visible()
    expect(dialog).to_contain_text(f"used by {friend.name}")
    notice = guest.page.get_by_text(f"This is your own copy of {account.name}")
    expect(notice).to_be_visible(timeout=90_000)
    with server.client(friend) as api:
        copy = {"id": guest.page.url.rpartition("/")[2]}
        assert rest.sh(api, copy, "cat a.txt .netrc 2>/dev/null; true").strip() == "kept"
        api.delete(f"/sandboxes/{copy['id']}")

    guest.page.goto("/")
    guest.button(f"Actions for {name}").click()
    guest.choose("Leave")
    guest.confirm("Leave")
    expect(guest.page.get_by_text("Shared with you")).to_be_hidden()
    expect(dialog).to_contain_text("Only you have access.")

    ide.button("Revoke the fork link").click()
    ide.confirm("Revoke")
    expect(dialog.get_by_role("list", name="Links")).to_be_hidden()
    stranger.goto(url)
    expect(stranger.get_by_role("heading")).to_have_text("This link no longer works")
    assert guest.refusals == []
