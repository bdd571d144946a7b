import secrets
from urllib.parse import urlsplit

import httpx
from playwright.sync_api import expect

from tests.support import rest

PASSWORD = "plum-kettle-railway"


def press(scope, name, role="button"):
    scope.get_by_role(role, name=name, exact=True).click()


def copy_secret(page, kind):
    press(page, f"Copy the {kind}")
    expect(page.get_by_role("dialog").get_by_text("Copied")).to_be_attached()
    secret = page.evaluate("navigator.clipboard.readText()")
    press(page, "Done")
    return secret


def choose_password(page):
    page.locator("[name=password]").fill(PASSWORD)
    page.get_by_label("Repeat the password").fill(PASSWORD)
    page.keyboard.press("Enter")


def test_from_a_link_to_a_password_and_back_in(page, account):
    press(page, "Set a password", "link")
    choose_password(page)
    expect(page.get_by_text("Password saved")).to_be_visible()
    expect(page.get_by_text("You have no password yet")).to_have_count(0)

    press(page, account.name)
    press(page, "Sign out")
    expect(page.get_by_label("Username")).to_be_focused()
    page.keyboard.type(account.name)
    page.keyboard.press("Tab")
    page.keyboard.type(f"{PASSWORD}\n")

    expect(page.get_by_role("heading", name="Sandboxes")).to_be_visible()


def test_signing_out_shows_in_other_tabs(page, account):
    other = page.context.new_page()
    other.goto("/")
    expect(other.get_by_text("Start with a sandbox")).to_be_visible()

    press(page, account.name)
    press(page, "Sign out")

    expect(other.get_by_text("You are signed out")).to_be_visible()


def test_changing_the_password_keeps_other_tabs_live(page, api):
    other = page.context.new_page()
    other.goto("/")
    page.goto("/password")
    choose_password(page)
    expect(page.get_by_text("Password saved")).to_be_visible()

    api.post("/sandboxes", json={"name": "afterwards"})

    expect(other.get_by_role("link", name="afterwards")).to_be_visible()


def test_an_admin_invites_rescues_and_deactivates_somebody(server, new_page):
    name = f"ada-{secrets.token_hex(4)}"
    admin = new_page(server.new_user(admin=True), permissions=["clipboard-read", "clipboard-write"])
    admin.goto("/")
    press(admin, "Admin", "link")
    press(admin, "Invite")
    admin.keyboard.type(f"{name}\n")
    invitation = copy_secret(admin, "link")
    expect(admin.get_by_role("table", name="Open invitations")).to_contain_text(name)

    ada = new_page()
    ada.goto(urlsplit(invitation).path)
    ada.get_by_label("Username").fill(name)
    choose_password(ada)
    expect(ada.get_by_text("Start with a sandbox")).to_be_visible()
    expect(ada.get_by_role("link", name="Admin")).to_have_count(0)

    admin.reload()
    press(admin, f"Actions for {name}")
    press(admin, "Issue a sign-in link", "menuitem")
    elsewhere = new_page()
    elsewhere.goto(urlsplit(copy_secret(admin, "link")).path)
    press(elsewhere, "Continue")
    expect(elsewhere.get_by_label("New password")).to_be_visible()
    expect(elsewhere.get_by_label("Current password")).to_have_count(0)

    press(admin, f"Actions for {name}")
    press(admin, "Deactivate", "menuitem")
    press(admin.get_by_role("dialog"), "Deactivate")
    expect(admin.get_by_role("row", name=name)).to_contain_text("Deactivated")
    expect(ada.get_by_text("You are signed out")).to_be_visible()


def test_a_key_from_the_page_works_until_revoked(page, server):
    page.goto("/keys")
    press(page, "New key")
    page.keyboard.type("   \n")
    expect(page.get_by_role("alert")).to_contain_text("Give the key a name")
    page.keyboard.type("laptop\n")
    headers = {"Authorization": f"Bearer {copy_secret(page, 'key')}"}
    expect(page.get_by_role("button", name="New key")).to_be_focused()
    assert httpx.get(f"{server.url}/api/v1/me", headers=headers).status_code == 200

    press(page, "Revoke laptop")
    press(page.get_by_role("dialog"), "Revoke")

    expect(page.get_by_role("row", name="laptop")).to_have_count(0)
    assert httpx.get(f"{server.url}/api/v1/me", headers=headers).status_code == 401


def test_a_key_can_be_limited_and_shows_its_limits(page, api):
    api.post("/keys", json={"name": "old", "expires_in_s": 60})
    sandbox = rest.create(api, name="demo")
    page.clock.install()
    page.goto("/keys")
    press(page, "New key")
    page.keyboard.type("agent")
    for label, choice in {"Expires": "In 7 days", "Sandbox": "demo", "Access": "Read-only"}.items():
        page.get_by_role("combobox", name=label).select_option(label=choice)
    press(page, "Create key")
    copy_secret(page, "key")

    expect(page.get_by_role("row", name="agent")).to_contain_text("Read-only in demo")
    expect(page.get_by_role("row", name="agent")).to_contain_text("in 7 days")
    made = api.get("/keys").json()["items"][0]
    assert (made["read_only"], made["sandbox_id"]) == (True, sandbox["id"])
    page.clock.fast_forward("02:00")
    expect(page.get_by_role("row", name="old")).to_contain_text("Expired")
    expect(page.get_by_role("row", name="old")).to_contain_text("Full access")
