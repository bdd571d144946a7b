"""The client's calls, against the real server."""

import asyncio
import inspect
import os
import typing
from contextlib import suppress

import httpx
import pytest

from forkyard.client import (
    AsyncForkyard,
    CommandFailed,
    Conflict,
    Forkyard,
    Invalid,
    NotFound,
    Unauthorized,
    connection,
    options,
    records,
)
from tests.support.server import PLAIN_HTTP, eventually


def test_a_sandbox_lives_as_long_as_its_block(client, box, monkeypatch):
    with suppress(ZeroDivisionError), client.create(labels={"job": "a=b"}) as made:
        assert [each.id for each in client.list(labels={"job": "a=b"})] == [made.id]
        assert made.pause().state == "paused"
        assert [each.id for each in client.list(state="paused", labels={"job": None})] == [made.id]

        made.update(name=box.id)
        assert client.get(box.id).id == box.id
        assert made.update(name="shared box").name == "shared box"
        monkeypatch.setattr(connection, "MAX_PAGE", 1)
        assert [each.id for each in client.list(name="shared box")] == [made.id, box.id]
        assert len(client.list(limit=1)) == 1
        with pytest.raises(Conflict, match=f"{made.id}, {box.id}"):
            client.get("shared box")
        raise ZeroDivisionError
    with pytest.raises(NotFound, match="sandbox_not_found"):
        client.get(made.id)


def test_errors_have_a_type_and_the_servers_code(server, box):
    with pytest.raises(NotFound) as raised:
        box.files.read("missing")
    assert (raised.value.code, raised.value.status) == ("file_not_found", 404)
    with pytest.raises(Invalid, match="timeout: there is no such field"):
        box.exec("true", timeout=1)
    with pytest.raises(Invalid, match="not an id"):
        box.delete_checkpoint("..")
    with pytest.raises(Invalid, match="not a path"):
        box.client.request("GET", server.url)
    with pytest.raises(CommandFailed, match=r"exited with 3\.\nwhy"):
        box.exec("echo why >&2; exit 3").check()
    with Forkyard(server.url, "fy_0") as stranger, pytest.raises(Unauthorized):
        stranger.me()


def test_files(box, tmp_path):
    files = box.files
    first = files.write("app/a b.py", "x = 'é'\nx\n")
    with files.watch("app") as changes:
        files.mkdir("app/lib")
        assert next(changes).path == "/home/user/app/lib"
    assert files.edit("app/a b.py", "x", "y", replace_all=True).replacements == 2
    with pytest.raises(Conflict, match="stale_file"):
        files.write("app/a b.py", "lost", if_match=first.etag)
    files.copy("app/a b.py", "app/c.txt")
    files.move("app/c.txt", "app/lib/c.txt")
    assert [entry.name for entry in files.list("app")] == ["a b.py", "lib"]
    assert files.glob("*.txt", "*.md", path="app").items == ["lib/c.txt"]
    [found] = files.search("É", path="app", include=["*.py"]).items
    assert found.matches[0].text == "é"

    (tmp_path / "up").write_bytes(content := os.urandom(700_000))
    files.upload(tmp_path / "up", "app/blob")
    files.download("app/blob", tmp_path / "down")
    assert (tmp_path / "down").read_bytes() == content
    with pytest.raises(Invalid):
        files.download("app", tmp_path / "down")
    assert sorted(os.listdir(tmp_path)) == ["down", "up"]
    files.delete("app", recursive=True)
    assert not files.exists("app")


def test_processes_are_rejoined_after_a_break(relay, key, box):
    with (
        Forkyard(relay.url, key) as far,
        far.get(box.id).processes.start("cat; exit 4", name="echo") as process,
    ):
        process.send(b"one\xff")
        with process.follow() as outputs:
            assert next(outputs).data == b"one\xff"
            relay.cut()
            assert process.wait(0).state == "running"
            box.processes.get("echo").send("two", end=True)
            assert [output.text for output in outputs] == ["two"]
        assert process.info.exit_code == 4
        assert process.logs(-3).text == "two"
    assert process.id not in [each.id for each in box.processes.list()]


