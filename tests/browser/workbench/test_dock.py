"""The layout, the palette, Run, and what terminals offer around their text."""

import json

from playwright.sync_api import expect

from tests.browser.workbench.driver import Workbench
from tests.support import rest
from tests.support.server import eventually


def groups(ide):
    """The names of the tabs, group by group, from the top left."""
    return ide.page.evaluate(
        """() => [...document.querySelectorAll('[role=tablist]')]
          .map((list) => [list.getBoundingClientRect(), list])
          .sort(([a], [b]) => a.x - b.x || a.y - b.y)
          .map(([, list]) => [...list.querySelectorAll('.tab-name')].map((t) => t.textContent))"""
    )


def expect_groups(ide, *wanted):
    try:
        eventually(lambda: groups(ide) == list(wanted))
    finally:
        assert groups(ide) == list(wanted)


def test_run_opens_a_preview_that_outlasts_moves_in_a_layout_that_outlasts_the_page(ide):
    ide.shell("mkdir -p lib; echo '<input>' >index.html; seq 9 >lib/numbers.txt")
    ide.visit().press("Control+p")
    ide.type("lnum:3:2\n")
    ide.expect_status("Ln 3, Col 2")
    ide.button("Run Static site").click()
    field = ide.page.frame_locator("iframe").get_by_role("textbox")
    field.fill("kept")
    default = [["numbers.txt"], ["Terminal 1", "Run"], ["Preview"]]
    expect_groups(ide, *default)

    ide.tab("Preview").drag_to(ide.editor, force=True)
    expect_groups(ide, ["numbers.txt", "Preview"], ["Terminal 1", "Run"])
    ide.tab("numbers.txt").click()
    expect(ide.page.locator("iframe")).to_be_hidden()
    ide.command("Layout: Reset")
    expect_groups(ide, *default)
    ide.tab("Preview").dblclick()
    expect(ide.editor).to_be_hidden()
    ide.button("Restore the panel").click()
    expect(field).to_have_value("kept")

    ide.button("Run again").click()
    expect(field).to_have_value("")
    expect_groups(ide, *default)
    ide.button("Stop Static site").click()
    expect(ide.terminal.get_by_text("Stopped")).to_be_visible()
    for name in ("Preview", "Run"):
        ide.tab(name).press("Delete")

    ide.tab("numbers.txt").click()
    ide.press("Control+\\")
    ide.command("Terminal: Split")
    split = [["numbers.txt"], ["Terminal 1"], ["numbers.txt"], ["Terminal 2"]]
    eventually(lambda: sorted(groups(ide)) == sorted(split))
    split = groups(ide)
    ide.page.reload()
    expect_groups(ide, *split)
    expect(ide.text).to_have_count(2)
    with ide.page.context.expect_page() as opened:
        ide.button("Fork").click()
    opened.value.wait_for_url("**/s/*")
    expect_groups(Workbench(opened.value, ide.api, None), *split)

    # A broken layout, with the tabs as the release before the dock stored them.
    stored = {
        "dock:1": {"grid": {"root": {"type": "branch", "data": [7]}}, "panels": {}},
        "tabs": {"paths": ["/home/user/index.html"]},
    }
    for key, value in stored.items():
        name = f"forkyard:sandbox:{ide.id}:{key}"
        ide.page.add_init_script(f"localStorage[{name!r}] = {json.dumps(value)!r}")
    ide.page.reload()
    expect_groups(ide, ["index.html"], ["Terminal 1", "Terminal 2"])


def test_a_terminal_has_links_search_and_a_name_and_a_kill_is_explained(page, api):
    ide = Workbench(page, api, rest.create(api, memory_mb=256)["id"])
    ide.write("deep/fail.txt", b"one\ntwo\nthree\n")
    ide.visit().run("cd deep; printf '%s\\n' fail.txt:2:3 'File \"../deep/fail.txt\", line 3'")
    for text, place in (("fail.txt:2:3", 2), ('File "../deep/fail.txt", line 3', 3)):
        box = ide.screen_line(text).bounding_box()
        page.mouse.move(box["x"] + 30, box["y"] + 8)
        expect(ide.terminal.get_by_title("click to open")).to_be_attached()
        page.keyboard.down("Control")
        page.mouse.click(box["x"] + 30, box["y"] + 8)
        page.keyboard.up("Control")
        expect(ide.status).to_contain_text(f"Ln {place},")
        page.mouse.move(box["x"] + 600, box["y"] + 8)
        expect(ide.terminal.get_by_title("click to open")).to_have_count(0)

    ide.press("Control+`", "Control+f")
    ide.type("line 3")
    expect(ide.terminal.get_by_role("status")).to_have_text("2 of 2")
    ide.press("Escape")
    ide.command("Terminal: Rename")
    ide.type("logs\n")
    expect(ide.terminal_tabs).to_have_text(["logs"])
    other = api.post(f"/sandboxes/{ide.id}/terminals").json()["id"]
    expect(ide.terminal_tabs).to_have_text(["logs", "Terminal 2"])
    api.delete(f"/sandboxes/{ide.id}/terminals/{other}")
    expect(ide.terminal_tabs).to_have_text(["logs"])

    ide.run("python3 -c 'b\"x\" * 2**30'")
    expect(page.get_by_role("alert")).to_contain_text("Out of memory")
    ide.button("Dismiss").click()

    ide.write(".forkyard-run.json", b"{")
    ide.command("Run: Run the project")
    expect(page.get_by_role("alert")).to_contain_text(".forkyard-run.json cannot be used")
    ide.command("Run: Configure")
    page.get_by_role("textbox", name="Command").fill("echo $((6 * 7))")
    ide.confirm("Save")
    ide.button("Run App").click()
    ide.expect_output("42")
