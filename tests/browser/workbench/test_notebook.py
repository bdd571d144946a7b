"""Editing and running a notebook, mostly from the keyboard."""

from playwright.sync_api import expect

from tests.browser.workbench.notebook_driver import NAME


def test_a_new_notebook_is_written_and_run_from_the_keyboard(notebook):
    page, scripts = notebook.page, []
    page.on("request", lambda request: scripts.append(request.url))
    notebook.visit()
    assert not [url for url in scripts if "/assets/notebook" in url]
    notebook.button("New notebook").click()
    expect(notebook.editor.get_by_role("group", name="Cells")).to_be_focused()
    assert [url for url in scripts if "/assets/notebook" in url]

    # No waiting between keys: each must find the cell that the one before it made.
    notebook.type("\nface = '😀'; answer = 41")
    notebook.press("Shift+Enter")
    notebook.type("answer + 1")
    notebook.press("Shift+Enter", "Escape", "2", "Enter", "End")
    notebook.type("Area $r^2$")
    notebook.press("Shift+Enter")
    expect(notebook.output(1)).to_have_text("42")
    expect(notebook.cells.nth(2).locator("h2 .katex")).to_be_visible()
    sources = ["face = '😀'; answer = 41", "answer + 1", "## Area $r^2$", ""]
    notebook.expect_stored(*sources, name="Untitled.ipynb")

    expect(notebook.kernel).to_contain_text("Idle")
    notebook.type("'😀', answ")
    notebook.press("Tab")
    expect(notebook.source(3)).to_have_text("'😀', answer")
    notebook.type(", face.s")
    notebook.press("Tab")
    page.get_by_role("option", name="swapcase").click()
    notebook.press("Shift+Tab")
    expect(page.get_by_role("tooltip")).to_contain_text("Convert uppercase characters")
    notebook.press("Escape")
    expect(page.get_by_role("tooltip")).to_have_count(0)

    notebook.press("Control+a")
    notebook.type("import getpass; name = input('Name?'); size = len(getpass.getpass('Word?'))")
    notebook.press("Shift+Enter")
    expect(page.get_by_label("Name?")).to_be_focused()
    notebook.type("Ada\n")
    expect(page.get_by_label("Word?")).to_be_focused()
    expect(page.get_by_label("Word?")).to_have_attribute("type", "password")
    notebook.type("hush\n")
    notebook.button("Variables").click()
    variables = page.get_by_role("complementary", name="Variables")
    expect(variables.get_by_role("definition")).to_contain_text(["41", "Ada", "4"])
    expect(notebook.editor).not_to_contain_text("hush")


def test_cells_are_rearranged_and_each_change_can_be_undone(notebook):
    notebook.create("a", "b", "c😀d")

    notebook.press("d", "d", "Control+Shift+ArrowDown")
    notebook.expect_stored("c😀d", "b")
    notebook.press("z", "z")
    notebook.expect_sources("a", "b", "c😀d")
    notebook.press("Home", "Shift+j", "x", "v", "Home", "c", "End", "v")
    notebook.expect_sources("c😀d", "a", "b", "c😀d")

    notebook.press("Enter", "End", "ArrowLeft", "Control+Shift+Minus")
    expect(notebook.source(4)).to_be_focused()
    notebook.type("!")
    notebook.press("ArrowUp")
    notebook.type("?")
    notebook.press("Escape", "k", "Shift+k", "Shift+m", "r")
    notebook.expect_stored("c😀d", "a\n\nb", "c😀?", "!d")
    expect(notebook.cells.nth(1)).to_have_accessible_name("Raw cell")
    notebook.press("z", "z", "Shift+z")
    expect(notebook.cells.nth(1)).to_have_accessible_name("Code cell")

    gutter = notebook.cells.nth(2).locator(".cell-gutter")
    corner = {"x": 8, "y": 4}
    gutter.drag_to(notebook.cells.first, source_position=corner, target_position=corner)
    notebook.expect_stored("c😀?", "c😀d", "a\n\nb", "!d")


def test_the_kernel_is_interrupted_restarted_changed_and_says_why_it_died(notebook):
    notebook.create(
        "import time; x = 1; print('on'); time.sleep(600)", "x", "import os; os.abort()"
    )
    notebook.button("Run all").click()
    expect(notebook.output(0)).to_have_text("on")
    expect(notebook.editor.get_by_role("img", name="Waiting to run")).to_have_count(2)
    notebook.press("i", "i")
    expect(notebook.output(0)).to_contain_text("KeyboardInterrupt")
    expect(notebook.editor.get_by_role("img", name="Waiting to run")).to_have_count(0)

    notebook.press("0", "0")
    notebook.confirm("Restart")
    notebook.press("j", "Shift+Enter")
    expect(notebook.output(1)).to_contain_text("NameError")
    notebook.press("Control+Enter")
    expect(notebook.editor.get_by_role("alert")).to_contain_text("SIGABRT")
    expect(notebook.kernel).to_contain_text("Dead")

    notebook.shell("python -m ipykernel install --user --name other --display-name Other")
    notebook.kernel.click()
    notebook.choose("Other")
    expect(notebook.kernel).to_have_text("Kernel: OtherIdle")
    expect(notebook.editor.get_by_role("alert")).to_have_count(0)


def test_a_notebook_follows_its_file_and_opens_as_text(notebook):
    notebook.write(NAME, b'{"cells": [')
    notebook.visit().row(NAME).click()
    expect(notebook.editor.get_by_text("This is not a valid notebook")).to_be_visible()
    notebook.button("Open as text").click()
    expect(notebook.text).to_be_focused()
    notebook.press("Control+a", "Delete")
    notebook.button("Open as a notebook").click()
    expect(notebook.editor.get_by_role("group", name="Cells")).to_be_focused()
    assert notebook.read(NAME) == b""

    notebook.type("\none")
    notebook.tree.press("F2")
    notebook.press("Control+a")
    notebook.type("renamed.ipynb\n")
    expect(notebook.tab("renamed.ipynb")).to_be_visible()
    notebook.shell("mv renamed.ipynb moved.ipynb")
    expect(notebook.tab("moved.ipynb")).to_be_visible()
    notebook.source(0).click()
    notebook.type(" + two")
    # The command must see the edit.
    notebook.run("grep -c 'one + two' moved.ipynb")
    notebook.expect_output("1")

    notebook.shell("rm moved.ipynb")
    notebook.button("Restore file").click()
    notebook.expect_status("Saved")
    notebook.expect_stored("one + two", name="moved.ipynb")
    notebook.row("moved.ipynb").click(button="right")
    notebook.choose("Delete")
    expect(notebook.editor.get_by_text("No file is open")).to_be_visible()
    assert notebook.shell("ls") == ""
