import io
import pickle
import time

import pytest

from forkyard.client import AsyncForkyard, ConnectionFailed, Forkyard, ForkyardError, RateLimited
from tests.client.relay import LOSE_ANSWER, refusal
from tests.support.server import free_port


@pytest.fixture
def far(relay, key):
    with Forkyard(relay.url, key, retries=2) as client:
        yield client


def test_a_call_whose_answer_is_lost_takes_effect_once(relay, far, box):
    distant = far.get(box.id)
    relay.faults = [LOSE_ANSWER]
    assert distant.exec("echo x >> once; cat once").stdout == "x\n"
    assert not relay.faults

    relay.faults = [LOSE_ANSWER]
    made = far.create(name="made once")
    assert far.get("made once").id == made.id

    relay.faults = [LOSE_ANSWER]
    made.delete()


def test_what_cannot_be_repeated_safely_is_not(relay, far, box):
    distant = far.get(box.id)
    for call in (
        lambda: distant.exec_stream("true"),
        lambda: distant.request("POST", "/exec", json={"command": "true"}),
    ):
        relay.requests.clear()
        relay.faults = [LOSE_ANSWER]
        with pytest.raises(ConnectionFailed, match="connection_lost"):
            call()
        assert len(relay.requests) == 1


async def test_an_upload_starts_again_from_where_its_file_stood(relay, key, box):
    file = io.BytesIO(b"head" + b"x" * 600_000)
    file.seek(4)
    async with AsyncForkyard(relay.url, key) as far:
        distant = await far.get(box.id)
        relay.faults = [LOSE_ANSWER]
        assert (await distant.files.write("again", file)).size == 600_000
    assert not relay.faults


def test_a_429_is_waited_out_within_bounds(relay, far):
    relay.faults = [refusal("0.4"), refusal("Thu, 01 Jan 2015 00:00:00 GMT")]
    start = time.monotonic()
    assert far.me().username
    assert time.monotonic() - start >= 0.4

    relay.faults = [refusal(0)] * 3
    with pytest.raises(RateLimited):
        far.me()
    assert not relay.faults

    relay.faults = [refusal(3600)]
    with pytest.raises(RateLimited) as raised:
        far.me()
    copy = pickle.loads(pickle.dumps(raised.value))
    assert (copy.code, copy.status, copy.retry_after_s) == ("rate_limited", 429, 3600)


def test_a_stream_that_is_cut_is_an_error(relay, far, box):
    with far.get(box.id).exec_stream("echo a; sleep 600") as events:
        assert next(events).data == "a\n"
        relay.cut()
        with pytest.raises(ConnectionFailed):
            next(events)


@pytest.mark.parametrize("status", ["200 OK", "500 Broken", "301 Moved\r\nLocation: /new"])
def test_an_answer_from_something_else_is_named(relay, far, status):
    relay.faults = [f"HTTP/1.1 {status}\r\nContent-Length: 6\r\n\r\n<html>".encode()]
    with pytest.raises(ForkyardError, match=f"answered {status[:3]}.*unexpected_answer"):
        far.me()


def test_a_proxys_failure_counts_as_a_dropped_connection(relay, far):
    down = b"HTTP/1.1 502 Bad Gateway\r\nContent-Length: 6\r\nConnection: close\r\n\r\n<html>"
    relay.faults = [down] * 2
    assert far.me().username

    relay.faults = [down]
    with pytest.raises(ForkyardError, match="answered 502"):
        far.request("POST", "/sandboxes")


def test_a_server_that_is_down_is_named():
    url = f"http://localhost:{free_port()}"
    with Forkyard(url, "fy_0", retries=1) as down, pytest.raises(ConnectionFailed, match=url):
        down.me()
