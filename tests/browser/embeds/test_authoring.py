"""An author publishes and minds an embed, and a reader keeps a copy."""

import re
from urllib.parse import urlencode

from playwright.sync_api import expect

from tests.browser.screens import assert_accessible, button
from tests.browser.workbench.driver import Workbench
from tests.embeds.support import Reader, ask_for_fork, change, embed
from tests.support import rest
from tests.support.server import eventually

PROJECT = """
printf 'import math\\n\\nside = 4\\nprint(math.sqrt(side))\\n' >shapes.py
mkdir .ssh; echo private >'notes[1].txt'; echo old >old.txt
"""


def previewed_id(dialog):
    return re.match(r"/e/(\w+)", dialog.locator("iframe").get_attribute("src"))[1]


def test_an_author_looks_it_over_publishes_and_republishes(server, page, api, sandbox):
    ide = Workbench(page, api, sandbox["id"])
    ide.shell(PROJECT)
    ide.visit().edit("shapes.py")
    ide.press("ArrowDown", "ArrowDown", "Shift+ArrowDown", "Shift+ArrowDown")
    ide.button("Embed").click()

    dialog = page.get_by_role("dialog", name=f"Embed {sandbox['name']}")
    files, left_out = (dialog.get_by_role("list", name=n) for n in ("Public files", "Left out"))
    preview = dialog.frame_locator("iframe").locator("body")
    expect(files).to_contain_text("notes[1].txt", timeout=90_000)
    expect(left_out).to_contain_text(re.compile(r"\.ssh\s*Credentials"))
    expect(dialog.get_by_label("File", exact=True)).to_have_value("shapes.py")
    expect(dialog.get_by_label("File", exact=True)).to_be_focused()
    expect(dialog.get_by_label("Lines")).to_have_value("3-4")
    expect(preview).to_contain_text("side = 4")

    # What is typed but not applied must not be taken for left out.
    first_draft = previewed_id(dialog)
    dialog.get_by_label("Also leave out").fill("*.csv")
    expect(button(dialog, "Publish")).to_be_disabled()
    button(dialog, "Leave out notes[1].txt").click()
    expect(left_out).to_contain_text("notes[1].txt", timeout=90_000)
    expect(files).not_to_contain_text("notes[1].txt")
    eventually(lambda: api.get(f"/embeds/{first_draft}").status_code == 404)

    dialog.get_by_label("File", exact=True).select_option("old.txt")
    expect(preview).not_to_contain_text("side = 4")
    dialog.get_by_label("Theme").select_option("dark")
    expect(dialog.frame_locator("iframe").locator("html")).to_have_attribute("data-theme", "dark")
    dialog.get_by_label("Allowed sites").fill("docs.example.org/page")
    button(dialog, "Publish").click()
    expect(dialog.get_by_role("alert")).to_contain_text("“docs.example.org/page” must be a site's")
    assert_accessible(page, "dialog[open]")
    assert api.get("/embeds").json()["items"] == []

    dialog.get_by_label("Allowed sites").fill("https://docs.example.org, http://localhost:*")
    button(dialog, "Publish").click()
    button(page, "Copy the embed’s line").click()  # noqa: RUF001
    [made] = api.get("/embeds").json()["items"]
    assert page.evaluate("navigator.clipboard.readText()") == made["html"]
    assert (made["file"], made["lines"], made["theme"]) == ("old.txt", None, "dark")
    assert made["origins"] == ["https://docs.example.org", "http://localhost:*"]
    button(page, "Done").click()

    # The file that it showed is gone, which must not stand in the way.
    ide.shell("rm old.txt; echo new >new.txt; sed -i s/4/9/ shapes.py")
    ide.command("Sandbox: Embed")
    button(page, "Republish").click()
    dialog = page.get_by_role("dialog", name="Republish")
    expect(dialog).to_contain_text("1 new, 1 changed, 1 removed", timeout=90_000)
    expect(dialog).to_contain_text("old.txt is left out, gone")
    expect(dialog.get_by_role("list", name="Left out")).to_contain_text("notes[1].txt")
    dialog.get_by_label("File", exact=True).select_option("new.txt")
    button(dialog, "Republish").click()
    expect(dialog).to_have_count(0)
    [again] = api.get("/embeds").json()["items"]
    assert (again["id"], again["file"], again["theme"]) == (made["id"], "new.txt", "dark")
    assert again["origins"] == made["origins"]
    reader = Reader(server, made)
    assert reader.sh("python3 shapes.py; find . -name notes\\*") == "3.0"
    reader.leave()

    button(page, "New embed").click()
    dialog = page.get_by_role("dialog", name=f"Embed {sandbox['name']}")
    expect(dialog.locator("iframe")).to_be_visible(timeout=90_000)
    draft = previewed_id(dialog)
    ide.press("Escape")
    eventually(lambda: ide.idle() or api.get(f"/embeds/{draft}").status_code == 404)


