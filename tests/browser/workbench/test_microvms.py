"""Choosing a microVM, and what the pages then say of its processes."""

import re

from playwright.sync_api import expect

from tests.browser.classrooms.conftest import new_page
from tests.browser.screens import assert_accessible, button
from tests.browser.workbench.driver import Workbench
from tests.classrooms.support import Class
from tests.runtimes.test_memory import memory_file
from tests.support import rest
from tests.support.runtimes import require

# The one that waits longer: an emulated microVM is slow.
__all__ = ["new_page"]


def test_a_live_fork_opens_with_its_terminal(server, page, api):
    require(server, "qemu")
    button(page, "New sandbox with options").click()
    page.get_by_label("Runtime").select_option("qemu")
    page.get_by_label("CPUs").select_option("1")
    page.get_by_label("Memory").select_option("512")
    assert_accessible(page, "dialog")
    button(page, "Create").click()
    page.wait_for_url(re.compile("/s/"))
    ide = Workbench(page, api, page.url.rpartition("/")[2])
    ide.shell("true")
    ide.expect_prompt()
    ide.expect_status("QEMU microVM")
    ide.run("word=kept; echo before")
    ide.expect_output("before")
    saved = rest.checkpoint(api, {"id": ide.id}, name="Warm")
    rest.checkpoint(api, {"id": ide.id}, name="Files", memory=False)

    with page.context.expect_page() as opening:
        ide.button("Fork").click()
    opening.value.wait_for_url(re.compile("/s/"))
    copy = Workbench(opening.value, api, opening.value.url.rpartition("/")[2])
    expect(copy.page.get_by_text("This fork kept its running programs")).to_be_visible()
    copy.expect_output("before")
    copy.run("echo $word")
    copy.expect_output("kept")
    assert_accessible(copy.page, ".workbench-header, .notice, .status-bar")
    copy.page.close()

    ide.run("word=lost; echo after")
    ide.expect_output("after")
    ide.button("Timeline").click()
    marked = page.get_by_role("listitem").filter(has=page.get_by_label("Holds running programs"))
    expect(marked).to_have_text([re.compile("Warm")])
    rest.restore(api, {"id": ide.id}, saved)
    expect(ide.screen_line("after")).to_have_count(0)
    ide.expect_output("before")
    ide.run("echo $word")
    ide.expect_output("kept")

    ide.act("stop")
    expect(page.get_by_text("Its programs are saved too")).to_be_visible()
    memory_file(server, {"id": ide.id}).unlink()
    ide.act("start")
    expect(page.get_by_role("alert")).to_contain_text("Its programs did not resume")
    ide.expect_prompt()

    (cold,) = rest.fork(api, rest.create(api))
    page.goto(f"/s/{cold['id']}")
    expect(page.get_by_role("contentinfo")).to_contain_text("Started from its disk. Only a microVM")
    page.goto("/")
    expect(page.get_by_role("cell", name="QEMU microVM")).to_have_count(2)


def test_an_admin_requires_a_microvm_of_a_classroom(server, api, page, new_page):
    require(server, "qemu")
    room = Class(server, api)
    name = f"Class {room.record['id']}"
    api.patch(room.url, json={"name": name})
    admin = new_page(server.new_user(admin=True))
    admin.goto("/classrooms")
    button(admin, f"Require a runtime of {name}").click()
    admin.get_by_label("At least").select_option("qemu")
    assert_accessible(admin)
    button(admin, "Save").click()
    expect(admin.get_by_role("row", name=name)).to_contain_text("QEMU microVM")

    page.goto(room.url)
    page.get_by_role("tab", name="Settings").click()
    expect(page.get_by_label("Runtime")).to_have_value("qemu")
    expect(page.get_by_role("option", name="Container")).to_be_disabled()
