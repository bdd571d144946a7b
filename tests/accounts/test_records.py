"""In-process: what is stored, what expires, and what depends on a setting."""

from dataclasses import replace
from datetime import timedelta
from urllib.parse import urlsplit

import pytest
from django.contrib.auth import get_user
from django.core import serializers
from django.utils import timezone

from forkyard.config import config
from ide.accounts import invitations, keys, links, sessions, users
from ide.accounts.models import ApiKey, Invitation, SignInLink
from sandboxes.errors import Conflict, Invalid
from sandboxes.models import AuditEntry
from tests.accounts.visitor import PASSWORD, twice

pytestmark = pytest.mark.django_db


@pytest.fixture
def root():
    return users.create_user("root", admin=True)


def test_no_secret_is_stored(root):
    handed_out = [
        keys.create_api_key(root, "ci")[1].removeprefix("fy_"),
        links.sign_in_link(root).rpartition("/")[2],
        invitations.invite(root)[1].rpartition("/")[2],
    ]
    tables = (ApiKey, SignInLink, Invitation, AuditEntry)
    stored = serializers.serialize("json", [row for t in tables for row in t.objects.all()])

    assert [len(secret) for secret in handed_out] == [40, 40, 40]
    assert [secret for secret in handed_out if secret in stored] == []


def test_each_action_leaves_an_audit_row(root):
    ada = invitations.accept(invitations.invite(root)[0], "ada", password=PASSWORD)
    invitations.revoke(root, invitations.invite(root)[0].id)
    keys.revoke_api_key(ada, keys.create_api_key(ada, "ci")[0].id)
    links.redeem(links.issue_sign_in_link(root, "ada")[0])
    users.set_password(ada, PASSWORD)
    for active in (False, False, True):
        users.set_active(root, "ada", active=active)
    for user in (root, ada):
        users.make_admin(user)

    assert list(AuditEntry.objects.order_by("pk").values_list("actor_name", "action")) == [
        ("root", "user.created"),
        ("root", "invitation.created"),
        ("ada", "user.created"),
        ("ada", "invitation.accepted"),
        ("root", "invitation.created"),
        ("root", "invitation.revoked"),
        ("ada", "key.created"),
        ("ada", "key.revoked"),
        ("root", "sign_in_link.created"),
        ("ada", "sign_in_link.used"),
        ("ada", "user.password_changed"),
        ("root", "user.deactivated"),
        ("root", "user.reactivated"),
        ("", "user.made_admin"),
    ]


def test_expired_links_are_refused(root, client):
    urls = [links.sign_in_link(root), invitations.invite(root)[1]]
    for table in (SignInLink, Invitation):
        table.objects.update(expires_at=timezone.now())

    assert [client.get(urlsplit(url).path).status_code for url in urls] == [410, 410]
    assert not invitations.pending(root).exists()


def test_a_link_stands_in_for_the_old_password_only_for_a_while(client, monkeypatch):
    monkeypatch.setattr(sessions, "RESET_WINDOW_S", 0)
    client.get(urlsplit(links.sign_in_link(users.create_user("ada", password=PASSWORD))).path)

    page = client.post("/password", twice("another-good-one"))

    assert list(page.context["form"].errors) == ["current_password"]


def test_using_a_key_costs_one_query_and_a_write_a_minute(root, django_assert_num_queries):
    _, secret = keys.create_api_key(root, "ci")
    keys.user_for_key(secret)
    with django_assert_num_queries(1):
        assert keys.user_for_key(secret) == root

    earlier = timezone.now() - timedelta(seconds=61)
    ApiKey.objects.update(last_used_at=earlier)
    keys.user_for_key(secret)
    assert ApiKey.objects.get().last_used_at > earlier


@pytest.mark.parametrize("name", ["", " ", "a b", "-a", "..", "a/b", "a\0", "zoë", "a" * 65])
def test_unfit_usernames_are_refused(name):
    with pytest.raises(Invalid, match="A username has"):
        users.create_user(name)


def test_usernames_ignore_case():
    ada = users.create_user(" Ada.L@example.org ")

    assert users.get_user("ADA.L@example.org") == ada
    with pytest.raises(Conflict, match="is taken"):
        users.create_user("ada.l@EXAMPLE.org")


def test_open_signup_makes_ordinary_users(client, monkeypatch):
    opened = replace(config(), open_signup=True)
    monkeypatch.setattr("ide.accounts.adapter.config", lambda: opened)

    assert 'href="/signup"' in client.get("/login").text
    client.post("/signup", {"username": "ada", "is_superuser": "on", **twice(PASSWORD)})

    assert (get_user(client).username, get_user(client).is_superuser) == ("ada", False)
