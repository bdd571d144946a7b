from playwright.sync_api import expect

from tests.support import rest
from tests.support.server import eventually

DOWNLOAD = "pip download --quiet --no-cache-dir --retries 0 --no-deps --dest /tmp six"


def network(ide):
    return rest.read(ide.api, {"id": ide.id})["network"]


def test_a_refusal_is_noticed_and_allowed_with_a_click(ide):
    ide.visit().button("Network").click()
    ide.page.get_by_role("radio", name="Off").check()
    eventually(lambda: network(ide)["egress"] == "none")
    ide.button("Files").click()
    assert rest.execute(ide.api, {"id": ide.id}, DOWNLOAD)["exit_code"] != 0
    expect(ide.button("Network, 1 new refusal")).to_be_visible()
    ide.button("Review").click()
    contacts = ide.page.get_by_role("region", name="Contacted")
    expect(contacts).to_contain_text("outbound network is off")
    expect(ide.button("Network")).to_be_visible()

    contacts.get_by_role("button", name="Allow").click()
    expect(ide.page.get_by_role("radio", name="Allow-list")).to_be_checked()
    expect(contacts).to_contain_text("It is allowed now")
    [index] = network(ide)["allow"]
    entry = ide.page.get_by_label("Host to allow")
    entry.fill("https://files.pythonhosted.org")
    entry.press("Enter")
    expect(ide.page.get_by_role("alert")).to_contain_text("is a URL")
    entry.fill("*.pythonhosted.org")
    entry.press("Enter")
    expect(entry).to_have_value("")
    ide.shell(DOWNLOAD)
    expect(contacts).to_contain_text("kB in")

    ide.button(f"Remove {index}").click()
    expect(contacts.get_by_role("button", name=f"Allow {index}")).to_be_visible()
    assert network(ide)["allow"] == ["*.pythonhosted.org"]
    ide.button("Clear").click()
    expect(contacts).not_to_contain_text("Refused")

    rest.create(ide.api, name="Our DB", network={"private": "shop"})
    ide.page.get_by_label("Name of a private network").fill("shop")
    ide.press("Enter")
    expect(ide.page.get_by_role("link", name="our-db")).to_be_visible()
    assert network(ide)["egress"] == "allowlist"
    ide.button("Leave").click()
    expect(ide.button("Join")).to_be_visible()
    assert network(ide)["private"] is None
