"""The whole redirect flow, between a real web process and a real provider."""

import os
import re
import secrets
import subprocess
import sys
from contextlib import ExitStack
from dataclasses import replace
from urllib.parse import parse_qs, urlsplit

import pytest

from forkyard import doctor
from forkyard.config import SetupError
from forkyard.oidc import oidc
from ide.accounts import links, users
from ide.accounts.models import Identity
from ide.accounts.oidc.claims import Person
from tests.accounts.oidc_provider import Provider, beside
from tests.accounts.visitor import PASSWORD, Visitor, twice

RULES = {
    "name": "Hill School",
    "email_domains": "school.example",
    "groups_claim": "realm.roles",
    "user_groups": "Year 9, staff",
    "admin_groups": "it",
    "passwords": "off",
}


@pytest.fixture(scope="module")
def site(server, tmp_path_factory):
    with beside(server, tmp_path_factory.mktemp("provider"), client_auth="basic", **RULES) as pair:
        yield pair


@pytest.fixture
def provider(site):
    return site[1]


@pytest.fixture
def browser(site):
    with ExitStack() as stack:
        yield lambda: stack.enter_context(Visitor(site[0]))


@pytest.fixture
def arrive(provider, browser):
    """Signs in from a new browser. Gives whom that made it, and the page."""

    def go(subject, start="/oidc/login"):
        page = provider.sign_in(visitor := browser(), start, subject)
        return visitor.get("/api/v1/me").json(), page

    return go


@pytest.fixture
def configure(monkeypatch):
    """In this process."""

    def use(settings):
        for name in [name for name in os.environ if name.startswith("FORKYARD_OIDC_")]:
            monkeypatch.delenv(name)
        for name, value in settings.items():
            monkeypatch.setenv(name, value)
        oidc.cache_clear()

    yield use
    oidc.cache_clear()


def test_claims_decide_who_gets_in_and_who_is_an_admin(provider, browser, arrive, admin, name):
    email = f"{name}@School.example"
    for roles, claims, reason in (
        (["staff"], {"email": email, "email_verified": False}, "needs a verified email"),
        (["staff"], {"email": "a@not-school.example"}, "addresses at not-school.example"),
        (["Year"], {"email": email}, "not in a group"),
    ):
        provider.describe(name, *roles, **claims)
        me, page = arrive(name)
        assert (page.status_code, me["code"]) == (403, "unauthenticated")
        assert reason in page.text
    assert admin.get("/admin/users", params={"search": name}).json()["items"] == []

    provider.describe(name, "Year 9", email=email, preferred_username=f"Zoë {name}")
    start = re.search(r'href="(/oidc/login[^"]*)"', browser().get("/keys").text)[1]
    me, page = arrive(name, start)
    assert (me["username"], me["email"], me["admin"]) == (f"zoe-{name}", email, False)
    assert page.url.path == "/keys"
    assert "sign in again" not in page.text

    provider.describe(name, "it", email="renamed@elsewhere.example")
    promoted, page = arrive(name, "/oidc/login?next=//elsewhere.invalid/")
    assert (promoted["username"], promoted["admin"], page.url.path) == (me["username"], True, "/")

    provider.describe(name, email=email)
    assert arrive(name)[1].status_code == 403
    token = admin.post("/invitations").json()["url"].rpartition("/")[2]
    assert arrive(name, f"/oidc/login?invitation={token}")[0]["username"] == me["username"]
    assert not admin.patch(f"/users/{me['username']}", json={"active": False}).json()["admin"]
    provider.describe(name, "staff", email=email)
    assert "Your account is deactivated" in arrive(name)[1].text
    log = admin.get("/admin/audit", params={"about": me["username"]}).json()["items"]
    assert [entry["action"] for entry in reversed(log)] == [
        *("user.created", "user.connected", "user.made_admin", "user.demoted"),
        *("sign_in.refused", "user.deactivated"),
    ]


def test_only_its_holder_connects_an_account(provider, browser, arrive, admin, visitor, name):
    email = f"{name}@school.example"
    invitation = admin.post("/invitations", json={"admin": True}).json()["url"]
    visitor.submit(invitation, username=name, email=email, **twice(PASSWORD))
    provider.describe(name, "staff", email=email)
    assert arrive(name)[0]["username"] == f"{name}2"

    holder = browser()
    page = holder.submit(admin.post(f"/users/{name}/sign-in-link").json()["url"])
    assert "Connect Hill School so that you can sign in again" in page.text
    assert holder.post("/oidc/connect").status_code == 403
    onward = holder.submit("/oidc/connect").headers["Refresh"].removeprefix("0; url=")
    assert "You can now sign in with Hill School" in provider.sign_in(holder, onward, name).text

    provider.describe(name)
    me = arrive(name)[0]
    assert (me["username"], me["admin"]) == (name, True)

    assert not admin.patch(f"/admin/users/{name}", json={"connected": False}).json()["connected"]
    assert arrive(name)[1].status_code == 403


