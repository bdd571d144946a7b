from playwright.sync_api import expect


def save(ide, **fields):
    for name, text in fields.items():
        ide.page.get_by_role("dialog").locator(f"[name={name}]").fill(text)
    ide.confirm("Save")


def test_secrets_are_made_given_changed_and_deleted(ide):
    page, dialog = ide.page, ide.page.get_by_role("dialog")
    page.goto("/")
    page.get_by_role("link", name="Secrets").click()
    ide.button("New secret").click()
    page.get_by_label("Give it to new sandboxes").check()
    save(ide, name="PEM", value="one\ntwo", hosts="example.org")
    expect(dialog.get_by_role("alert")).to_contain_text("must be one line")
    save(ide, hosts="")
    expect(page.get_by_role("row", name="PEM")).to_contain_text("Default")

    ide.visit().button("Secrets").click()
    page.get_by_role("checkbox", name="PEM").check()
    ide.button("New secret").click()
    save(ide, name="PEM", value="first")
    expect(dialog.get_by_role("alert")).to_contain_text("already have")
    save(ide, name="TOKEN")
    expect(page.get_by_role("checkbox", name="TOKEN")).to_be_checked()
    ide.button("Open a new terminal").click()
    expect(ide.tab("Terminal 2")).to_be_visible()
    ide.expect_prompt()
    ide.run("echo $PEM $TOKEN")
    ide.expect_output("one two first")

    page.goto("/secrets")
    for name, fields in {"PEM": {"value": "three"}, "TOKEN": {"hosts": "a.test, b.test"}}.items():
        ide.button(f"Actions for {name}").click()
        ide.choose("Edit")
        save(ide, **fields)
    expect(page.get_by_role("row", name="TOKEN")).to_contain_text("for a.test, b.test")
    assert ide.shell("echo $PEM $TOKEN").startswith("three forkyard-placeholder-")

    ide.button("Actions for PEM").click()
    ide.choose("Delete")
    ide.confirm("Delete")
    expect(page.get_by_role("row", name="PEM")).to_have_count(0)
    assert ide.shell("echo ${PEM-unset}") == "unset"
