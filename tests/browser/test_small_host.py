"""What a host with one place, small quotas and frequent checkpoints looks like."""

import pytest
from playwright.sync_api import expect

from tests.browser.test_dashboard import choose, row
from tests.browser.workbench.driver import Workbench
from tests.support.rest import act, checkpoints, create, sh


@pytest.fixture(scope="module")
def server(servers):
    return servers(
        max_running=1,
        warm_sandboxes=0,
        max_sandboxes_per_user=3,
        max_memory_mb_per_user=1024,
        checkpoint_every_s=1,
    ).start()


def test_the_line_and_the_quotas_are_shown(page, api):
    first = create(api, name="first", memory_mb=256)
    _, third = (
        api.post("/sandboxes?wait=false", json={"name": name, "memory_mb": 256}).json()
        for name in ("second", "third")
    )
    expect(row(page, "third")).to_contain_text("Number 2 in line")
    expect(page.get_by_role("region", name="Quotas")).to_contain_text("3 of 3")
    choose(page, "first", "Fork")
    expect(page.get_by_role("alert")).to_contain_text("3 of at most 3 sandboxes")

    ide = Workbench(page.context.new_page(), api, third["id"])
    ide.page.goto(f"/s/{ide.id}")
    expect(ide.page.get_by_text("Number 2 in line")).to_be_visible()
    choose(page, "second", "Cancel start")
    expect(ide.page.get_by_text("Number 1 in line")).to_be_visible()
    act(api, first, "stop")
    ide.expect_prompt()


def test_an_automatic_checkpoint_appears_and_can_be_kept(page, api):
    sandbox = create(api)
    ide = Workbench(page, api, sandbox["id"]).visit()
    ide.button("Timeline").click()
    sh(api, sandbox, "echo changed > notes.txt")

    page.get_by_role("button", name="Automatic").last.press("F2")
    ide.type("kept\n")

    expect(ide.button("Actions for “kept”")).to_be_attached()
    assert ("kept", "named") in [(c["name"], c["kind"]) for c in checkpoints(api, sandbox)]
