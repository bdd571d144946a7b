from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import pytest

from tests.accounts.visitor import PASSWORD, twice

NEW_PASSWORD = "quiet-lantern-meadow"


def test_a_link_works_once_even_in_a_race(server, account, new_visitor):
    link = server.forkyard("login-link", account.name)
    visitors = [new_visitor() for _ in range(8)]

    with ThreadPoolExecutor(len(visitors)) as pool:
        pages = list(pool.map(lambda visitor: visitor.open(link), visitors))

    assert sorted(page.status_code for page in pages) == [200] + [410] * 7
    [winner] = [visitor for visitor in visitors if visitor.name == account.name]
    assert winner.open(link).url.path == "/"
    assert "forkyard login-link" in new_visitor().open(link).text


def test_an_admins_link_survives_a_preview_and_replaces_a_password(
    admin, member, name, new_visitor
):
    link = admin.post(f"/users/{name}/sign-in-link").json()["url"]
    robot, forgetful = new_visitor(), new_visitor()
    robot.head(urlsplit(link).path)
    robot.open(link)
    assert robot.name is None

    assert forgetful.submit(link).url.path == "/password"
    forgetful.submit("/password", **twice(NEW_PASSWORD))

    assert (forgetful.name, member.name) == (name, None)
    assert "Current password" in forgetful.get("/password").text
    assert member.sign_in(name, NEW_PASSWORD).url.path == "/"


def test_changing_a_password_needs_the_old_one_and_ends_other_sessions(member, name, visitor):
    visitor.sign_in(name.upper())
    refused = member.submit("/password", current_password="guess", **twice(NEW_PASSWORD))
    assert "not your current password" in refused.text
    assert visitor.name == name

    member.submit("/password", current_password=PASSWORD, **twice(NEW_PASSWORD))

    assert (member.name, visitor.name) == (name, None)
    assert "do not match" in visitor.sign_in(name).text


def test_signing_out_takes_a_post_with_the_csrf_token(member, name):
    assert member.get("/logout").status_code == 405
    assert "That form is out of date" in member.post("/logout").text
    assert member.name == name

    assert member.submit("/", to="/logout").url.path == "/login"
    assert member.name is None


def test_guessing_locks_one_account_and_not_its_neighbours(member, name, visitor):
    for _ in range(10):
        assert "do not match" in visitor.sign_in(name, "guess").text

    assert "Too many failed attempts" in visitor.sign_in(name.upper()).text
    visitor.headers["Host"] = "localhost:1"
    assert "Too many failed attempts" in visitor.sign_in(name).text
    assert visitor.name is None
    assert "do not match" in visitor.sign_in(f"not-{name}", "guess").text


def test_signing_in_returns_only_to_this_site(member, name, new_visitor):
    def destination(asked):
        visitor = new_visitor()
        form = visitor.filled_in("/login", login=name, password=PASSWORD, next=asked)
        return visitor.post("/login", data=form, follow_redirects=False).headers["Location"]

    assert destination("/keys") == "/keys"
    assert destination("https://elsewhere.invalid/") == "/"


def test_sign_up_is_closed(visitor, name):
    form = visitor.filled_in("/login", username=name, **twice(PASSWORD))

    page = visitor.post("/signup", data=form)

    assert (page.status_code, visitor.name) == (403, None)
    assert "by invitation" in page.text
    assert "/signup" not in visitor.get("/login").text


@pytest.mark.parametrize("path", ["/", "/keys", "/people", "/password", "/s/abcdefghijkl"])
def test_pages_send_a_stranger_to_sign_in(visitor, path):
    landed = visitor.get(path).url
    assert (landed.path, landed.params["next"]) == ("/login", path)


def test_another_users_workbench_looks_like_a_missing_one(member, sandbox):
    theirs, missing = member.get(f"/s/{sandbox['id']}"), member.get("/s/abcdefghijkl")

    assert (theirs.status_code, theirs.text) == (404, missing.text)
    assert "There is nothing here" in theirs.text
