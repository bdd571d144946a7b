from playwright.sync_api import expect


def test_search_open_and_replace(ide):
    ide.write("src/a.py", b"one = 1\r\nuse(one, One)\r\nbone\r\n")
    ide.write("lib/b.py", "use(one)\n")
    ide.write("lib/c.md", "one\n")
    panel = ide.visit().page.get_by_role("region", name="Search")
    summary = panel.get_by_role("status")

    def match(text):
        return ide.tree.get_by_role("treeitem").filter(has_text=text)

    ide.button("Search").click()
    expect(panel.get_by_role("textbox")).to_be_focused()
    ide.type("one")
    expect(summary).to_have_text("6 matches in 3 files.")
    ide.press("Alt+w", "Alt+c")
    ide.button("Filter files").click()
    panel.get_by_label("Files to exclude").fill("*.{md,txt}, other")
    expect(summary).to_have_text("3 matches in 2 files.")

    match(", One)").click()
    expect(ide.text).to_be_focused()
    assert ide.page.evaluate("getSelection().toString()") == "one"

    ide.button("Show replace").click()
    ide.button("Regular expression (Alt+R)").click()
    query = panel.get_by_role("textbox", name="Search")
    query.fill("o(ne")
    expect(panel.get_by_role("alert")).to_contain_text("missing )")
    query.fill("o(ne)")
    panel.get_by_label("Replace with").fill("$1w")
    expect(panel.locator("ins")).to_have_text(["new"] * 3)

    match(", One)").click(button="right")
    ide.choose("Replace")
    ide.expect_lines("one = 1", "use(new, One)", "bone", "")
    ide.button("Undo").click()
    expect(summary).to_have_text("3 matches in 2 files.")

    match("= 1").click(button="right")
    ide.choose("Dismiss")
    ide.button("Replace all").click()
    expect(ide.page.get_by_role("dialog")).to_contain_text("Replace 2 matches in 2 files?")
    ide.write("lib/b.py", "use(one) # edited\n")
    ide.confirm("Replace")
    expect(ide.page.get_by_text("b.py: The file has changed since the search.")).to_be_visible()
    assert ide.read("src/a.py") == b"one = 1\r\nuse(new, One)\r\nbone\r\n"
    assert ide.read("lib/b.py") == b"use(one) # edited\n"
