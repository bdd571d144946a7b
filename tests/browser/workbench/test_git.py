import re

from playwright.sync_api import expect

from tests.projects.git_server import TOKEN
from tests.projects.support import ORIGIN, URL, colleague_pushes, give_secrets, serve_git


def test_edit_stage_commit_push_and_resolve_a_conflict(ide):
    serve_git(ide.api, ide.id)
    ide.shell(colleague_pushes("a.txt", "base"))
    page = ide.visit().page
    panel = page.get_by_role("region", name="Git")

    def show(view):
        page.get_by_role("navigation").get_by_role("button", name=re.compile(f"^{view}")).click()

    show("Git")
    ide.button("Clone").click()
    page.get_by_label("Address").fill(URL)
    ide.confirm("Clone")
    expect(page.get_by_role("dialog")).to_contain_text("a secret named GIT_TOKEN")
    give_secrets(ide.api, ide.id, GIT_TOKEN=TOKEN, GIT_HOST=ORIGIN)
    ide.confirm("Clone")
    expect(panel).to_contain_text("No changes.")

    show("Files")
    ide.edit("a.txt")
    ide.type("my ")
    expect(ide.editor.locator(".git-line-modified")).to_have_count(1)
    expect(ide.row("a.txt")).to_have_attribute("aria-description", "modified")
    ide.shell("touch app/junk")

    show("Git")
    ide.row("junk").click(button="right")
    ide.choose("Discard")
    ide.confirm("Discard")
    expect(ide.row("junk")).to_have_count(0)
    ide.row("a.txt").click()
    expect(page.get_by_label("Staged or committed version of a.txt")).to_have_text("base")
    expect(page.get_by_label("Working copy version of a.txt")).to_have_text("my base")
    ide.tree.press("+")
    expect(ide.row("Staged 1")).to_be_visible()
    panel.get_by_label("Commit message").fill("Mine")
    ide.press("Control+Enter")
    expect(ide.tree.get_by_role("treeitem", name="Mine")).to_be_visible()

    ide.shell(colleague_pushes("a.txt", "theirs"))
    ide.button("Push 1 commit to origin/main").click()
    expect(page.get_by_text("Pull first.")).to_be_visible()
    panel.get_by_role("button", name="Pull").click()
    expect(panel).to_contain_text("A merge is under way. Resolve 1 file")
    ide.row("a.txt").click()
    ide.button("Keep both").click()
    ide.tree.press("+")
    expect(panel).to_contain_text("No conflict is left.")
    expect(panel.get_by_label("Commit message")).to_have_value(re.compile("Merge branch 'main'"))
    ide.button("Commit").click()
    ide.button("Push 2 commits to origin/main").click()
    expect(page.get_by_text("Pushed to origin/main")).to_be_visible()
    assert ide.shell("git -C /tmp/served/app.git show main:a.txt") == "my base\ntheirs"

    ide.button("Branch main").click()
    page.get_by_role("combobox", name="Find a branch").fill("next step")
    expect(page.get_by_role("option", name="Make the branch next-step")).to_be_visible()
    ide.press("Enter")
    expect(ide.status).to_contain_text("next-step")
    ide.shell("git -C app switch -q main")
    expect(ide.button("Branch main")).to_be_visible()
