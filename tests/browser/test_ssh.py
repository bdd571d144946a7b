from playwright.sync_api import expect

from tests.browser.test_accounts import press
from tests.ssh.support import new_public_key


def test_the_dialog_asks_for_a_key_then_shows_how_to_connect(page, api, sandbox):
    endpoint = api.get("/ssh").json()
    dialog = page.get_by_role("dialog")
    press(page, f"Actions for {sandbox['name']}")
    press(page, "Connect with SSH", "menuitem")

    page.get_by_label("Public key").fill("-----BEGIN OPENSSH PRIVATE KEY-----")
    press(page, "Add key")
    expect(dialog.get_by_role("alert")).to_contain_text("This is a private key")
    page.get_by_label("Public key").fill(f"{new_public_key()} ada@laptop\n")
    press(page, "Add key")

    expect(dialog).to_contain_text(f"ssh -p {endpoint['port']} {sandbox['id']}@localhost")
    expect(dialog).to_contain_text(endpoint["fingerprint"])

    press(page, "Manage keys", "link")
    press(page, "Delete ada@laptop")
    press(dialog, "Delete")
    expect(page.get_by_text("No SSH keys yet")).to_be_visible()
    assert api.get("/ssh-keys").json()["items"] == []
