import json
import queue
import threading
import time
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from standardwebhooks import Webhook, WebhookVerificationError

from tests.support.rest import act, create, problem
from tests.support.server import eventually, free_port


@pytest.fixture(scope="module")
def receiver():
    """Answers with each status in `statuses`, and then with 204."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            http.calls.put((self.path, dict(self.headers), body))
            self.send_response(http.statuses.pop(0) if http.statuses else 204)
            self.send_header("Location", "/elsewhere")
            self.end_headers()

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as http:
        http.calls, http.statuses = queue.Queue(), []
        threading.Thread(target=http.serve_forever).start()
        yield http
        http.shutdown()


@pytest.fixture(scope="module")
def server(servers, receiver):
    allowed = f"127.0.0.1:{receiver.server_port}"
    return servers(egress_allow_private=allowed, requests_per_minute=300, warm_sandboxes=0).start()


def test_a_stream_resumes_where_it_was_left(server, api):
    with server.client(server.new_user()) as stranger, api.stream("GET", "/events/stream") as live:
        events = map(json.loads, live.iter_lines())
        assert next(events)["type"] == "listening"
        create(stranger)
        sandbox = create(api)
        created = next(events)
    assert (created["type"], created["sandbox_id"]) == ("sandbox.created", sandbox["id"])
    act(api, sandbox, "pause")
    api.delete(f"/sandboxes/{sandbox['id']}")

    with api.stream("GET", "/events/stream", params={"after": created["id"]}) as resumed:
        events = map(json.loads, resumed.iter_lines())
        types = [next(events)["type"].removeprefix("sandbox.") for _ in range(4)]

    assert types == ["listening", "running", "paused", "deleted"]
    [paused] = api.get("/events", params={"type": "sandbox.p*"}).json()["items"]
    assert paused["details"] == {"previous": "running"}


def test_a_user_has_only_so_many_streams(api):
    def status():
        with api.stream("GET", "/events/stream") as stream:
            return stream.status_code

    with ExitStack() as streams:
        for _ in range(64):
            assert streams.enter_context(api.stream("GET", "/events/stream")).is_success
        assert status() == 429
    eventually(lambda: status() == 200)


def test_a_webhook_is_signed_and_retried(api, receiver):
    url = f"http://localhost:{receiver.server_port}/hook?a=1"
    hook = api.post("/webhooks", json={"url": url, "events": ["sandbox.created"]}).json()
    receiver.statuses = [307]
    sandbox = create(api)

    (path, first, _), (path_again, headers, body) = (receiver.calls.get(timeout=30) for _ in "12")

    assert path == path_again == "/hook?a=1"
    assert first["webhook-id"] == headers["webhook-id"]
    assert Webhook(hook["secret"]).verify(body, headers)["sandbox_id"] == sandbox["id"]
    with pytest.raises(WebhookVerificationError):
        Webhook(hook["secret"]).verify(body + b" ", headers)
    deliveries = f"/webhooks/{hook['id']}/deliveries"
    while (delivery := api.get(deliveries).json()["items"][0])["state"] == "pending":
        time.sleep(0.25)
    assert (delivery["state"], delivery["attempts"], delivery["status"]) == ("delivered", 2, 204)
    api.post(f"{deliveries}/{delivery['id']}/retry")
    assert receiver.calls.get(timeout=30)[2] == body
    assert "secret" not in api.get("/webhooks").text


def test_a_webhook_obeys_the_egress_rules(api):
    port = free_port()
    for host in ("127.0.0.1", "localhost", "[::ffff:127.0.0.1]"):
        refused = api.post("/webhooks", json={"url": f"http://{host}:{port}/"})
        assert "FORKYARD_EGRESS_ALLOW_PRIVATE" in problem(refused, 422, "private_address")
    for url in ("ftp://a.invalid", "http://a:b@a.invalid", "http://a.invalid/ x", "http://[", ""):
        problem(api.post("/webhooks", json={"url": url}), 422, "invalid_request")


async def test_a_name_is_judged_by_what_it_resolves_to():
    from workers.gateway import webhooks

    with pytest.raises(webhooks.Refused, match="not a public address"):
        await webhooks.connect(f"http://localhost:{free_port()}/")


def test_limits_are_stated_and_answered(server, api):
    limits = api.get("/limits").json()
    too_large = api.post("/sandboxes", content=bytes(limits["max_body_bytes"] + 1))
    problem(too_large, 413, "body_too_large")

    answers = (api.get("/me") for _ in range(100 * limits["requests_per_minute"]))
    count, refusal = next((n, answer) for n, answer in enumerate(answers) if answer.is_error)

    assert count >= limits["requests_per_minute"] - 1
    assert "300 requests" in problem(refusal, 429, "rate_limited")
    assert refusal.headers["Retry-After"] == "1"
    with server.client(server.new_user()) as other:
        assert other.get("/me").is_success
    eventually(lambda: api.get("/me").is_success)
