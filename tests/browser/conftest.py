"""Real Chromium. A test fails if a page throws, breaks its policy, or calls another site."""

import json
import re
import shutil
from urllib.parse import urlsplit

import httpx
import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.server import PLAIN_HTTP

TIMEOUT_MS = 20_000
LAPTOP = {"width": 1366, "height": 768}
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
# The same engine with no browser window around it, which takes half the CPU.
HEADLESS_SHELL = shutil.which("chromium-headless-shell")
NO_GPU = ["--disable-gpu", "--disable-software-rasterizer"]
# Without a GPU, a blinking cursor or a spinner takes a tenth of a core for as long as it shows.
ANIMATE_ONCE = """{
  const once = new CSSStyleSheet();
  once.replaceSync("* { animation-iteration-count: 1 !important }");
  document.adoptedStyleSheets.push(once);
}"""


@pytest.fixture(scope="session")
def browser():
    if CHROMIUM is None:
        pytest.fail("Chromium is not installed. Run scripts/test, which installs it.")
    expect.set_options(timeout=TIMEOUT_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=HEADLESS_SHELL or CHROMIUM, args=NO_GPU)


@pytest.fixture
def other_sites():
    """The hosts, with their ports, that a test serves itself and so may ask."""
    return []


@pytest.fixture
def new_page(browser, server, tmp_path_factory, other_sites):
    """Open a blank page in a browser profile of its own, signed in as `account` if one is given."""
    contexts, faults = [], []

    ours = re.compile(rf"(\d+-[a-z0-9]{{12}}\.)?{re.escape(urlsplit(server.url).netloc)}")

    def check_site(url):
        """The app and the previews below its name are ours."""
        parts = urlsplit(url)
        is_ours = ours.fullmatch(parts.netloc) or parts.netloc in other_sites
        if parts.scheme not in ("blob", "data") and not is_ours:
            faults.append(f"request to another site: {url}")

    def note_error(error):
        # A socket that Playwright routes throws this at a late message; no real one does.
        if error.message == "WebSocket is already in CLOSING or CLOSED state.":
            return
        # Django's admin does not expect that a frame is denied storage along with cookies.
        if not ("'localStorage'" in error.message and "/static/admin/" in error.stack):
            faults.append(f"uncaught: {error.stack}")

    def note_violation(message):
        # Tests cause these on purpose. The second is reported as the sanitiser parses hostile HTML.
        is_meant = "frame-ancestors" in message.text or "inline event handler" in message.text
        if "Content Security Policy" in message.text and not is_meant:
            faults.append(message.text)

    def new_context(blocks_third_party_cookies=None, **options):
        if blocks_third_party_cookies is None:
            return browser.new_context(**options)
        # Only a profile on disk has this setting.
        profile = tmp_path_factory.mktemp("profile")
        (profile / "Default").mkdir()
        preferences = {"profile": {"cookie_controls_mode": int(blocks_third_party_cookies)}}
        (profile / "Default/Preferences").write_text(json.dumps(preferences))
        launch = browser.browser_type.launch_persistent_context
        return launch(profile, executable_path=CHROMIUM, args=NO_GPU, **options)

    def as_stored(cookie):
        return {
            "url": server.url,
            "name": cookie.name,
            "value": cookie.value,
            "httpOnly": cookie.has_nonstandard_attr("HttpOnly"),
            "sameSite": cookie.get_nonstandard_attr("SameSite"),
        }

    def open_page(account=None, **options):
        context = new_context(base_url=server.url, **{"viewport": LAPTOP, **options})
        contexts.append(context)
        context.set_default_timeout(TIMEOUT_MS)
        context.add_init_script(ANIMATE_ONCE)
        context.on("weberror", lambda event: note_error(event.error))
        context.on("console", note_violation)
        context.on("request", lambda request: check_site(request.url))
        context.on("page", lambda page: page.on("websocket", lambda ws: check_site(ws.url)))
        if account:
            signed_in = httpx.get(server.login_link(account), **PLAIN_HTTP)
            assert signed_in.is_redirect, signed_in.text
            context.add_cookies([as_stored(cookie) for cookie in signed_in.cookies.jar])
        return context.new_page()

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []


@pytest.fixture
def tab(new_page, account):
    """A blank page, signed in as `account`."""
    return new_page(account, permissions=["clipboard-read", "clipboard-write"])


@pytest.fixture
def page(tab):
    """The dashboard, signed in as `account`."""
    tab.goto("/")
    return tab
