"""The preview proxy, as programs use it. tests/browser has what a browser sees."""

import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from urllib.parse import urlsplit

import httpx
import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from ide.previews.proxy import MAX_AT_ONCE
from tests.datapath.support import MIB, Box, flat_memory
from tests.support.rest import act, fork, history, problem, read
from tests.support.server import eventually

PAGE = {"Accept": "text/html"}


class Loopback(httpx.HTTPTransport):
    """Browsers resolve *.localhost by themselves, and the system's resolver may not."""

    def handle_request(self, request):
        local = request.url.copy_with(host="127.0.0.1")
        return super().handle_request(
            httpx.Request(request.method, local, headers=request.headers, stream=request.stream)
        )


def client(url="", **headers):
    return httpx.Client(base_url=url, headers=headers, transport=Loopback(), timeout=90)


def share(box, port=3000, **options):
    response = box.post("/previews", port=port, **options)
    assert response.status_code == 201, response.text
    return response.json()


def holder(preview):
    return client(preview["url"], **{"Forkyard-Preview-Token": preview["token"]})


def websocket(preview, **options):
    return connect(
        preview["url"].replace("http", "ws", 1),
        sock=socket.create_connection(("127.0.0.1", urlsplit(preview["url"]).port)),
        subprotocols=["echo"],
        max_size=None,
        **options,
    )


def declare(box, name, command, **options):
    response = box.api.put(f"{box.url}/services/{name}", json={"command": command, **options})
    assert response.status_code == 200, response.text
    return response.json()


@pytest.fixture(scope="module")
def box(server):
    with Box.created(server, server.new_user()) as created:
        created.put("app.js", Path(__file__).with_name("app.js").read_bytes())
        declare(created, "app", "sleep 0.3; exec node app.js 3000 127.0.0.1", port=3000)
        yield created


@pytest.fixture
def preview(box):
    yield share(box)
    box.api.delete(f"{box.url}/previews/3000")


@pytest.fixture
def app(preview):
    with holder(preview) as made:
        yield made


def test_ports_are_detected_and_reached_however_they_are_bound(box, app):
    bound = {3001: "::1", 3002: "0.0.0.0", 3003: "127.0.1.1"}
    for port, address in bound.items():
        declare(box, f"on{port}", f"exec node app.js {port} {address}", user="root")
    for port in (3000, *bound):
        with holder(share(box, port)) as visitor:
            assert visitor.get("/").json()["headers"]["host"] == f"localhost:{port}"

    found = box.api.get(f"{box.url}/ports").json()["items"]
    assert {each["port"]: each["address"] for each in found} == {3000: "127.0.0.1", **bound}
    assert [each["program"][:16] for each in found[:2]] == ["node app.js 3000", "node app.js 3001"]
    assert found[0]["url"] == f"http://3000-{box.id}.localhost:{box.server.port}/"
    for port in bound:
        assert box.api.delete(f"{box.url}/services/on{port}").status_code == 204
    assert len(box.api.get(f"{box.url}/ports").json()["items"]) == 1


def test_the_app_sees_one_origin_and_none_of_our_credentials(server, box, preview, app):
    origin, session = preview["url"].rstrip("/"), f"forkyard_session_{server.config.instance}"
    headers = {
        "Origin": origin,
        "Referer": f"{origin}/form?forkyard_token={preview['token']}",
        "Authorization": f"Bearer {box.account.key}",
        "Cookie": f"{session}=ours; theme=dark; forkyard_preview=ours",
        "X-Forwarded-Host": "elsewhere.test",
        "Api_Key": "the app's",
    }
    got = app.post(f"/a%2Fb?x=%20&forkyard_token={preview['token']}", headers=headers).json()

    assert got["url"] == "/a%2Fb?x=%20"
    seen = got["headers"]
    assert (seen["host"], seen["origin"]) == ("localhost:3000", "http://localhost:3000")
    assert seen["referer"].startswith("http://localhost:3000/form")
    assert (seen["cookie"], seen["api_key"]) == ("theme=dark", "the app's")
    for secret in (preview["token"], box.account.key, "ours", "elsewhere"):
        assert secret not in str(got)

    foreign = {"Origin": "http://other.test", "Authorization": "Bearer theirs"}
    seen = app.get("/", headers=foreign).json()["headers"]
    assert (seen["origin"], seen["authorization"]) == tuple(foreign.values())
    share(box, keep_host=True)
    seen = app.get("/", headers={"Origin": origin}).json()["headers"]
    assert f"http://{seen['host']}" == seen["origin"] == origin


