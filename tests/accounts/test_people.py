from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import pytest

from tests.accounts.visitor import PASSWORD, twice


def ids(response):
    return [item["id"] for item in response.json()["items"]]


@pytest.mark.parametrize("as_admin", [False, True])
def test_an_invitation_makes_one_account(admin, new_visitor, name, as_admin):
    invitation = admin.post("/invitations", json={"note": "Ada", "admin": as_admin}).json()
    [listed] = [i for i in admin.get("/invitations").json()["items"] if i["id"] == invitation["id"]]
    assert (listed["note"], "url" in listed) == ("Ada", False)
    invitee = new_visitor()

    invitee.submit(invitation["url"], username=name, email="ada@example.org", **twice(PASSWORD))

    me = invitee.get("/api/v1/me").json()
    assert (me["username"], me["email"], me["admin"]) == (name, "ada@example.org", as_admin)
    assert invitee.get("/people").status_code == (200 if as_admin else 403)
    assert invitation["id"] not in ids(admin.get("/invitations"))
    assert new_visitor().open(invitation["url"]).status_code == 410


def test_an_invitation_works_once_even_in_a_race(admin, new_visitor, name):
    path = urlsplit(admin.post("/invitations").json()["url"]).path
    visitors = [new_visitor() for _ in range(4)]
    forms = [
        visitor.filled_in(path, username=f"{name}-{n}", **twice(PASSWORD))
        for n, visitor in enumerate(visitors)
    ]

    with ThreadPoolExecutor(len(visitors)) as pool:
        pages = list(pool.map(lambda visitor, form: visitor.post(path, data=form), visitors, forms))

    assert sorted(page.status_code for page in pages) == [200, 410, 410, 410]
    assert sum(u["username"].startswith(name) for u in admin.get("/users").json()["items"]) == 1


def test_mistakes_do_not_use_an_invitation_up(admin, account, visitor, name):
    url = admin.post("/invitations").json()["url"]
    good = {"username": name, **twice(PASSWORD)}
    mistakes = {
        "is taken": {"username": account.name.upper()},
        "A username has": {"username": "two words"},
        "Null characters": {"username": "a\0b"},
        "too common": twice("password123"),
        "too similar": twice(name),
        "passwords differ": {"password_again": "something else"},
        "valid email": {"email": "nowhere"},
    }
    for message, mistake in mistakes.items():
        assert message in visitor.submit(url, **good | mistake).text

    visitor.submit(url, **good)
    assert visitor.name == name


def test_a_revoked_invitation_is_gone(admin, visitor):
    invitation = admin.post("/invitations").json()

    assert admin.delete(f"/invitations/{invitation['id']}").status_code == 204

    assert visitor.open(invitation["url"]).status_code == 410
    assert admin.delete(f"/invitations/{invitation['id']}").json()["code"] == "invitation_not_found"


def test_deactivation_shuts_a_browser_out_until_reactivation(admin, member, name, visitor):
    link = admin.post(f"/users/{name}/sign-in-link").json()["url"]

    assert admin.patch(f"/users/{name}", json={"active": False}).json()["active"] is False

    assert member.name is None
    assert "Your account is deactivated" in visitor.sign_in(name).text
    assert admin.post(f"/users/{name}/sign-in-link").json()["code"] == "user_inactive"

    admin.patch(f"/users/{name}", json={"active": True})
    assert visitor.open(link).status_code == 410
    visitor.sign_in(name)
    assert visitor.name == name


def test_deactivating_an_admin_voids_what_they_handed_out(server, admin, account, visitor):
    leaver = server.new_user(admin=True)
    their_api = server.client(leaver)
    handed_out = [
        their_api.post("/invitations"),
        their_api.post(f"/users/{account.name}/sign-in-link"),
    ]

    admin.patch(f"/users/{leaver.name}", json={"active": False})

    assert their_api.get("/me").status_code == 401
    assert [visitor.open(made.json()["url"]).status_code for made in handed_out] == [410, 410]


def test_an_admin_cannot_lock_themselves_out(admin):
    me = admin.get("/me").json()["username"]
    answer = admin.patch(f"/users/{me}", json={"active": False})
    assert (answer.status_code, answer.json()["code"]) == (409, "cannot_deactivate_self")


@pytest.mark.parametrize("username", ["nobody-at-all", "a%00b", "%F0%9F%99%82"])
def test_an_unknown_user_is_named(admin, username):
    assert admin.post(f"/users/{username}/sign-in-link").json()["code"] == "user_not_found"


def test_only_admins_manage_people(admin, api, account):
    invitation = admin.post("/invitations").json()
    answers = [
        api.get("/users"),
        api.patch(f"/users/{account.name}", json={"active": True}),
        api.post(f"/users/{account.name}/sign-in-link"),
        api.post("/users/nobody-at-all/sign-in-link"),
        api.get("/invitations"),
        api.post("/invitations"),
        api.delete(f"/invitations/{invitation['id']}"),
    ]
    assert {(a.status_code, a.json()["code"]) for a in answers} == {(403, "admin_required")}
