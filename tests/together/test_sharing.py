"""Roles, links and copies. Which role each route needs is in tests/access."""

import json

import pytest

from tests.datapath.support import Box, closing_words, problem
from tests.notebooks.support import Tab, notebook_of, socket_to
from tests.support import rest
from tests.together.support import Editor, document_socket


@pytest.fixture(scope="module")
def project(server):
    account = server.new_user()
    with server.client(account) as api:
        api.put("/secrets/TOKEN", json={"value": "secret-value", "default": True})
    with Box.created(server, account, env={"OWN": "x"}, labels={"note": "private"}) as box:
        box.sh(
            "mkdir -p app/src app-other .ssh; cd app; git init -q; echo code > src/main.py;"
            "echo KEY=1 > .env; echo KEY= > .env.example; echo key > ~/.ssh/id_ed25519;"
            "touch src/.env.production;"
            "echo mine > ~/diary.txt; echo typed > ~/.bash_history; touch ../app-other/x;"
            "ln -s ~/diary.txt out; ln -s /etc etc; ln -s src/main.py in"
        )
        yield box


def names(box, path):
    return [entry["name"] for entry in box.get(path, "/dir").json()["items"]]


def test_a_viewer_reads_only_the_project_and_no_credentials(project, guest_of):
    viewer = guest_of(project, "viewer")
    assert names(viewer, ".") == ["app", "app-other", "diary.txt"]
    watching = viewer.socket("/watch")
    watching.send('{"type": "ping"}')
    watching.recv(30)
    project.api.patch(project.url, json={"folder": "app"})
    assert closing_words(watching) == (4503, "access_changed")

    assert viewer.get("app", "/dir", limit=1).json()["items"][0]["name"] == ".env.example"
    assert viewer.get("app/in", user="root").status_code == 403
    assert names(viewer, "app") == [".env.example", "in", "src"]
    assert viewer.get("app/in").text == "code\n"
    outside = (
        "diary.txt missing app-other/x app/../diary.txt app/out app/etc/passwd /proc/1/environ"
    )
    for path in [*outside.split(), "app/.env", "app/.git/config", ".ssh/id_ed25519"]:
        for route in ("/files", "/files/stat", "/dir"):
            assert problem(viewer.get(path, route)) == (403, "permission_denied"), path
            assert viewer.get(path, route, user="root").status_code == 403
    for socket in (document_socket(viewer, "app/out"), socket_to(viewer, "diary.txt")):
        assert closing_words(socket) == (4400, "permission_denied")

    watching = viewer.socket("/watch")
    for path in (".", "app"):
        watching.send(json.dumps({"type": "watch", "path": path}))
    assert [json.loads(watching.recv(30))["type"] for _ in "12"] == ["watch_failed", "watching"]
    project.sh("touch app/.env app/.env.example")
    assert json.loads(watching.recv(30))["names"] == [".env.example"]
    record = rest.read(viewer.api, viewer.record)
    assert (record["role"], record["owner"]) == ("viewer", project.account.name)
    assert not any(record[field] for field in ("labels", "env_names", "secrets", "can_fork"))
    assert problem(project.api.patch(project.url, json={"folder": "../.."}))[0] == 422


def test_a_viewer_watches_but_cannot_type_or_run(box, guest_of):
    viewer, editor = guest_of(box, "viewer"), guest_of(box, "editor")
    terminal = box.terminal("cat", cols=80, rows=24)
    watching = viewer.view(terminal, cols=20, rows=5).type("forbidden\n")
    watching.tell(type="resize", cols=30, rows=6)
    watching.tell(type="ping")
    watching.until_notice("pong")
    editor.view(terminal).type("allowed\n")
    assert b"forbidden" not in watching.until("allowed").output
    assert viewer.api.get(f"{box.url}/terminals").json()["items"][0]["cols"] == 80

    mine, theirs = Editor(box, "shown.txt", "a"), Editor(viewer, "shown.txt")
    mine.type("a", "b")
    theirs.until(lambda: theirs.text == "ab")
    theirs.type("ab", "c")
    assert closing_words(theirs.socket) == (4403, "role_required")
    assert mine.saved() == b"ab"

    box.put("shown.ipynb", notebook_of("open('ran', 'w')"))
    tab = Tab(viewer, "shown.ipynb")
    tab.socket.send(b'{"type": "run", "id": 1, "cells": ["c0"]}\n')
    assert closing_words(tab.socket) == (4403, "role_required")
    assert box.api.get(f"{box.url}/notebooks").json()["items"] == []