def test_answers_are_made_fit_for_a_frame(server, box, app):
    sent = [
        ("Location", "http://localhost:8000/next?a=b"),
        ("Set-Cookie", "id=1; Domain=localhost; SameSite=Strict; HttpOnly"),
        ("Set-Cookie", "forkyard_preview=forged"),
        ("X-Frame-Options", "DENY"),
        ("Content-Security-Policy", "frame-ancestors 'none'; img-src 'self'"),
        ("Cache-Control", "public, max-age=60"),
    ]
    headers = app.get("/headers", params=sent).headers

    assert headers["Location"] == f"http://8000-{box.id}.localhost:{server.port}/next?a=b"
    assert headers["Set-Cookie"] == "id=1; HttpOnly; SameSite=None; Secure; Partitioned"
    assert "X-Frame-Options" not in headers
    own, ours = headers.get_list("Content-Security-Policy")
    assert own == "img-src 'self'"
    assert ours.startswith(f"frame-ancestors 'self' {server.url}")
    assert headers["Cache-Control"] == "private, max-age=60"


def test_bodies_stream_both_ways(server, app):
    with app.stream("GET", "/events") as events:
        lines = events.iter_lines()
        assert next(lines) == "data: first"
        app.get("/release")
        assert "data: last" in list(lines)

    with flat_memory(server):
        assert app.put("/", content=(bytes(MIB) for _ in range(200))).json()["size"] == 200 * MIB
        with app.stream("GET", "/zeros") as zeros:
            assert sum(map(len, zeros.iter_raw())) == 300 * MIB
    assert app.head("/").status_code == 200
    problem(app.request("CONNECT", "/"), 400, "bad_request")
    assert app.post("/refuse", content=bytes(20 * MIB)).text == "too large"
    with pytest.raises(httpx.TransportError):
        app.get("/cut")


def test_websockets_pass_untouched_until_access_ends(box, preview):
    with pytest.raises(InvalidStatus, match="401"):
        websocket(preview)
    share(box, public=True)
    with websocket(preview, origin=preview["url"].rstrip("/")) as echo:
        assert (echo.subprotocol, echo.response.headers["X-Origin"]) == (
            "echo",
            "http://localhost:3000",
        )
        for message in ("hello", bytes(2 * MIB)):
            echo.send(message)
            assert echo.recv(30) == message
        echo.close(1012, "restarting")
        assert echo.close_code == 1012

    with websocket(preview) as echo:
        share(box, public=False)
        with pytest.raises(ConnectionClosed):
            echo.recv(30)


def test_private_by_default_public_by_choice_and_revocable(server, box, preview, app):
    other_port, stranger = share(box, 3009), server.new_user(admin=True)
    with client(preview["url"]) as visitor:
        refusal = problem(visitor.get("/"), 401, "preview_private")
        missing = visitor.get(preview["url"].replace(box.id, "a" * 12))
        assert problem(missing, 401, "preview_private") == refusal
        for headers in (
            {"Forkyard-Preview-Token": other_port["token"]},
            {"Authorization": f"Bearer {stranger.key}"},
            {"Cookie": "forkyard_preview=é".encode()},
        ):
            assert visitor.get("/", headers=headers).status_code == 401
        assert visitor.get("/", headers={"Authorization": f"Bearer {box.account.key}"}).is_success

        assert share(box, public=True)["token"] == preview["token"]
        assert visitor.get("/api/v1/me").json()["url"] == "/api/v1/me"
        (child,) = fork(box.api, box.record)
        assert visitor.get(preview["url"].replace(box.id, child["id"])).status_code == 401

        assert box.api.delete(f"{box.url}/previews/3000").status_code == 204
        assert visitor.get("/").status_code == app.get("/").status_code == 401
        assert share(box)["token"] != preview["token"]


