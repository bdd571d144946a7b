import json
import re
import secrets
from urllib.parse import urlsplit

import httpx
import pytest
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from tests.access.rules import RULES
from tests.embeds.support import Reader, ask_for_fork, change, embed, get
from tests.support import host
from tests.support.rest import create, problem, sh
from tests.support.server import PLAIN_HTTP, eventually

MARKER = f"private-{secrets.token_hex(8)}"
PROJECT = f"""
printf 'def greet():\\n    print("<b>hello</b>")\\n\\ngreet()\\n' > main.py
echo '<h1>Home</h1>' > index.html
echo {MARKER} | tee .env .bash_history notes.txt /tmp/scrap deleted.txt
git init -q; git add deleted.txt; git -c user.name=a -c user.email=a@example.org commit -qm 1
rm deleted.txt
git config --global user.name {MARKER}
mkdir .ipynb_checkpoints; echo {MARKER} > .ipynb_checkpoints/old.ipynb
python3 -c "
import base64, os
for n in range(3000): print(f'v{{n}} = {{base64.b85encode(os.urandom(56))}}')" > long.py
"""


@pytest.fixture(scope="module")
def author(server):
    with server.client(server.new_user()) as api:
        api.put("/secrets/TOKEN", json={"value": MARKER})
        api.sandbox = create(api, env={"OWN": MARKER})
        sh(api, api.sandbox, PROJECT)
        yield api
        api.delete(f"/sandboxes/{api.sandbox['id']}")


@pytest.fixture(scope="module")
def made(author):
    site = "HTTPS://Docs.Example.org:443/"
    made = embed(author, author.sandbox, exclude=["notes.txt"], origins=[site], lines="2")
    yield made
    author.delete(f"/embeds/{made['id']}")


def warm_fork(server, beside):
    query = """SELECT id FROM sandboxes_sandbox WHERE name = 'warm' AND state = 'running'
        AND template_version_id IN
        (SELECT template_version_id FROM sandboxes_sandbox WHERE id = ?)"""
    return next(iter(host.query(server, query, beside.id)), None)


def test_the_page_shows_code_and_starts_nothing(author, made):
    before = author.get(f"/embeds/{made['id']}/usage").json()

    page = get(made["url"])

    assert '<span class="keyword">def</span>' in page.text
    assert "&lt;b&gt;hello" in page.text
    assert "frame-ancestors 'self' https://docs.example.org" in page.headers[
        "Content-Security-Policy"
    ].split("; ")
    assert not {"x-frame-options", "set-cookie"} & page.headers.keys()
    assert author.get(f"/embeds/{made['id']}/usage").json() == before
    for hidden in (".env", "notes.txt", "../../etc/passwd"):
        assert not re.search(f"{MARKER}|root:x", get(made["url"], params={"file": hidden}).text)

    far_down = get(made["url"], params={"file": "long.py", "lines": "2500-2502", "utm": "x"})
    assert "v2501" in far_down.text
    assert far_down.num_bytes_downloaded < 42_000
    wrong = get(made["url"], params={"view": "cinema"})
    assert (wrong.status_code, "`view`" in wrong.text) == (422, True)


def test_no_other_page_can_be_framed(server, made):
    exempt = ("/e/{embed_id}", "/e/{embed_id}/notebook-frame", "/s/{sandbox_id}/preview/{port}")
    for path in (route.split()[1] for route in RULES if route.startswith("PAGE")):
        if path not in exempt:
            filled = re.sub(r"\{\w+\}", "a", path.replace("{embed_id}", made["id"]))
            allowed = "SAMEORIGIN" if path == "/notebook-frame" else "DENY"
            assert get(server.url + filled).headers["X-Frame-Options"] == allowed, path


def test_oembed_is_discovered_and_keeps_the_options(server, made):
    page = get(made["url"], params={"view": "terminal"})
    (address,) = re.findall(r'href="([^"]+/oembed\?[^"]+)"', page.text)

    found = get(f"{address}&maxwidth=300").json()

    assert (found["type"], found["width"]) == ("rich", 300)
    assert f'src="{made["url"]}?view=terminal"' in found["html"]
    problem(get(f"{address}&format=xml"), 501, "format_unsupported")
    problem(get(f"{server.url}/oembed", params={"url": server.url}), 404, "embed_not_found")


