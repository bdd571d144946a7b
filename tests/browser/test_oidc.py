"""Single sign-on in a browser, with passwords left on."""

from playwright.sync_api import expect

from tests.accounts.oidc_provider import beside
from tests.browser.screens import assert_accessible, button


def test_a_stranger_is_refused_until_an_account_is_connected(
    server, account, new_page, other_sites, tmp_path
):
    with beside(server, tmp_path, name="Hill School") as (web, provider):
        other_sites += [f"localhost:{web.port}", f"127.0.0.1:{provider.port}"]
        provider.describe(account.name)

        def sign_in_at_the_provider(page):
            page.locator("[name=login]").fill(account.name)
            page.locator("[name=password]").fill("any")
            button(page, "Sign-in").click()
            button(page, "Continue").click()

        page = new_page()
        page.goto(f"{web.url}/keys")
        assert_accessible(page)
        page.get_by_role("link", name="Sign in with Hill School").click()
        sign_in_at_the_provider(page)
        expect(page.get_by_role("alert")).to_contain_text("by invitation")
        assert_accessible(page)

        holder = new_page(account)
        holder.goto(f"{web.url}/password")
        button(holder, account.name).click()
        holder.get_by_role("link", name="Connect Hill School").click()
        expect(button(holder, "Connect")).to_be_visible()
        assert_accessible(holder)
        button(holder, "Connect").click()
        sign_in_at_the_provider(holder)
        expect(holder.get_by_text("You can now sign in with Hill School")).to_be_visible()

        page.get_by_role("link", name="Back to sign in").click()
        page.get_by_role("link", name="Sign in with Hill School").click()
        expect(button(page, account.name)).to_be_visible()