def test_with_passwords_off_an_invitation_goes_through_the_provider(
    provider, browser, arrive, admin, member, name
):
    stranger = browser()
    code = admin.post("/classrooms", json={"name": "Any"}).json()["settings"]["code"]
    assert stranger.submit("/c", code=code).url.path == "/login"
    assert 'type="password"' not in stranger.get("/login").text
    refusal = stranger.submit("/c", to="/login", login=name, password=PASSWORD)
    assert (refusal.status_code, stranger.name) == (403, None)

    invitation = stranger.open(admin.post("/invitations").json()["url"]).text
    assert 'type="password"' not in invitation
    start = re.search(r'href="(/oidc/login[^"]*)"', invitation)[1]
    guest = f"guest-{secrets.token_hex(4)}"
    provider.describe(guest, email=f"{guest}@elsewhere.example", email_verified=False)
    me = arrive(guest, start)[0]
    assert (me["username"], me["email"]) == (guest, None)
    assert arrive(guest)[0]["username"] == guest
    assert stranger.get(start).status_code == 410


def test_a_flow_that_goes_wrong_says_why(provider, browser, name):
    visitor = browser()
    page = visitor.get("/oidc/login")
    asked = parse_qs(urlsplit(page.history[0].headers["Location"]).query)
    assert (asked["code_challenge_method"], len(asked["nonce"])) == (["S256"], 1)
    cancelled = visitor.get(re.search(r'href="([^"]*/abort)"', page.text)[1])
    assert (cancelled.status_code, "End-User aborted" in cancelled.text) == (403, True)

    provider.describe(name, "it")
    callback = provider.sign_in(visitor, "/oidc/login", name).history[-1].url
    assert callback.path == "/oidc/callback"
    other = browser()
    for again in (visitor, other):
        assert "That sign-in has expired" in again.get(callback).text
    start = other.get("/oidc/login", follow_redirects=False).headers["Location"]
    used_code = callback.copy_set_param("state", parse_qs(start)["state"][0])
    assert (other.get(used_code).status_code, other.name) == (503, None)


def test_the_doctor_checks_the_issuer_and_the_client(provider, configure):
    def finding(**settings):
        configure(provider.settings(**settings))
        return " ".join(*doctor.examine({"Sign-in": doctor.SERVICE_CHECKS["Sign-in"]}))

    for method in ("basic", "post"):
        assert finding(client_auth=method).startswith("ok ")
        assert "refuses this client" in finding(client_auth=method, client_secret="wrong")
    assert "calls itself" in finding(issuer=f"{provider.issuer}/")
    assert "answered 404" in finding(issuer=f"{provider.issuer}/realm")
    for settings, cause in (
        (provider.settings(issuer="http://id.invalid"), "must be an https://"),
        (provider.settings(client_id=""), "needs FORKYARD_OIDC_CLIENT_ID"),
        ({"FORKYARD_OIDC_PASSWORDS": "off"}, "needs FORKYARD_OIDC_ISSUER"),
    ):
        configure(settings)
        with pytest.raises(SetupError, match=cause):
            oidc()


def test_a_provider_alone_lets_nobody_in_and_leaves_passwords_on(tmp_path, configure, db, client):
    provider = Provider(tmp_path)
    configure(provider.settings())
    anybody = Person("a", "ada", "ada@school.example", frozenset())
    assert "by invitation" in anybody.obstacle(oidc())
    assert anybody.obstacle(replace(oidc(), open_signup=True)) is None
    page = client.get("/login").text
    assert ("Sign in with single sign-on" in page, 'type="password"' in page) == (True, True)

    root = users.create_user("root", admin=True, password=PASSWORD)
    assert links.first_admin_link() is None
    configure(provider.settings(passwords="off"))
    assert links.first_admin_link()
    Identity.objects.create(user=root, issuer=provider.issuer, subject="a")
    assert links.first_admin_link() is None


def test_a_server_without_a_provider_loads_none_of_this(server, visitor):
    assert visitor.get("/oidc/login").status_code == 404
    code = "import django, sys; django.setup(); import ide.accounts.urls; print(*sys.modules)"
    env = server.env | {"DJANGO_SETTINGS_MODULE": "forkyard.settings"}
    loaded = subprocess.check_output([sys.executable, "-c", code], env=env, text=True).split()
    assert "ide.accounts.oidc.views" in loaded
    assert not {"allauth.socialaccount", "requests", "jwt"} & set(loaded)


def test_a_provider_that_is_down(provider, browser, configure):
    """This comes last, since it ends the module's provider."""
    provider.process.terminate()
    provider.process.wait()

    page = browser().get("/oidc/login")

    assert (page.status_code, "cannot be reached" in page.text) == (503, True)
    configure(provider.settings())
    with pytest.raises(doctor.Unfit, match=r"cannot be reached: .*Connection refused"):
        doctor.SERVICE_CHECKS["Sign-in"]()