def test_revoking_a_link_removes_those_who_came_by_it_and_closes_their_sockets(box, guest_of):
    link = box.post("/share-links", role="editor").json()
    token = link["url"].rpartition("/")[2]
    by_link, also_named = guest_of(box), guest_of(box, "viewer")
    assert problem(by_link.api.post("/shared", json={"token": token[:-1] + "x"}))[0] == 404
    for person in (by_link, also_named):
        assert person.api.post("/shared", json={"token": token}).json()["role"] == "editor"
    assert [each["id"] for each in by_link.api.get("/shared").json()["items"]] == [box.id]
    assert by_link.api.get("/sandboxes").json()["items"] == []
    terminal = by_link.terminal("cat")
    views = [person.view(terminal) for person in (by_link, also_named)]
    for view in views:
        view.until_notice("replay")

    with by_link.api.stream("POST", f"{box.url}/exec/stream", json={"command": "sleep 60"}) as run:
        assert box.api.delete(f"{box.url}/share-links/{link['id']}").status_code == 204
        assert json.loads([*run.iter_lines()][-1])["code"] == "role_required"

    assert closing_words(views[0].socket) == (4404, "sandbox_not_found")
    assert closing_words(views[1].socket) == (4503, "access_changed")
    assert problem(also_named.post("/exec", command="true")) == (403, "role_required")
    assert problem(by_link.api.post("/shared", json={"token": token})) == (404, "link_not_found")
    assert also_named.api.delete(f"{box.url}/shares/{box.account.name}").status_code == 403
    assert also_named.api.delete(f"{box.url}/shares/{also_named.account.name}").status_code == 204
    assert also_named.api.get(box.url).status_code == 404


def test_a_copy_has_the_work_and_none_of_the_owners_keys_or_history(project, guest_of):
    forker = guest_of(project, "fork")
    mark = rest.checkpoint(project.api, project.record)
    assert problem(forker.get("app/src/main.py")) == (403, "role_required")
    assert problem(forker.post("/fork", checkpoint=mark["id"])) == (403, "role_required")

    (first,) = rest.fork(forker.api, project.record)
    project.sh("echo newer > app/src/main.py")
    (second,) = rest.fork(forker.api, project.record)
    project.api.delete(f"{project.url}/shares/{forker.account.name}")

    look = "cat app/src/*; ls -d .ssh .bash_history app/.env app/*/.env* 2>&-; echo $TOKEN$OWN"
    assert [rest.sh(forker.api, each, look) for each in (first, second)] == ["code", "newer"]
    assert (first["role"], first["template"], first["labels"]) == ("owner", "base", {})
    assert project.api.get(f"/sandboxes/{first['id']}").status_code == 404
    assert {each["name"] for each in project.api.get("/templates").json()["items"]} == {
        each["name"] for each in forker.api.get("/templates").json()["items"]
    }
    rest.act(forker.api, first, "restart")
    assert rest.sh(forker.api, first, "cat app/src/main.py") == "code"
    for copy in (first, second):
        forker.api.delete(f"/sandboxes/{copy['id']}")


def test_a_guest_wakes_the_sandbox_and_bad_grants_are_refused(project, guest_of):
    viewer = guest_of(project, "viewer")
    rest.act(project.api, project.record, "stop")
    assert viewer.get("app/src/main.py").status_code == 200
    assert problem(viewer.get("app/.env")) == (403, "permission_denied")

    for name, role, expected in [
        ("nobody-at-all", "viewer", (404, "user_not_found")),
        (project.account.name, "viewer", (422, "invalid_request")),
        (viewer.account.name, "owner", (422, "invalid_request")),
    ]:
        assert (
            problem(project.api.put(f"{project.url}/shares/{name}", json={"role": role}))
            == expected
        )