def test_the_owners_cookie_serves_only_the_previews_own_pages(server, box, preview):
    def follow(browser, url):
        """The cookie is Secure, which only browsers waive for localhost."""
        while (answer := browser.get(url, headers=PAGE)).is_redirect:
            url = answer.next_request.url
            if (cookie := answer.headers.get("Set-Cookie", "")).startswith("forkyard_preview"):
                browser.headers["Cookie"] = cookie.partition(";")[0]
        return answer

    with client() as stranger:
        follow(stranger, server.login_link(server.new_user(admin=True)))
        assert follow(stranger, preview["url"]).status_code == 404
    with client() as guest:
        entered = follow(guest, f"{preview['url']}x?forkyard_token={preview['token']}&y=1")
        assert entered.json()["url"] == "/x?y=1"
    with client() as owner:
        follow(owner, server.login_link(box.account))
        session = "; ".join(f"{cookie.name}={cookie.value}" for cookie in owner.cookies.jar)
        assert follow(owner, f"{preview['url']}/deep?a=1").json()["url"] == "//deep?a=1"
        for origin, status in (
            (preview["url"].rstrip("/"), 200),
            (f"http://5173-{box.id}.localhost:{server.port}", 200),
            (f"http://3000-{'a' * 12}.localhost:{server.port}", 401),
            ("http://other.test", 401),
            ("null", 401),
        ):
            assert owner.post(preview["url"], headers={"Origin": origin}).status_code == status
        assert owner.get(share(box, 3009)["url"]).status_code == 401
        assert follow(owner, f"{preview['url']}?forkyard_token=revoked").json()["url"] == "/"

        door = owner.get(f"{server.url}/s/{box.id}/preview/3000", headers={"Cookie": session})
        grant = door.next_request.url.params["grant"]
        assert owner.get(preview["url"], headers={"Cookie": f"forkyard_preview={grant}"}).is_error


@pytest.mark.parametrize("sleep", ["pause", "stop"])
def test_a_request_wakes_the_sandbox_and_its_services(box, preview, app, sleep):
    act(box.api, box.record, sleep)
    wakes = history(box.api, box.record).count("running")
    with client(preview["url"]) as nobody:
        assert nobody.get("/").status_code == 401
    token = {"Forkyard-Preview-Token": preview["token"]}
    with pytest.raises(InvalidStatus, match="409"):
        websocket(preview, additional_headers=token, origin=preview["url"].rstrip("/"))
    assert read(box.api, box.record)["state"] != "running"

    with ThreadPoolExecutor(8) as threads:
        assert all(answer.is_success for answer in threads.map(app.get, ["/"] * 8))
    assert history(box.api, box.record).count("running") == wakes + 1
    assert read(box.api, box.record)["last_activity"] in ("preview", "cpu")
    assert box.count("node app.js 3000 127.0.0.1") == 1


def test_a_closed_port_and_a_broken_service_are_explained(box, app):
    assert "nowhere" in declare(box, "lost", "true", cwd="nowhere")["problem"]
    declare(box, "crash", r"printf '\033[31moops\033[0m\n'; exit 3", port=4000)

    def states():
        listed = box.api.get(f"{box.url}/services").json()["items"]
        return {each["name"]: (each["state"], each["exit_code"]) for each in listed}

    expected = {"app": ("running", None), "lost": ("failed", None), "crash": ("exited", 3)}
    eventually(lambda: states() == expected)
    assert box.api.get(f"{box.url}/services/crash/log").text == "oops\n"
    assert app.get("/").is_success

    with holder(share(box, 4000)) as visitor:
        assert "port 4000" in problem(visitor.get("/"), 502, "port_closed")
        for_a_guest = visitor.get("/", headers=PAGE).text
        key = {"Authorization": f"Bearer {box.account.key}"}
        for_the_owner = visitor.get("/", headers=PAGE | key).text
    for hint in ("node app.js 3000", "exited with code 3"):
        assert hint in for_the_owner
        assert hint not in for_a_guest
    assert "Nothing is listening on port 4000" in for_a_guest

    declare(
        box, "crash", "node -e 'net.createServer(s => s.end(\"+OK\\r\\n\\r\\n\")).listen(4000)'"
    )
    with holder(share(box, 4000)) as visitor:
        assert "plain HTTP" in problem(visitor.get("/"), 502, "bad_answer")


def test_visitors_cannot_lock_the_owner_out(server, box, preview, app):
    head = f"GET /events HTTP/1.1\r\nHost: {urlsplit(preview['url']).netloc}\r\n"
    with ExitStack() as crowd:
        for _ in range(MAX_AT_ONCE):
            visitor = crowd.enter_context(socket.create_connection(("127.0.0.1", server.port), 30))
            visitor.sendall(f"{head}Forkyard-Preview-Token: {preview['token']}\r\n\r\n".encode())
            assert visitor.recv(12) == b"HTTP/1.1 200"
        problem(app.get("/"), 429, "too_many_requests")
        assert box.sh("echo in") == "in\n"
    eventually(lambda: app.get("/").is_success)