def test_a_reader_keeps_a_copy_and_the_author_sees_it(
    server, page, new_page, account, api, sandbox
):
    rest.sh(api, sandbox, "echo published >main.txt")
    made = embed(api, sandbox, name="Shapes", max_forks=1)
    api.delete(f"/sandboxes/{sandbox['id']}").raise_for_status()
    reader = Reader(server, made)
    reader.sh("echo changed >main.txt")
    assert ask_for_fork(server, made).status_code == 429
    path = f"/e/{made['id']}/open?{urlencode({'fork': reader.fork['copy_ticket']})}"

    visitor = new_page(viewport={"width": 390, "height": 740})
    assert visitor.goto(path).headers["x-frame-options"] == "DENY"
    expect(visitor.get_by_role("main")).not_to_contain_text(account.name)
    visitor.get_by_role("link", name="Sign in").click()
    expect(visitor.locator("input[name=next]")).to_have_value(path)
    user = server.new_user()
    visitor.goto(server.login_link(user))
    visitor.goto(path)
    expect(visitor.get_by_role("main")).to_contain_text(f"{account.name} published this")
    expect(button(visitor, "Keep a copy")).to_be_visible()
    assert_accessible(visitor)
    with server.client(user) as theirs:
        assert theirs.get("/sandboxes").json()["items"] == []
        button(visitor, "Keep a copy").click()
        visitor.wait_for_url(re.compile(r"/s/\w+$"), timeout=90_000, wait_until="commit")
        copy = {"id": visitor.url.rpartition("/")[2]}
        visitor.goto("about:blank")
        assert rest.sh(theirs, copy, "cat main.txt") == "changed"
        theirs.delete(f"/sandboxes/{copy['id']}")

    page.get_by_role("link", name="Embeds").click()
    card = page.get_by_role("article", name="Shapes")
    expect(card).to_contain_text("from a sandbox that is deleted")
    expect(card.get_by_role("definition")).to_have_text(["1 of 1", "1 of 2,000", "1", "Any"])
    card.get_by_text("Recent days").click()
    expect(card.get_by_role("cell")).to_have_text([re.compile(r"\d{4}"), "1", "1", "1"])
    card.get_by_text("Code blocks and badge").click()
    expect(card).to_contain_text(made["script"])
    expect(card.get_by_role("img", name="Open in Forkyard")).to_have_js_property(
        "naturalWidth", 132
    )
    assert_accessible(page)
    button(card, "Options").click()
    page.get_by_label("Forks a day").fill("7")
    button(page, "Save").click()
    expect(card).to_contain_text("1 of 7")

    card.get_by_role("switch").click()
    expect(card.get_by_role("switch")).not_to_be_checked()
    assert reader.has_ended()
    assert visitor.goto(path).status == 403
    expect(visitor.get_by_role("heading")).to_have_text("This embed is switched off")
    change(api, made, enabled=True)
    visitor.goto(path)
    expect(visitor.get_by_role("main")).to_contain_text("has ended, so your changes are gone")
    expect(button(visitor, "Make a fresh copy")).to_be_visible()

    button(card, "Delete Shapes").click()
    button(page.get_by_role("dialog"), "Delete").click()
    expect(page.get_by_role("heading", name="No embeds yet")).to_be_visible()
    # The open page finds out when it is used.
    button(visitor, "Make a fresh copy").click()
    expect(visitor.get_by_role("heading")).to_have_text("This embed is gone")
