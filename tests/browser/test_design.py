import re

import pytest
from playwright.sync_api import expect

from tests.support.rest import create

SURFACES = ["bg", "bg-subtle", "bg-raised", "bg-hover", "bg-active"]
TONES = ["accent", "success", "warning", "danger"]
FILLS = ["accent-solid", "accent-solid-hover", "danger-solid", "danger-solid-hover"]
# Foreground, background, and the least contrast that WCAG AA allows between them.
PAIRS = [
    *((ink, surface, 4.5) for ink in ["text", "text-muted", *TONES] for surface in SURFACES),
    *((ink, f"{tone}-soft", 4.5) for tone in TONES for ink in ["text", "text-muted", tone]),
    *(("text-on-solid", fill, 4.5) for fill in FILLS),
    *(("border-input", surface, 3) for surface in ["bg", "bg-raised"]),
]
RESOLVE = """token => {
    document.body.style.color = `var(--${token})`;
    return getComputedStyle(document.body).color;
}"""


def luminance(page, token):
    channels = [int(value) / 255 for value in re.findall(r"\d+", page.evaluate(RESOLVE, token))]
    r, g, b = (c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in channels)
    return 0.2126 * r + 0.7152 * g + 0.0722 * b


def contrast(*luminances):
    darker, lighter = sorted(luminances)
    return (lighter + 0.05) / (darker + 0.05)


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_the_colours_meet_wcag_aa(new_page, scheme):
    page = new_page(color_scheme=scheme)
    page.goto("/login")

    of = {token: luminance(page, token) for token in {t for pair in PAIRS for t in pair[:2]}}

    assert (of["bg"] < 0.5) == (scheme == "dark")
    assert [(ink, on) for ink, on, least in PAIRS if contrast(of[ink], of[on]) < least] == []


def test_the_chosen_theme_lasts(page):
    page.get_by_role("button", name="Switch theme").click()
    page.goto("/keys")
    assert luminance(page, "bg") < 0.5

    page.get_by_role("button", name="Switch theme").click()
    assert luminance(page, "bg") > 0.5


def test_pages_fit_a_phone_and_a_strict_content_policy(server, new_page):
    admin = server.new_user(admin=True)
    api = server.client(admin)
    sandbox = create(api, name="w" * 60)
    page = new_page(admin, viewport={"width": 360, "height": 720})
    page.add_init_script(
        "addEventListener('securitypolicyviolation', e => { throw Error(e.violatedDirective) })"
    )

    def add_policy(route):
        response = route.fetch()
        policy = {"content-security-policy": "default-src 'self'"}
        route.fulfill(response=response, headers=response.headers | policy)

    for path in (
        "/",
        "/templates",
        "/keys",
        "/secrets",
        "/people",
        "/password",
        "/docs/api",
        "/missing",
    ):
        page.route(server.url + path, add_policy)
        page.goto(path)
        expect(page.get_by_role("heading", level=1)).to_be_visible()
        expect(page.locator(".skeleton")).to_have_count(0)
        assert page.evaluate("document.documentElement.scrollWidth") == 360, path
    api.delete(f"/sandboxes/{sandbox['id']}")
