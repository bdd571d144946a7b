import json
from contextlib import closing
from http.client import HTTPConnection

from tests.support.rest import problem, read, sh
from tests.support.server import eventually


def attempts(api, sandbox, **body):
    response = api.post(f"/sandboxes/{sandbox['id']}/attempts", json=body)
    assert response.status_code == 200, response.text
    return response.json()["items"]


def forks(api, sandbox):
    return api.get("/sandboxes", params={"parent_id": sandbox["id"]}).json()["items"]


def test_the_first_success_is_kept_and_all_report_their_changes(api, sandbox):
    sh(api, sandbox, "echo old > a; touch b")
    commands = ["rm b; seq 100000; exit 1", "sleep .5; echo new > a", "touch c"]

    items = attempts(api, sandbox, commands=commands, keep="first_success", diffs=True)

    assert [[(c["path"][11:], c["change"]) for c in item["changes"]] for item in items] == [
        *([("b", "deleted")], [("a", "modified")], [("c", "added")])
    ]
    assert items[1]["changes"][0]["diff"].endswith("-old\n+new\n")
    flood = items[0]["result"]
    assert flood["truncated"]
    assert (flood["stdout"][:2], flood["stdout"][-7:]) == ("1\n", "100000\n")
    [kept] = forks(api, sandbox)
    assert [item["sandbox_id"] for item in items] == [None, kept["id"], None]
    assert kept["expires_at"] is None
    assert (sh(api, kept, "cat a"), sh(api, sandbox, "cat a b")) == ("new", "old")


def test_the_caller_chooses(api, sandbox):
    shard = "echo $FORKYARD_ATTEMPT/$FORKYARD_ATTEMPTS"
    items = attempts(api, sandbox, command=shard, count=3, keep="choose")
    assert [item["result"]["stdout"] for item in items] == ["0/3\n", "1/3\n", "2/3\n"]
    assert all(fork["expires_at"] for fork in forks(api, sandbox))
    chosen = items[2]["sandbox_id"]
    # What comes of an attempt must not go when that attempt's time to be chosen is up.
    other = {"id": items[0]["sandbox_id"]}
    attempts(api, other, command="true", keep="all")
    api.post(f"/sandboxes/{other['id']}/fork")
    assert [fork["expires_at"] for fork in forks(api, other)] == [None, None]

    wrong = api.post("/attempts/keep", json={"sandboxes": [chosen, sandbox["id"]]})
    assert sandbox["id"] in problem(wrong, 409, "not_an_attempt")
    assert len(forks(api, sandbox)) == 3
    [kept] = api.post("/attempts/keep", json={"sandboxes": [chosen]}).json()["items"]

    assert [fork["id"] for fork in forks(api, sandbox)] == [kept["id"]] == [chosen]
    assert read(api, kept)["expires_at"] is None


def test_no_fork_is_left_behind(server, api, sandbox):
    url = f"/sandboxes/{sandbox['id']}/attempts"
    [lost] = attempts(api, sandbox, command="true", cwd="missing")
    assert (lost["result"], lost["error"]["code"]) == (None, "invalid_cwd")
    [slow] = attempts(api, sandbox, command="sleep 999", keep="successes", timeout_s=0.1)
    assert slow["result"]["timed_out"]
    assert forks(api, sandbox) == []

    attempts(api, sandbox, command="true", keep="choose", choose_within_s=1)
    eventually(lambda: forks(api, sandbox) == [])

    with closing(HTTPConnection("localhost", server.port)) as leaving:
        body = json.dumps({"command": "sleep 999", "count": 2, "keep": "all"})
        leaving.request("POST", f"/api/v1{url}", body, dict(api.headers))
        eventually(lambda: len(forks(api, sandbox)) == 2)
    eventually(lambda: forks(api, sandbox) == [])
    problem(api.post(url, json={"command": "a", "commands": ["b"]}), 422, "invalid_request")
    problem(api.post(url, json={"command": "a", "checkpoint": "x"}), 404, "checkpoint_not_found")
