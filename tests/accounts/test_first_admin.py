"""In-process, since each case needs a server that has no users yet."""

from urllib.parse import urlsplit

import pytest
from django.contrib.auth import get_user
from django.contrib.auth.models import User
from django.test import Client

from ide.accounts import links, users
from tests.accounts.visitor import PASSWORD, twice

pytestmark = pytest.mark.django_db


def open_link(url, client=None):
    return (client or Client()).get(urlsplit(url).path, follow=True)


def test_the_link_makes_an_admin_and_asks_for_a_password(client):
    link = links.first_admin_link()
    assert not User.objects.exists()

    page = open_link(link, client)

    assert page.redirect_chain == [("/", 302)]
    assert "You have no password yet" in page.text
    user = get_user(client)
    assert (user.username, user.is_superuser, user.has_usable_password()) == ("admin", True, False)


def test_a_restart_gives_a_new_link_to_the_same_admin():
    open_link(links.first_admin_link())
    replaced, latest = links.first_admin_link(), links.first_admin_link()

    assert open_link(replaced).status_code == 410
    assert open_link(latest).status_code == 200
    assert [user.username for user in User.objects.all()] == ["admin"]


def test_links_end_once_an_admin_has_a_password(client):
    open_link(links.first_admin_link(), client)
    unused = links.first_admin_link()

    page = client.post("/password", twice(PASSWORD), follow=True)

    assert "You have no password yet" not in page.text
    assert links.first_admin_link() is None
    assert open_link(unused).status_code == 410


def test_an_ordinary_user_named_admin_is_not_promoted(client):
    squatter = users.create_user("admin", password=PASSWORD)

    open_link(links.first_admin_link(), client)

    squatter.refresh_from_db()
    assert not squatter.is_superuser
    assert get_user(client).username == "admin2"
    assert get_user(client).is_superuser
