"""Each tool, through the official client. The desktop's are in tests/desktop."""

import base64
import re

import httpx

from ide.mcp.clipping import MAX_CHARACTERS
from tests.datapath.support import flat_memory
from tests.support import rest
from tests.support.server import PLAIN_HTTP

PNG = (
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJ"
    "AAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg=="
)
ROOM = MAX_CHARACTERS + 500


def where_to_go_on(text):
    process, offset = re.search(r"process=(\w+) and offset=(\d+)", text).groups()
    return {"process": process, "offset": int(offset)}


async def test_a_sandbox_is_made_forked_restored_and_deleted(agent, api):
    async with agent() as call:
        wanted = {"labels": {"job": "7"}, "env": {"A": "1"}, "egress": "none", "lifetime_s": 600}
        (made,) = await call.records("create_sandbox", **wanted)
        call.sandbox = made["id"]
        assert await call.records("list_sandboxes", labels={"job": "7"}) == [made]
        assert rest.read(api, made)["network"]["egress"] == "none"

        await call("exec", command="echo before $A >state")
        taken = re.search(r"checkpoint (\w+)", await call("checkpoint", name="good"))[1]
        await call("write_file", path="state", content="after")
        (fork,) = await call.records("fork")
        await call("restore", checkpoint=taken)

        assert await call("read_file", path="state") == "1\tbefore 1"
        assert await call("read_file", sandbox=fork["id"], path="state") == "1\tafter"
        listed = await call.records("list_checkpoints")
        assert [each["kind"] for each in listed] == ["before_restore", "named"]
        for each in (made, fork):
            await call("delete_sandbox", sandbox=each["id"])
        assert "No sandboxes" in await call("list_sandboxes", labels={"job": "7"})


async def test_try_many_keeps_the_first_success(agent):
    commands = ["seq 100000; false", "mkdir -p tried/empty; echo b >tried/it", "true"]
    async with agent() as call:
        report = await call("try_many", commands=commands, diffs=True)
        failed, kept, late = report.split("\n\n## ")
        winner = re.search(r"kept as sandbox (\w+)", kept)[1]
        assert await call("read_file", sandbox=winner, path="tried/it") == "1\tb"
        assert "(file_not_found)" in await call.error("read_file", path="tried/it")
        await call("delete_sandbox", sandbox=winner)

    assert len(report) < ROOM
    assert re.search(r"deleted.*\n1\n.*are cut here.*\n100000\n\[Exit code 1,", failed, re.S)
    assert "added /home/user/tried/empty\nadded /home/user/tried/it\n" in kept
    assert kept.endswith("\n+b")
    assert re.search(r"deleted.*No file changed", late, re.S)


async def test_long_output_is_cut_and_the_rest_can_be_read(agent):
    expected = [f"é{n}" for n in range(1, 8001)]
    async with agent() as call:
        cut = await call("exec", command="seq -f é%g 8000; exit 3")
        head, tail = re.split(r"\n\[.* bytes are cut here.*\]\n", cut)
        text, page = head + "\n", cut
        while "read_output" in page:
            page = await call("read_output", **(place := where_to_go_on(page)))
            assert len(page) < ROOM
            text += page.rpartition("\n[")[0]
        end = await call("read_output", process=place["process"])
        flood = await call("exec", command="seq 500000")
        redrawn = await call("exec", command=r"printf '1%%\r\e[32m100%%\e[0m\r\n'; echo no >&2")

    assert len(cut) < ROOM
    assert tail.endswith("\né8000\n[Exit code 3.]")
    assert text.replace("\n", "") == "".join(expected)
    assert re.search(r"^\[This starts at offset.*é8000\n\[Exit code 3.\]$", end, re.S)
    assert re.search(r"^\[[\d,]+ earlier bytes are no longer kept.*\n500000\n", flood, re.S)
    assert sorted(redrawn.splitlines()) == ["100%", "[Exit code 0.]", "no"]


async def test_a_server_runs_in_the_background_is_previewed_and_stopped(agent, server):
    async with agent() as call:
        command = "(trap '' TERM; exec sleep 777) & python -um http.server 8123"
        place = where_to_go_on(await call("exec", command=command, background=True))
        await call("exec", command="until curl -so /dev/null localhost:8123; do sleep .05; done")
        private, link = re.findall(r"http://\S+", await call("preview", port=8123))

        def visit(address):
            url, host = httpx.URL(address).copy_with(host="localhost"), httpx.URL(address).netloc
            return httpx.get(url, headers={b"Host": host}, **PLAIN_HTTP).status_code

        assert (visit(private), visit(link)) == (401, 200)
        assert '"GET / HTTP/1.1" 200' in await call("read_output", **place)
        assert f"{place['process']}\tstill running" in await call("read_output")
        assert "has ended" in await call("stop_process", process=place["process"])
        assert await call("exec", command="pgrep -x sleep") == "[Exit code 1.]"

        slow = await call("exec", command="until [ -e go ]; do sleep .05; done; echo on", wait_s=0)
        await call("write_file", path="go", content="")
        assert await call("read_output", **where_to_go_on(slow), wait_s=60) == "on\n[Exit code 0.]"


