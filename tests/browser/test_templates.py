"""The gallery, the Templates page, and saving a sandbox as a template."""

import json
import re

from playwright.sync_api import expect

from tests.support.rest import create, sh


def test_a_template_is_built_watched_and_used(page, api):
    page.route("**/api/v1/templates*", lambda route: route.abort())
    page.get_by_role("link", name="Templates").click()
    # Its form offers the list.
    expect(page.get_by_role("button", name="New template")).to_be_disabled()
    page.unroute("**/api/v1/templates*")
    page.reload()
    page.get_by_role("button", name="New template").click()
    page.get_by_label("Template name").fill("tools")
    page.get_by_label("Commands", exact=True).fill("echo $((6 * 7))\nsleep 600")
    page.get_by_role("button", name="Build", exact=True).click()
    expect(page.get_by_role("log")).to_contain_text("42")
    page.get_by_role("button", name="Cancel build").click()
    expect(page.get_by_role("alert")).to_contain_text("cancelled")
    page.get_by_role("button", name="Done").click()

    page.get_by_role("button", name="Not built yet").click()
    expect(page.get_by_role("table", name="Versions")).to_contain_text("Failed")
    page.get_by_role("button", name="Build a new version").click()
    expect(page.get_by_label("Commands", exact=True)).to_have_value(re.compile("sleep 600"))
    page.get_by_label("Commands", exact=True).fill("touch built")
    page.get_by_role("button", name="Build", exact=True).click()
    expect(page.get_by_text("Version 1 is ready")).to_be_visible(timeout=60_000)
    page.get_by_role("button", name="Done").click()

    page.get_by_role("link", name="Sandboxes").click()
    page.get_by_role("button", name="New sandbox with options").click()
    page.get_by_role("radio", name="tools").check()
    page.get_by_role("button", name="Create", exact=True).click()
    expect(page.get_by_role("treeitem", name="built")).to_be_visible()


def test_saving_shows_what_is_left_out(page, api):
    sandbox = create(api, name="My App")
    sh(api, sandbox, "mkdir .ssh; touch .ssh/key answers.csv .env")
    page.get_by_role("button", name="Actions for My App").click()
    page.get_by_role("menuitem", name="Save as template").click()
    left_out = page.get_by_role("list", name="Left out")
    expect(left_out).to_contain_text("~/.env")

    page.get_by_label("Also leave out").fill("*.csv\n!.env")
    expect(left_out).to_contain_text("~/answers.csv")
    expect(left_out).not_to_contain_text("~/.env")
    page.get_by_role("button", name="Save", exact=True).click()

    expect(page.get_by_text("Version 1 is ready")).to_be_visible(timeout=60_000)
    assert sh(api, create(api, template="my-app"), "ls -d .ssh .env *.csv || true") == ".env"


def test_a_set_up_shows_its_log_and_then_what_it_ignored(page, api):
    # The template serves the repository from a folder, so that no port of the host is needed.
    settings = {"features": {}, "postCreateCommand": "echo $((6 * 7)); sleep 600"}
    recipe = [
        f"git init -q .origin && cd .origin && echo '{json.dumps(settings)}' >.devcontainer.json",
        "cd .origin && git add . && git -c user.name=T -c user.email=t@example.org commit -qm x",
        "git config --global url./home/user/.origin.insteadOf https://git.invalid/app",
    ]
    api.post("/builds", json={"template": "mirrored", "commands": {"run": recipe}})
    page.get_by_role("button", name="New sandbox with options").click()
    page.get_by_role("radio", name="mirrored").check()
    page.get_by_label("Git URL").fill("https://git.invalid/app")
    page.get_by_role("button", name="Create", exact=True).click()

    log = page.get_by_role("log", name="Log", exact=True)
    expect(log).to_contain_text("42")
    [sandbox] = api.get("/sandboxes").json()["items"]
    api.post(f"/builds/{sandbox['setup']['build_id']}/cancel").raise_for_status()
    expect(page.get_by_text('"features" is not supported, and was ignored.')).to_be_visible()
    page.get_by_role("button", name="Show the log").click()
    expect(log).to_contain_text("42")
    page.keyboard.press("Escape")
    page.get_by_role("button", name="Dismiss").click()
    expect(page.get_by_text("is not supported")).to_be_hidden()


def test_a_templates_own_app_opens_by_itself_once(page, api):
    service = {"name": "web", "command": "python -m http.server 3000", "port": 3000}
    recipe = {"run": ["echo '<h1>Shipped</h1>' >index.html"], "services": [service]}
    api.post("/builds", json={"template": "site", "commands": recipe})
    page.goto(f"/s/{create(api, template='site')['id']}")

    expect(page.frame_locator("iframe").get_by_role("heading", name="Shipped")).to_be_visible()
    page.get_by_title("Close Preview").click()
    page.reload()
    expect(page.get_by_role("button", name="1 port")).to_be_visible()
    expect(page.locator("iframe")).to_have_count(0)