def test_each_reader_has_a_private_fork_with_nothing_of_the_authors(server, author, made):
    first, second = Reader(server, made), Reader(server, made)

    first.sh("echo 'print(1)' > main.py")
    warm_id = eventually(lambda: warm_fork(server, first))
    third = Reader(server, made)
    assert (third.id, third.sh("python main.py")) == (warm_id, "<b>hello</b>")

    assert (first.sh("python main.py"), second.sh("python main.py")) == ("1", "<b>hello</b>")
    search = f"env | grep {MARKER}; sudo grep -rl {MARKER} /home /root /tmp /etc; ls -d .git"
    assert second.sh(f"({search}) 2>/dev/null") == ""
    record = first.record().json()
    assert (record["network"]["egress"], record["memory_mb"]) == ("none", 512)
    assert record["template"] == "embed"
    large = {"code": "display({'text/plain': 'x' * 3_000_000}, raw=True); print('after')"}
    shown = first.call("POST", f"/api/v1/sandboxes/{first.id}/code/stream", json=large).text
    assert (len(shown) < 2000, "left out" in shown, "after" in shown) == (True, True, True)
    disk = author.get(f"/embeds/{made['id']}/disk").json()
    assert "/home/user/main.py" in disk["paths"]
    assert {"/home/user/.env", "/home/user/notes.txt"} <= {x["path"] for x in disk["left_out"]}
    assert author.get(f"/sandboxes/{first.id}").status_code == 404
    first.leave()
    assert (first.has_ended(), second.has_ended()) == (True, False)


def test_a_token_reaches_one_fork_and_nothing_else(server, author, made):
    reader, other = Reader(server, made), Reader(server, made)
    terminal = reader.call("POST", f"/api/v1/sandboxes/{reader.id}/terminals").json()

    def status(kind, template, sandbox_id):
        known = {"sandbox_id": sandbox_id, "embed_id": made["id"], "terminal_id": terminal["id"]}
        path = re.sub(r"\{(\w+)\}", lambda name: known.get(name[1], "1"), template)
        if kind != "SOCKET":
            return reader.call(kind, path).status_code
        try:
            with connect(
                server.ws_url + path, subprotocols=[reader.fork["token"]], proxy=None
            ) as ws:
                ws.send('{"type": "ping"}')
                while "pong" not in str(ws.recv(30)):
                    pass
                return 200
        except ConnectionClosed as closed:
            return closed.rcvd.code - 4000

    reached = set()
    for kind, template in (route.split() for route in RULES):
        if kind == "PAGE" or template.endswith("/forks"):
            continue
        assert status(kind, template, other.id) in (403, 404), (kind, template)
        if kind != "DELETE" and status(kind, template, reader.id) != 403:
            reached.add(re.sub(r"^.*\{sandbox_id\}/?", "", template).split("/")[0])

    runs = {"exec", "code", "kernels", "notebook", "terminals", "run", "ports", "desktop"}
    assert reached == {"", "files", "dir", *runs}
    assert status("SOCKET", "/ws/sandboxes/{sandbox_id}/terminals/{terminal_id}", reader.id) == 200
    assert status("GET", "/api/v1/sandboxes/{sandbox_id}/dir", author.sandbox["id"]) == 404
    assert reader.call("POST", "/mcp", json={}).status_code in (401, 403)
    reader.fork["token"] = reader.fork["token"].replace(reader.id, other.id)
    assert status("GET", "/api/v1/sandboxes/{sandbox_id}", other.id) == 401
    problem(ask_for_fork(server, made, Origin="https://docs.example.org"), 403, "wrong_origin")


def test_a_preview_needs_no_cookie_and_opens_only_in_a_frame(server, made):
    reader = Reader(server, made)
    reader.sh("python -m http.server 8000 >/dev/null 2>&1 &")
    host = urlsplit(reader.fork["preview_origin"].format(port=8000)).netloc

    def visit(host, dest="iframe"):
        return get(server.url, headers={"Host": host, "Sec-Fetch-Dest": dest})

    eventually(lambda: visit(host).status_code == 200)
    assert visit(host).text == "<h1>Home</h1>\n"
    assert visit(host).headers["Content-Security-Policy"].endswith(" https://docs.example.org")
    assert visit(host).headers["Cache-Control"] == "private, no-cache"
    assert "Last-Modified" not in visit(host).headers
    problem(visit(host, "document"), 403, "preview_private")
    assert visit(f"8000-{reader.id}.{host.partition('.')[2]}").status_code == 401
    reader.leave()
    assert visit(host).status_code in (401, 410)


