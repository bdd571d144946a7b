"""The admin area, from the keyboard and at phone width."""

from playwright.sync_api import expect

from tests.browser.screens import assert_accessible, button
from tests.support import rest


def test_an_admin_finds_limits_and_stops_somebodys_sandbox(server, new_page, api, account):
    sandbox = rest.create(api, name=f"miner-of-{account.name}")
    page = new_page(server.new_user(admin=True))
    page.goto("/people")

    def choose(name, item):
        button(page, f"Actions for {name}").press("Enter")
        page.get_by_role("menuitem", name=item, exact=True).press("Enter")

    def check_screen():
        expect(page.locator(".skeleton, [aria-busy=true]")).to_have_count(0)
        assert_accessible(page, "main")
        for width in (360, 768):
            page.set_viewport_size({"width": width, "height": 700})
            assert page.evaluate("document.documentElement.scrollWidth") == width
        page.set_viewport_size({"width": 1366, "height": 768})

    page.get_by_role("searchbox").fill(account.name)
    expect(page.get_by_role("table", name="People").get_by_role("row")).to_have_count(2)
    choose(account.name, "Set quotas")
    page.keyboard.type("1\n")
    expect(page.get_by_role("row", name=account.name)).to_contain_text("Own quotas")
    assert api.get("/limits").json()["max_sandboxes"] == 1

    page.get_by_role("tab", name="People").press("ArrowRight")
    page.get_by_role("searchbox").fill(account.name)
    expect(page.get_by_role("row", name=account.name)).to_contain_text("1 of 1")
    check_screen()

    page.get_by_role("link", name=account.name).press("Enter")
    row = page.get_by_role("row", name=sandbox["name"])
    choose(sandbox["name"], "Stop")
    button(page.get_by_role("dialog"), "Cancel").press("Enter")
    assert rest.read(api, sandbox)["state"] == "running"
    check_screen()
    choose(sandbox["name"], "Stop")
    button(page.get_by_role("dialog"), "Stop").press("Enter")
    expect(row).to_contain_text("Stopped")

    choose(sandbox["name"], "Show in the audit log")
    expect(page.get_by_role("row", name="admin.stop").get_by_role("cell").nth(3)).to_have_text(
        f"sandbox: {sandbox['name']} · owner: {account.name}"
    )
    check_screen()
    page.get_by_role("textbox", name="Action").fill("nothing")
    # A page of two entries, so that the log has several.
    page.route(
        "**/admin/audit?*",
        lambda route: route.continue_(url=route.request.url.replace("limit=50", "limit=2")),
    )
    button(page, "Show all").press("Enter")
    expect(page.get_by_role("row")).to_have_count(3)
    first = page.get_by_role("row").nth(1).get_by_role("button").get_attribute("aria-label")
    button(page, "Next").press("Enter")
    expect(button(page, first)).to_have_count(0)
    expect(page.get_by_text("Page 2")).to_be_visible()

    page.route("**/admin/hosts", lambda route: route.abort(), times=1)
    page.get_by_role("tab", name="Hosts").click()
    button(page.get_by_role("alert"), "Try again").press("Enter")
    expect(page.get_by_role("row", name="local")).to_contain_text("Up")
    check_screen()
    choose("local", "Drain")
    button(page.get_by_role("dialog"), "Drain").press("Enter")
    expect(page.get_by_text("No other host is up")).to_be_visible()
