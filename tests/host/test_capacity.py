"""A small host: the warm pool, the line for a place, quotas, usage and automatic checkpoints."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support import host
from tests.support.rest import (
    act,
    checkpoint,
    checkpoints,
    create,
    fork,
    problem,
    read,
    restore,
    sh,
)
from tests.support.server import eventually

WARM = "SELECT id FROM sandboxes_sandbox WHERE purpose = 'warm' AND state = 'running'"
SMALL = {"memory_mb": 128}
LATER = {"wait": "false"}


@pytest.fixture(scope="module")
def server(servers):
    return servers(
        max_running=3,
        max_memory_mb=256,
        max_memory_mb_per_user=768,
        max_disk_mb_per_user=100,
        pause_after_s="never",
        checkpoint_every_s=2,
    ).start()


def test_warm_sandboxes_are_handed_out_once_and_replaced(server, api):
    eventually(lambda: len(host.query(server, WARM)) == 2)
    warm = set(host.query(server, WARM))
    assert api.get("/sandboxes").json()["items"] == []
    problem(api.get(f"/sandboxes/{min(warm)}"), 404, "sandbox_not_found")

    with ThreadPoolExecutor(3) as threads:
        made = list(threads.map(lambda n: create(api, env={"N": str(n)}), range(3)))

    ids = {sandbox["id"] for sandbox in made}
    assert len(ids) == 3
    assert warm < ids
    assert [sh(api, sandbox, "echo $N") for sandbox in made] == ["0", "1", "2"]
    eventually(lambda: len(set(host.query(server, WARM)) - ids) == 2)
    assert made[0]["idle"]["pause_after_s"] is None


def test_on_a_full_host_starts_wait_in_line(api):
    first = create(api, **SMALL)
    address = f"/sandboxes/{first['id']}"
    forks = api.post(f"{address}/fork", json={"count": 4}, params=LATER).json()["items"]
    last = api.post("/sandboxes", json=SMALL, params=LATER).json()
    assert [each["queue_position"] for each in (*forks, last)] == [None, None, 1, 2, 3]

    # Neither a restart nor a restore gives up its place.
    assert act(api, first, "restart")["state"] == "running"
    assert restore(api, first, checkpoint(api, first))["state"] == "running"
    assert act(api, forks[2], "stop")["state"] == "stopped"
    assert [read(api, each)["queue_position"] for each in (forks[3], last)] == [1, 2]

    # No way out of the line is a way past it.
    for way_out in ("archive", "stop"):
        sneak = f"/sandboxes/{api.post('/sandboxes', json=SMALL, params=LATER).json()['id']}"
        api.post(f"{sneak}/{way_out}", params=LATER)
        assert api.post(f"{sneak}/start", params=LATER).json()["queue_position"] == 3
        api.delete(sneak)

    with ThreadPoolExecutor(1) as threads:
        waiting = threads.submit(sh, api, last, "echo my turn")
        act(api, first, "stop")
        eventually(lambda: read(api, forks[3])["state"] == "running")
        assert (read(api, last)["state"], read(api, last)["queue_position"]) == ("starting", 1)
        assert api.post(f"{address}/start", params=LATER).json()["queue_position"] == 2
        api.delete(f"/sandboxes/{forks[0]['id']}")
        assert waiting.result() == "my turn"
    assert api.delete(address).status_code == 204


def test_memory_quota_counts_what_is_awake(api):
    asleep = act(api, create(api), "stop")
    awake = create(api)

    refusal = api.post(f"/sandboxes/{awake['id']}/fork", json={"count": 3})
    assert "256 of at most 768 MB" in problem(refusal, 409, "quota_exceeded")
    fork(api, awake, count=2)
    waking = api.post(f"/sandboxes/{asleep['id']}/exec", json={"command": "true"})
    assert "Stop some" in problem(waking, 409, "quota_exceeded")
    assert api.get("/limits").json()["used"]["memory_mb"] == 768

    act(api, awake, "stop")
    assert sh(api, asleep, "echo awake") == "awake"


def test_disk_quota_counts_checkpoints_and_shared_blocks_once(api, sandbox):
    def used_mb():
        return api.get("/limits").json()["used"]["disk_mb"]

    write = "rm -f big; sync -f .; head -c 55M /dev/urandom > big; sync -f ."
    sh(api, sandbox, write)
    child = fork(api, sandbox)[0]
    checkpoint(api, sandbox)
    eventually(lambda: read(api, child)["stored_bytes"] > 0)
    assert 55 <= used_mb() < 65
    api.delete(f"/sandboxes/{child['id']}")

    sh(api, sandbox, write)
    eventually(lambda: used_mb() >= 110)
    for route in ("", f"/{sandbox['id']}/fork", f"/{sandbox['id']}/checkpoints"):
        assert "MB of disk" in problem(api.post(f"/sandboxes{route}"), 409, "quota_exceeded")

    act(api, sandbox, "stop")
    for each in checkpoints(api, sandbox):
        api.delete(f"/sandboxes/{sandbox['id']}/checkpoints/{each['id']}")
    eventually(lambda: used_mb() < 65)
    fork(api, sandbox)


def test_checkpoints_are_automatic_only_while_the_disk_changes(api, sandbox):
    sh(api, sandbox, "echo one > file; sync -f .")
    written_at = read(api, sandbox)["last_active_at"]
    eventually(lambda: checkpoints(api, sandbox))
    time.sleep(4)
    quiet = checkpoints(api, sandbox)
    time.sleep(4)
    assert checkpoints(api, sandbox) == quiet
    assert {each["kind"] for each in quiet} == {"automatic"}
    assert read(api, sandbox)["last_active_at"] < quiet[0]["created_at"] > written_at

    sh(api, sandbox, "echo two > file; sync -f .")
    newest = eventually(lambda: checkpoints(api, sandbox)[: -len(quiet)])[0]

    address = f"/sandboxes/{sandbox['id']}/checkpoints/{quiet[0]['id']}"
    assert api.patch(address, json={"name": "keep"}).json()["kind"] == "named"
    assert sh(api, fork(api, sandbox, checkpoint=quiet[0]["id"])[0], "cat file") == "one"
    assert newest["kind"] == "automatic"


def test_usage_is_recorded(api):
    sandbox = create(api, cpus=0.5)
    hog = "held = b'x' * 100_000_000\nwhile True: pass"
    sh(api, sandbox, f'head -c 20M /dev/zero > file; python -c "{hog}" >/dev/null 2>&1 &')

    def a_loaded_sample():
        samples = api.get(f"/sandboxes/{sandbox['id']}/usage").json()["items"]
        return next((s for s in samples if s["memory_bytes"] > 100e6 and s["cpus"] > 0.05), None)

    sample = eventually(a_loaded_sample)
    assert sample["cpus"] < 0.7
    assert sample["memory_bytes"] < 150e6
    assert 20 * 2**20 <= sample["disk_bytes"] < 30 * 2**20


def test_a_lost_disk_is_reported_once_and_not_tried_again_and_again(server, api, sandbox):
    act(api, sandbox, "stop")
    host.disk_image(server, sandbox).unlink()
    api.patch(f"/sandboxes/{sandbox['id']}", json={"idle": {"archive_after_s": 1}})

    assert eventually(lambda: read(api, sandbox)["problem"])["code"] == "archive_failed"
    time.sleep(2.5)
    tries = "SELECT id FROM sandboxes_operation WHERE kind = 'archive' AND sandbox_id = ?"
    assert len(host.query(server, tries, sandbox["id"])) == 1


def test_checkpoint_readers_are_few_and_go_when_unused(server, api, sandbox):
    readers = "SELECT id FROM sandboxes_sandbox WHERE purpose = 'reader' AND deleted_at IS NULL"
    for _ in range(5):
        since = {"since": checkpoint(api, sandbox)["id"], "path": "."}
        assert api.get(f"/sandboxes/{sandbox['id']}/changes", params=since).is_success
    assert len(host.query(server, readers)) == 4

    age = "UPDATE sandboxes_sandbox SET last_active_at = '2020-01-01' WHERE purpose = 'reader'"
    host.query(server, age)
    eventually(lambda: host.query(server, readers) == [])