def test_a_signed_in_reader_keeps_their_changes(server, api, author, made):
    reader = Reader(server, made)
    reader.sh("echo mine > .env; rm index.html")
    api.put("/secrets/TOKEN", json={"value": "theirs"})
    copies, ticket = f"/embeds/{made['id']}/copies", {"copy_ticket": reader.fork["copy_ticket"]}

    kept, fresh = api.post(copies, json=ticket).json(), api.post(copies).json()
    reader.leave()

    assert sh(api, kept, "cat .env; ls; echo $TOKEN").split() == ["mine", "long.py", "main.py"]
    assert sh(api, fresh, "cat index.html") == "<h1>Home</h1>"
    assert (kept["expires_at"], kept["disk_mb"], kept["role"]) == (None, 10_240, "owner")
    assert author.get(f"/embeds/{made['id']}/usage").json()["days"][0]["copies"] == 2
    problem(api.post(copies, json=ticket), 410, "fork_ended")
    assert httpx.post(f"{server.url}/api/v1{copies}", **PLAIN_HTTP).status_code == 401


def test_run_takes_the_file_on_show_unless_main_imports_the_projects_files(server, made):
    reader = Reader(server, made)

    def guess(main):
        folder = reader.sh(f"echo '{main}' >main.py; touch shown.py other.py; pwd")
        path, query = f"/api/v1/sandboxes/{reader.id}/run", {"file": f"{folder}/shown.py"}
        return reader.call("GET", path, params=query).json()["items"][0]["name"]

    assert guess("import os") == "shown.py"
    assert guess("from other import x") == "main.py"
    reader.leave()


def test_the_files_that_an_embed_has_shown_are_bounded(server, api, sandbox):
    sh(api, sandbox, "for name in a.py .b .c; do echo $name > $name; done")
    made = embed(api, sandbox)
    with host.transaction(server) as execute:
        for number in range(198):
            execute(
                "INSERT INTO embeds_shownfile (disk_id, path, format, is_notebook, parts) "
                "SELECT disk_id, ?, 1, false, '[]' FROM embeds_embed WHERE id = ?",
                *(f"earlier-{number}", made["id"]),
            )

    change(api, made, file=".b")
    problem(api.patch(f"/embeds/{made['id']}", json={"file": ".c"}), 409, "too_many_files")
    change(api, made, file="a.py")
    assert api.post(f"/embeds/{made['id']}/publish").status_code == 200
    change(api, made, file=".c")


def test_republishing_switching_off_and_deleting(server, api, sandbox):
    notebook = {"cells": [{"cell_type": "markdown", "source": ["# Title <script>"]}]}
    sh(api, sandbox, "echo 'print(1)' > a.py; cat > b.ipynb", stdin=json.dumps(notebook))
    made = embed(api, sandbox, file="./a.py", draft=True)
    assert get(made["url"]).headers["Content-Security-Policy"].endswith("frame-ancestors 'self'")
    assert api.get("/embeds").json()["items"] == []
    change(api, made, draft=False)
    assert "<h1>Title &lt;script&gt;</h1>" in get(made["url"], params={"file": "b.ipynb"}).text
    early, one = Reader(server, made), f"/embeds/{made['id']}"

    sh(api, sandbox, "mv a.py c.py")
    assert "a.py" in problem(api.post(f"{one}/publish"), 422, "file_not_shown")
    sh(api, sandbox, "echo 'print(2222)' > a.py")
    assert "2222" not in get(made["url"]).text
    draft = embed(api, sandbox, draft=True)
    assert api.post(f"{one}/publish", json={"draft": draft["id"]}).json()["url"] == made["url"]
    api.delete(f"/sandboxes/{sandbox['id']}")

    late = Reader(server, made)
    assert "2222" in get(made["url"]).text
    assert (early.sh("python a.py"), late.sh("python a.py")) == ("1", "2222")
    assert "origins" in problem(api.patch(one, json={"origins": ["a; b"]}), 422, "invalid_request")
    assert change(api, made, enabled=False)["running"] == 0
    assert (early.has_ended(), late.has_ended()) == (True, True)
    assert "2222" not in get(made["url"]).text
    problem(ask_for_fork(server, made), 403, "embed_off")
    assert api.delete(one).status_code == 204
    assert get(made["url"]).status_code == 404
