"""No client can make the web process hold much memory."""

import http.client
import json
import socket
import time
from contextlib import closing, suppress
from http.client import HTTPResponse

import httpx
import pytest
from websockets.exceptions import ConnectionClosed

from tests.datapath.support import MIB, flat_memory, problem
from tests.support.server import PLAIN_HTTP, eventually


def raw_request(box, request_line, *headers):
    connection = socket.create_connection(("127.0.0.1", box.server.port), timeout=30)
    lines = [request_line, "Host: localhost", f"Authorization: Bearer {box.account.key}", *headers]
    connection.sendall("\r\n".join([*lines, "", ""]).encode())
    return connection


def push(connection, piece, total=200 * MIB):
    """Send without reading until the server stops taking it. Return whether it did stop."""
    connection.settimeout(2)
    deadline = time.monotonic() + 10
    with suppress(TimeoutError):
        for _ in range(total // len(piece)):
            connection.sendall(piece)
            if time.monotonic() > deadline:
                break
        return False
    return True


def megabytes(count):
    return (bytes(MIB) for _ in range(count))


def test_a_client_that_neither_reads_nor_stops_sending(box):
    box.sh("truncate -s 500M big")
    with flat_memory(box.server):
        with raw_request(box, f"GET /api/v1{box.url}/files?path=big HTTP/1.1") as connection:
            assert connection.recv(12) == b"HTTP/1.1 200"
            time.sleep(1)
            assert push(connection, bytes(MIB))
        assert box.sh("echo fine") == "fine\n"
    eventually(lambda: box.agent_has_open("/home/user/big") is False)


@pytest.mark.parametrize("path", ["/login", "/api/v1/sandboxes"])
def test_large_bodies_are_refused_as_they_arrive(server, path):
    with flat_memory(server), httpx.Client(base_url=server.url, **PLAIN_HTTP) as client:
        assert problem(client.post(path, content=megabytes(200))) == (413, "body_too_large")
        assert problem(client.post(path, content=bytes(3 * MIB))) == (413, "body_too_large")
        assert client.get("/healthz").status_code == 200


def test_an_upload_is_refused_before_it_is_read(box):
    with closing(http.client.HTTPConnection("localhost", box.server.port, timeout=30)) as client:
        client.request("PUT", f"/api/v1{box.url}/files?path=f", headers={"Content-Length": 2**40})
        assert client.getresponse().status == 401
    with flat_memory(box.server):
        refused = box.put("f", megabytes(200), {"Authorization": "Bearer fy_0"})
    assert problem(refused) == (401, "invalid_key")


def test_a_chunked_body_needs_no_length(box):
    response = box.api.post(f"{box.url}/exec", content=iter([b'{"command":', b' "echo hi"}']))
    assert "Content-Length" not in response.request.headers
    assert response.json()["stdout"] == "hi\n"


def test_a_download_that_fails_midway_is_cut_short(box):
    box.sh("truncate -s 500M big")
    with box.api.stream("GET", f"{box.url}/files", params={"path": "big"}) as response:
        box.sh("truncate -s 0 big")
        with pytest.raises(httpx.TransportError):
            response.read()


def test_terminal_input_is_read_only_as_fast_as_the_program_takes_it(box):
    terminal = box.terminal("stty raw -echo; sleep 100")
    upgrade = ["Upgrade: websocket", "Connection: Upgrade", "Sec-WebSocket-Version: 13"]
    upgrade.append("Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==")
    frame = b"\x82\xfe\xea\x60" + bytes(4) + b"line\n" * 12_000
    with raw_request(
        box, f"GET /ws{box.url}/terminals/{terminal} HTTP/1.1", *upgrade
    ) as connection:
        assert connection.recv(12) == b"HTTP/1.1 101"
        with flat_memory(box.server):
            assert push(connection, frame)


def test_an_oversized_socket_message_closes_the_socket(box):
    viewer = box.view(box.terminal("cat"))
    with pytest.raises(ConnectionClosed):  # noqa: PT012
        viewer.socket.send(bytes(MIB))
        while True:
            assert viewer.read() == b""


@pytest.mark.parametrize(
    ("request_line", "header"),
    [
        ("GET /api/v1/sandboxes HTTP/1.1", "Host: example.org"),
        (f"GET /{'x' * 20_000} HTTP/1.1", "A: b"),
        ("POST /api/v1/sandboxes HTTP/1.1", "Content-Length: -1"),
        ("GET /api/v1/sandboxes HTTP/1.1", "A: \x0b\x1c."),
    ],
    ids=["foreign host", "long address", "negative length", "control character"],
)
def test_malformed_requests_get_a_400(box, request_line, header):
    with raw_request(box, request_line, header) as connection:
        (answer := HTTPResponse(connection)).begin()
        assert answer.status == json.load(answer)["status"] == 400
