import base64
import json

import pytest

from tests.support.rest import act, problem, sh
from tests.support.server import eventually


@pytest.fixture
def base(sandbox):
    return f"/sandboxes/{sandbox['id']}/processes"


def start(api, base, command, **options):
    response = api.post(base, json={"command": command, **options})
    assert response.status_code == 201, response.text
    return f"{base}/{response.json()['id']}"


def text(api, url, **query):
    return "".join(piece["data"] for piece in api.get(f"{url}/logs", params=query).json()["items"])


def test_a_log_is_rejoined_without_loss_or_repeats(api, base):
    euro_in_halves = r"printf '\342\202'; read; printf '\254'"
    url = start(api, base, f"echo one; {euro_in_halves}; read; echo two >&2; exit 3", name="job")
    with api.stream("GET", f"{url}/logs/stream") as first:
        lines = map(json.loads, first.iter_lines())
        assert next(lines)["process"]["state"] == "running"
        piece = next(lines)
    assert (piece["type"], piece["data"]) == ("stdout", "one\n")
    problem(api.post(base, json={"command": "true", "name": "job"}), 409, "name_taken")

    api.post(f"{base}/job/input", json={"data": "\n"})
    eventually(lambda: text(api, url) == "one\n€")
    api.post(f"{base}/job/input", json={"data": "\n"})
    rest = api.get(f"{url}/logs/stream", params={"offset": piece["next_offset"]})
    _, *pieces, end = map(json.loads, rest.iter_lines())

    assert [(p["type"], p["data"]) for p in pieces] == [("stdout", "€"), ("stderr", "two\n")]
    assert (end["type"], end["process"]["exit_code"]) == ("exit", 3)
    assert text(api, url, offset=-4) == "two\n"
    assert api.get(f"{url}/logs", params={"max_bytes": 6}).json()["next_offset"] == 4
    assert "note" not in api.get(url).json() | api.get(base).json()["items"][0] | end["process"]
    problem(api.get(f"{url}/logs", params={"offset": 99}), 422, "invalid_offset")
    assert "code 3" in problem(api.post(f"{url}/input", json={"data": "a"}), 409, "process_exited")


def test_input_is_binary_and_ends(api, base):
    data = bytes(range(256)) * 2000
    url = start(api, base, "cat")
    body = {"data": base64.b64encode(data).decode(), "encoding": "base64", "end": True}
    assert api.post(f"{url}/input", json=body).status_code == 204

    logs = api.get(f"{url}/logs", params={"wait_s": 30, "encoding": "base64"}).json()

    assert b"".join(base64.b64decode(piece["data"]) for piece in logs["items"]) == data
    assert logs["process"]["exit_code"] == 0
    closed = start(api, base, "sleep 99", stdin=False)
    problem(api.post(f"{closed}/input", json={"data": "a"}), 409, "input_closed")
    problem(api.post(f"{closed}/input", json=body | {"data": "é"}), 422, "invalid_request")
    problem(api.post(f"{closed}/resize", json={"cols": 9, "rows": 9}), 409, "no_pty")


def test_a_flood_keeps_its_end_and_reaches_a_reader_whole(api, base):
    unread = start(api, base, "seq 1000000")
    logs = api.get(f"{unread}/logs", params={"wait_s": 60}).json()
    whole = "".join(f"{n}\n" for n in range(1, 1_000_001))
    kept = "".join(piece["data"] for piece in logs["items"])
    assert logs["skipped_bytes"] > 0
    assert whole[logs["skipped_bytes"] :] == kept

    url = start(api, base, "read; seq 1000000")
    with (
        api.stream("GET", f"{url}/logs/stream"),  # It never reads, and holds nobody up.
        api.stream("GET", f"{url}/logs/stream") as reader,
    ):
        api.post(f"{url}/input", json={"data": "\n"})
        assert "".join(json.loads(line).get("data", "") for line in reader.iter_lines()) == whole


def test_ending_leaves_no_child(api, sandbox, base):
    family = "set -m; sleep 999 & sleep 999 & echo ready; wait"
    killed, deleted = (start(api, base, family) for _ in range(2))
    trapping = start(api, base, "trap 'exit 7' USR1; echo ready; read")
    timed = start(api, base, family, timeout_s=0.2)
    eventually(lambda: all(text(api, url) for url in (killed, deleted, trapping)))

    api.post(f"{killed}/signal", json={"signal": "KILL"})
    api.post(f"{trapping}/signal", json={"signal": "USR1"})
    api.delete(deleted)

    ends = [api.get(url, params={"wait_s": 30}).json() for url in (killed, trapping, timed)]
    assert [end["exit_code"] for end in ends[:2]] == [137, 7]
    assert [end["timed_out"] for end in ends] == [False, False, True]
    assert sh(api, sandbox, "pgrep -c sleep; true") == "0"
    problem(api.get(deleted), 404, "process_not_found")


def test_a_pty_outlasts_a_pause_but_not_a_stop(api, sandbox, base):
    url = start(api, base, "while read; do stty size; done", pty={"cols": 90, "rows": 30})
    act(api, sandbox, "pause")
    api.post(f"{url}/resize", json={"cols": 100, "rows": 40})
    api.post(f"{url}/input", json={"data": "\r", "end": True})

    assert "40 100" in text(api, url, wait_s=30)
    assert api.get(url).json()["exit_code"] == 0
    act(api, sandbox, "stop")
    assert api.get(base).json()["items"] == []


def test_a_terminal_needs_no_socket(api, sandbox):
    terminals = f"/sandboxes/{sandbox['id']}/terminals"
    url = f"{terminals}/{api.post(terminals).json()['id']}"
    api.post(f"{url}/resize", json={"cols": 111, "rows": 33})
    api.post(f"{url}/input", json={"text": "stty size; exit 4\r"})

    seen, output = "", {"next_offset": 0, "exit_code": None}
    while output["exit_code"] is None:
        query = {"offset": output["next_offset"], "wait_s": 30}
        output = api.get(f"{url}/output", params=query).json()
        seen += output["text"]

    assert seen.count("33 111") == 1
    assert output["exit_code"] == 4
    assert api.get(f"{url}/output?offset=0&max_bytes=4").json()["exit_code"] is None