async def test_code_keeps_state_and_shows_images(agent):
    show = "from IPython.display import Image, display\n"
    async with agent() as call:
        assert await call("run_code", code=f"{show}x = 21") == "[No output.]"
        assert await call("run_code", code="print('a'); x * 2") == "a\n42"
        failure = await call("run_code", code="1 / 0")
        text, *images = await call.content(
            "run_code",
            code=f"png = {base64.b64decode(PNG)!r}\n"
            "for data in [png[1:], *[png] * 9]: display(Image(data, format='png'))",
        )
        cut = await call("run_code", code="for n in range(10_000): print(n)")
        saved = re.search(r"output is in (\S+),", cut)[1]
        assert await call("search_files", path=saved, query="5000") == f"{saved}:5001: 5000"
        assert "was interrupted" in await call("run_code", code="while 1: pass", timeout_s=1)

    assert "ZeroDivisionError: division by zero" in failure
    assert "\x1b" not in failure
    assert [(image.mime_type, image.data) for image in images] == [("image/png", PNG)] * 8
    assert re.search(r"damaged.*\[Image 1\].*\[Image 8\].*a call returns 8", text.text, re.S)
    assert len(cut) < ROOM
    assert (cut[:4], cut[-5:]) == ("0\n1\n", "\n9999")


async def test_files_are_written_edited_listed_and_searched(agent):
    async with agent() as call:
        await call("write_file", path="app/a.py", content="é = 1\ny = 1 + 1\n")
        await call("write_file", path="app/data.json", content='["stays text"]')
        edit = {"path": "app/a.py", "old_text": "1", "new_text": "2"}
        assert "more than once" in await call.error("edit_file", **edit)
        assert "Replaced 3 places" in await call("edit_file", **edit, replace_all=True)

        assert await call("read_file", path="app/a.py") == "1\té = 2\n2\ty = 2 + 2"
        assert await call("read_file", path="app/data.json") == '1\t["stays text"]'
        assert await call("list_files", path="app") == "a.py\t17\ndata.json\t14"
        assert await call("list_files", glob="app/*.py") == "In /home/user:\napp/a.py"
        found = await call("search_files", path="app", query=r"2\b", regex=True)
        assert found == "/home/user/app/a.py:1: é = 2\n/home/user/app/a.py:2: y = 2 + 2"
        assert "No match" in await call("search_files", path="app", query="2", glob="*.json")

        await call("exec", command="mkdir many; cd many; seq 1100 | xargs touch; seq 999 >1")
        assert (await call("list_files", path="many")).endswith("[Cut after 1,000. Pass a `glob`.]")
        assert "[Cut after" in await call("search_files", path="many", query="1")


async def test_any_file_can_be_read_in_bounded_memory(agent, server):
    files = rf"""
        seq 100000 >lines; printf 'a\r\n\xe9\r\n' >odd; : >empty; echo {PNG} | base64 -d >picture
        cp picture huge; truncate -s 1G huge
        (head -c 100M /dev/zero | tr '\0' x; echo; echo z) >wide
    """
    async with agent() as call:
        await call("exec", command=files)
        first = await call("read_file", path="lines", max_lines=100_000)
        go_on = int(re.search(r"start_line=(\d+)", first)[1])
        second = await call("read_file", path="lines", start_line=go_on, max_lines=1)
        last = await call("read_file", path="lines", start_line=99_999)
        assert await call("read_file", path="lines", start_line=10**6) == (
            "[The file has 100,000 lines.]"
        )
        assert await call("read_file", path="empty") == "[The file is empty.]"
        odd = await call("read_file", path="odd")
        (picture,) = await call.content("read_file", path="picture")
        assert "not text" in await call.error("read_file", path="/bin/sh")

        with flat_memory(server):
            assert "smaller copy" in await call.error("read_file", path="huge")
            wide = await call("read_file", path="wide")
        await call("exec", command="rm huge wide")

    assert len(first) < ROOM
    assert f"\n{go_on - 1}\t{go_on - 1}\n[" in first
    assert second.startswith(f"{go_on}\t{go_on}\n[")
    assert last == "99999\t99999\n100000\t100000"
    assert re.search(r"^1\ta\n2\t\ufffd\n.*\\r\\n.*not UTF-8", odd, re.S)
    assert (picture.mime_type, picture.data) == ("image/png", PNG)
    assert re.search(r"^1\tx{2000}\[104,855,600 more bytes\]\n2\tz\n", wide)
