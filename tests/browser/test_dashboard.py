import os
import re
import signal

from playwright.sync_api import expect

from tests.support import host
from tests.support.rest import create, fork, read


def row(page, name):
    return page.get_by_role("row").filter(has=page.get_by_role("link", name=name, exact=True))


def choose(page, name, action):
    page.get_by_role("button", name=f"Actions for {name}", exact=True).click()
    page.get_by_role("menuitem", name=action).click()


def test_one_sandbox_from_a_double_click(page, api):
    page.get_by_role("button", name="Create a sandbox").dblclick()
    page.wait_for_url("**/s/*")

    [sandbox] = api.get("/sandboxes").json()["items"]
    assert page.url.endswith(sandbox["id"])


def test_options_reach_the_sandbox(page, api):
    page.get_by_role("button", name="New sandbox with options").click()
    page.get_by_label("Name").fill("x" * 500)
    page.get_by_label("CPUs").select_option("0.5")
    page.get_by_label("Memory", exact=True).select_option("512 MB")
    page.get_by_label("Disk", exact=True).select_option("1 GB")
    page.get_by_role("button", name="Create", exact=True).click()
    expect(page.get_by_role("alert")).to_contain_text("at most")

    page.get_by_label("Name").fill("small")
    page.keyboard.press("Enter")
    page.wait_for_url("**/s/*")
    page.go_back()

    expect(row(page, "small")).to_contain_text("0.5 CPU · 512 MB RAM · 1 GB disk")


def test_a_sandboxs_life_by_mouse(page, api):
    create(api, name="draft")
    choose(page, "draft", "Rename")
    page.keyboard.type("<b>site</b>\n")
    for action, state in (
        *(("Pause", "Paused"), ("Resume", "Running"), ("Stop", "Stopped")),
        *(("Archive", "Archived"), ("Start", "Running")),
    ):
        choose(page, "<b>site</b>", action)
        expect(row(page, "<b>site</b>")).to_contain_text(state, timeout=120_000)

    choose(page, "<b>site</b>", "Fork")
    expect(page.get_by_role("row", name="Fork of <b>site</b>")).to_contain_text("Running")

    choose(page, "<b>site</b>", "Delete")
    page.get_by_role("button", name="Cancel").click()
    assert len(api.get("/sandboxes").json()["items"]) == 2
    choose(page, "<b>site</b>", "Delete")
    page.get_by_role("dialog").get_by_role("button", name="Delete").click()
    expect(row(page, "<b>site</b>")).to_have_count(0)
    assert len(api.get("/sandboxes").json()["items"]) == 1


def test_search_and_menu_by_keyboard(page, api):
    create(api, name="apple", labels={"team": "orchard"})
    create(api, name="banana")
    expect(row(page, "banana")).to_be_visible()

    page.keyboard.type("/ORCHARD")
    expect(row(page, "banana")).to_have_count(0)
    for _ in range(5):
        page.keyboard.press("Tab")
    menu_button = page.get_by_role("button", name="Actions for apple")
    expect(menu_button).to_be_focused()

    for key in ("Enter", "End", "Enter"):
        page.keyboard.press(key)
    expect(page.get_by_role("button", name="Cancel")).to_be_focused()
    page.keyboard.press("Escape")
    expect(menu_button).to_be_focused()

    for key in ("Enter", *["ArrowDown"] * 4, "Enter"):
        page.keyboard.press(key)
    expect(row(page, "apple")).to_contain_text("Paused")


def test_forks_form_a_tree_that_folds_and_outlives_its_root(page, api):
    def fork_named(source, name):
        (copy,) = fork(api, source)
        return api.patch(f"/sandboxes/{copy['id']}", json={"name": name}).json()

    root = create(api, name="root")
    child = fork_named(root, "child")
    fork_named(root, "sibling")
    fork_named(child, "grandchild")
    names = page.get_by_role("table").get_by_role("link")
    expect(names).to_have_text(["root", "child", "grandchild", "sibling"])

    page.get_by_role("button", name="Forks of root").press("Enter")
    expect(names).to_have_text(["root3 forks"])
    page.keyboard.type("/grand")
    expect(names).to_have_text(["root", "child", "grandchild"])
    page.get_by_label("Search sandboxes").clear()

    api.delete(f"/sandboxes/{root['id']}")
    expect(names).to_have_text(["sibling", "child", "grandchild"])


def test_a_sandbox_that_dies_says_why(page, server, api, sandbox):
    (agent,) = host.cgroup(server, sandbox).pids()

    os.kill(agent, signal.SIGKILL)

    expect(row(page, sandbox["name"])).to_contain_text("Stopped")
    expect(row(page, sandbox["name"])).to_contain_text(read(api, sandbox)["problem"]["detail"])


def test_the_list_catches_up_after_being_offline(page, api, sandbox):
    expect(row(page, sandbox["name"])).to_contain_text("Running")

    page.context.set_offline(True)
    expect(page.get_by_text("may be out of date")).to_be_visible()
    choose(page, sandbox["name"], "Stop")
    expect(page.get_by_role("alert")).to_contain_text("The server cannot be reached")
    api.patch(f"/sandboxes/{sandbox['id']}", json={"name": "renamed meanwhile"})
    page.context.set_offline(False)

    expect(row(page, "renamed meanwhile")).to_be_visible()
    expect(page.get_by_text("may be out of date")).to_have_count(0)


def test_a_failed_load_can_be_retried(page):
    page.route("**/api/v1/sandboxes?*", lambda route: route.fulfill(status=502, body="Bad gateway"))
    # A feed that connected late would load the list by itself.
    page.route_web_socket("**/ws/events", lambda socket: socket.close(code=4503))
    page.reload()
    expect(page.get_by_role("alert")).to_contain_text("status 502")

    page.unroute_all()
    page.get_by_role("button", name="Try again").click()

    expect(page.get_by_text("Start with a sandbox")).to_be_visible()


def test_every_page_of_the_list_is_shown(page, api, sandbox):
    fork(api, sandbox, count=2)
    page.route(
        "**/api/v1/sandboxes?*",
        lambda route: route.continue_(url=re.sub(r"limit=\d+", "limit=1", route.request.url)),
    )
    with page.expect_request(re.compile("cursor=")):
        page.reload()

    expect(page.get_by_role("table").get_by_role("link")).to_have_count(3)
