"""What the lesson leaves out of a student's workbench: its limits, deadlines, and being joined."""

from datetime import UTC, datetime

import pytest
from playwright.sync_api import expect

from tests.browser.workbench.driver import Workbench
from tests.classrooms.support import DOUBLING, Class, Student, ok


@pytest.mark.timeout(300)
def test_limits_deadlines_and_a_visit(server, api, page, new_page, request):
    room = Class(server, api, time_zone="Europe/Paris")
    request.addfinalizer(lambda: api.delete(room.url))
    assignment = room.assign({"main.py": DOUBLING}, due_at="2100-03-01T17:00")
    room.publish(assignment)
    account = server.new_user()
    ann = Student(server.client(account))
    ok(ann.api.post("/memberships", json={"code": room.record["settings"]["code"], "name": "Ann"}))
    ann.start(assignment)
    hers = new_page(account, timezone_id="America/New_York", locale="en-US")
    ide = Workbench(hers, ann.api, ann.sandbox["id"]).visit()
    panel = hers.get_by_role("region", name="Assignment", exact=True)

    expect(panel).to_contain_text("11:00 AM your time")
    expect(ide.button("Timeline")).to_be_visible()
    for refused in ("Share", "Fork", "Secrets", "Network", "Run tests"):
        expect(ide.button(refused)).to_have_count(0)
    ide.button("Sandbox actions").click()
    offered = ["Restart", "Connect with SSH", "Export home", "Import home"]
    expect(hers.get_by_role("menuitem")).to_have_text(offered)
    ide.press("Escape")

    ann.submit()
    ok(api.patch(assignment["api"], json={"due_at": datetime.now(UTC).isoformat()}))
    expect(panel).to_contain_text("Late work is accepted")
    ide.button("Submit").click()
    expect(hers.get_by_role("dialog")).to_contain_text("on time still counts")
    ide.confirm("Submit")
    expect(panel.get_by_role("list", name="Submissions").locator(".tag")).to_have_text(
        ["Late", "Counts"]
    )
    ok(api.patch(assignment["api"], json={"accepts_late": False}))
    expect(ide.button("Submit")).to_be_disabled()

    ok(api.put(f"{ann.url}/visit", json={"mode": "watch"}))
    page.clock.install()
    visit = Workbench(page, api, ide.id).visit()
    visit.button("Join").click()
    expect(hers.get_by_text("has joined you")).to_be_visible()
    expect(visit.button("Only watch")).to_be_enabled()
    with page.expect_request(f"**{ann.url}/visit") as renewal:
        page.clock.fast_forward("00:30")
    assert renewal.value.post_data_json == {"mode": "join"}
    assert renewal.value.response().ok
    visit.button("Leave").click()
    page.wait_for_url(f"**{assignment['api']}*")
    expect(hers.get_by_text("has joined you")).to_have_count(0)