def test_events_are_rejoined_after_a_break(relay, key, box):
    with (
        Forkyard(relay.url, key) as far,
        far.follow_events("sandbox.paused", "sandbox.running", sandbox_id=box.id) as events,
    ):
        relay.cut()
        box.pause()
        assert next(events).type == "sandbox.paused"
        relay.cut()
        box.start()
        assert (last := next(events)).type == "sandbox.running"
        assert [each.id for each in far.events("sandbox.run*", limit=1)] == [last.id]


def test_git_previews_and_usage(box):
    assert box.git.init("repo").repo == "/home/user/repo"
    box.exec("git config user.name A; git config user.email a@b.c; echo 1 > f", cwd="repo").check()
    staged = box.request("POST", "/git/stage", json={"repo": "repo"})
    assert staged == box.git.status("repo").raw
    assert "+1" in box.git.diff("repo", staged=True).patch
    box.git.commit("First", "repo")
    assert box.git.branch("next", "repo").branch == "next"
    assert [commit.message.strip() for commit in box.git.log("repo")] == ["First"]
    assert box.request("GET", "/git/file", params={"repo": "repo", "path": "f"}) == b"1\n"

    with box.processes.start("python -m http.server 8123", cwd="repo") as web:
        eventually(lambda: 8123 in [each.port for each in box.ports()])
        preview = box.preview(8123)
        headers = {"Host": httpx.URL(preview.url).netloc, "Forkyard-Preview-Token": preview.token}
        assert httpx.get(f"{box.client.url}/f", headers=headers, **PLAIN_HTTP).text == "1\n"
        box.revoke_preview(8123)
        web.signal("KILL")
        assert web.wait().exit_code == 137
    assert eventually(lambda: box.usage(1))[0].memory_bytes > 0


def test_an_attempt_is_chosen(client):
    with client.create() as source:
        first, second = source.attempts("exit $FORKYARD_ATTEMPT", count=2, keep="choose")
    assert (first.succeeded, second.succeeded) == (True, False)
    [kept] = client.keep(second)
    with kept:
        assert kept.id == second.sandbox_id
    with pytest.raises(NotFound):
        client.get(first.sandbox_id)


async def test_the_async_client(server, key, tmp_path):
    (tmp_path / "up").mkdir()
    (tmp_path / "up" / "f").write_text("old\n")
    async with AsyncForkyard(server.url, key) as client, await client.create() as sandbox:
        assert (await sandbox.files.upload_folder(tmp_path / "up", "in")).files == 1
        # Each waits for the other, so they finish only if they run side by side.
        await sandbox.exec("mkfifo /tmp/pipe")
        both = sandbox.exec("cat /tmp/pipe"), sandbox.exec("echo met > /tmp/pipe")
        assert (await asyncio.gather(*both))[0].stdout == "met\n"

        stream = await sandbox.exec_stream("printf 'a\u2028b'; exit 2")
        with pytest.raises(TypeError, match="async for"):
            list(stream)
        output, end = [event async for event in stream]
        assert (output.data, end.exit_code) == ("a\u2028b", 2)
        shown, result = [event async for event in await sandbox.stream_code("6 * 7")]
        assert (shown.output["data"]["text/plain"], result.status) == ("42", "ok")

        before = await sandbox.checkpoint("before")
        await sandbox.files.write("in/f", "new\n")
        assert "+new" in (await sandbox.diff(before, "in/f")).diff
        await sandbox.files.download_folder("in", tmp_path / "down")
        assert (tmp_path / "down" / "f").read_text() == "new\n"
        await sandbox.delete_checkpoint(before)
        assert before not in await sandbox.checkpoints()


def test_every_declared_field_is_in_the_schema(client):
    """A field that the server renamed would otherwise be None, silently."""
    schemas = client.request("GET", "/openapi.json")["components"]["schemas"]
    shapes = [set(schema.get("properties", ())) for schema in schemas.values()]
    only_in_streams = {"CommandOutput", "CommandExit", "CodeEvent", "FileEvent"}
    only_in_queries = {"Scope"}
    for module in (records, options):
        for name, kind in inspect.getmembers(module, inspect.isclass):
            if kind.__module__ == module.__name__ and name not in only_in_streams | only_in_queries:
                assert any(set(typing.get_type_hints(kind)) <= shape for shape in shapes), name
