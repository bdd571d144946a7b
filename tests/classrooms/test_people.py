import re

import httpx

from tests.classrooms.support import Class, ok
from tests.support.rest import problem
from tests.support.server import PLAIN_HTTP, Account


def post_form(browser, path, **fields):
    token = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', browser.get(path).text)[1]
    return browser.post(path, data={"csrfmiddlewaretoken": token, **fields})


def signs_in(server, username, password):
    with httpx.Client(base_url=server.url, **PLAIN_HTTP) as browser:
        return post_form(browser, "/login", login=username, password=password).is_redirect


def test_a_roster_makes_accounts_and_takes_over_none(server, api, room):
    victim = server.new_user()
    roster = f"Name,Username,Student ID\nAda Byron,{victim.name},007\nAda Byron,,008\n"
    url = f"{room.url}/roster"

    preview = ok(api.post(url, params={"dry_run": True}, content=roster))
    assert len(ok(api.get(f"{room.url}/members"))["items"]) == 1
    first, second = ok(api.post(url, content=roster))["students"]

    assert [first, second] == preview["students"]
    assert (first["username"], first["account"]) == (victim.name, f"{victim.name}2")
    again = ok(api.post(url, content=roster))["students"]
    assert again == [each | {"status": "existing"} for each in (first, second)]
    with server.client(victim) as theirs:
        assert ok(theirs.get("/classrooms"))["items"] == []

    slips = ok(api.post(f"{room.url}/slips", json={}))["items"]
    assert {slip["username"] for slip in slips} == {first["account"], second["account"]}
    slip = slips[0]
    assert signs_in(server, slip["username"], slip["password"])
    assert len(ok(api.post(f"{room.url}/slips", json={}))["items"]) == 1
    [reset] = ok(api.post(f"{room.url}/slips", json={"members": [slip["member_id"]]}))["items"]
    assert not signs_in(server, slip["username"], slip["password"])

    next_class = Class(server, api)
    linked = ok(api.post(f"{next_class.url}/roster", content=roster))["students"]
    assert linked == [each | {"status": "linked"} for each in (first, second)]
    with server.client(server.new_user()) as rival:
        colleague = {"username": ok(rival.get("/me"))["username"], "role": "teacher"}
        ok(api.post(f"{next_class.url}/members", json=colleague))
        theirs = ok(rival.post(f"{Class(server, rival).url}/roster", content=roster))["students"]
    assert {each["account"] for each in theirs}.isdisjoint({first["account"], second["account"]})

    admin = slips[1]["username"]
    key = server.quickly("token", admin, "--admin")
    api.delete(room.url)
    api.delete(next_class.url)
    assert not signs_in(server, reset["username"], reset["password"])
    with server.client(Account(admin, key)) as promoted:
        assert ok(promoted.get("/me"))["username"] == admin


def test_an_account_that_joined_is_not_the_teachers_to_reset(api, room):
    student = room.enrol("Ann")
    people = {m["name"]: m for m in ok(api.get(f"{room.url}/members"))["items"]}
    ann, me = people.pop("Ann"), people.popitem()[1]

    problem(api.post(f"{room.url}/slips", json={"members": [ann["id"]]}), 403, "not_managed")
    problem(
        api.patch(f"{room.url}/members/{me['id']}", json={"role": "student"}), 409, "last_teacher"
    )
    assert ok(student.api.get(room.url))["settings"] is None

    theirs = f"/sandboxes/{ok(student.api.post(f'{room.url}/practice'))['sandbox']['id']}"
    ok(api.patch(f"{room.url}/members/{ann['id']}", json={"removed": True}))
    problem(student.api.get(f"{theirs}/dir"), 404, "sandbox_not_found")
    problem(student.api.get(room.url), 404, "classroom_not_found")
    code = {"code": room.record["settings"]["code"]}
    problem(student.api.post("/memberships", json=code), 403, "classroom_closed")
    ok(api.patch(f"{room.url}/members/{ann['id']}", json={"removed": False}))
    ok(student.api.get(f"{theirs}/dir"))


def test_joining_by_link_gives_an_account_for_the_classroom_alone(server, api, room):
    ok(api.patch(room.url, json={"network": {"egress": "none"}, "memory_mb": 256}))
    link, name = room.record["settings"]["join_url"], f"zoe-{room.record['id']}"
    form = {
        "name": "Zoë M",
        "username": name,
        "password": "plum tree 8",
        "password_again": "plum tree 8",
    }
    with httpx.Client(base_url=server.url, **PLAIN_HTTP) as browser:
        assert post_form(browser, link, **form).headers["Location"] == room.url
        assert browser.get("/").headers["Location"] == "/classrooms"
    ok(api.patch(room.url, json={"is_open": False}))
    assert httpx.get(link, **PLAIN_HTTP).status_code == 403
    ok(api.post(f"{room.url}/code"))
    assert httpx.get(link, **PLAIN_HTTP).status_code == 404

    with server.client(Account(name, server.quickly("token", name))) as zoe:
        problem(zoe.post("/sandboxes"), 403, "supervised")
        problem(zoe.post("/classrooms", json={"name": "Mine"}), 403, "role_required")
        build = {"template": "t", "commands": {"run": ["true"]}}
        problem(zoe.post("/builds", json=build), 403, "supervised")
        url = f"/sandboxes/{ok(zoe.post(f'{room.url}/practice'))['sandbox']['id']}"
        sandbox = ok(zoe.get(url))
        assert (sandbox["network"]["egress"], sandbox["memory_mb"]) == ("none", 256)
        ok(api.patch(room.url, json={"network": {"egress": "allowlist", "allow": ["a.invalid"]}}))
        assert ok(zoe.get(url))["network"]["allow"] == ["a.invalid"]
