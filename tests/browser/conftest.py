"""Real Chromium. A test fails if a page throws, or asks another site for anything."""

import shutil
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

TIMEOUT_MS = 20_000
LAPTOP = {"width": 1366, "height": 768}


@pytest.fixture(scope="session")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        pytest.fail("Chromium is not installed. Run scripts/test, which installs it.")
    expect.set_options(timeout=TIMEOUT_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def new_page(browser, server):
    """Open a page in a browser profile of its own, signed in as `account` if one is given."""
    contexts, faults = [], []

    def check_site(url):
        parts = urlsplit(url)
        if parts.scheme not in ("blob", "data") and parts.netloc != urlsplit(server.url).netloc:
            faults.append(f"request to another site: {url}")

    def open_page(account=None, **options):
        context = browser.new_context(base_url=server.url, **{"viewport": LAPTOP, **options})
        contexts.append(context)
        context.set_default_timeout(TIMEOUT_MS)
        context.on("weberror", lambda event: faults.append(f"uncaught: {event.error.stack}"))
        context.on("request", lambda request: check_site(request.url))
        context.on("page", lambda page: page.on("websocket", lambda ws: check_site(ws.url)))
        page = context.new_page()
        if account:
            page.goto(urlsplit(server.login_link(account)).path)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []


@pytest.fixture
def page(new_page, account):
    """The dashboard, signed in as `account`."""
    return new_page(account, permissions=["clipboard-read", "clipboard-write"])
