"""Taking, restoring, forking and deleting checkpoints."""

from datetime import UTC, datetime, timedelta

from sandboxes import thinning
from sandboxes.models import Checkpoint
from tests.support import host
from tests.support.rest import (
    act,
    checkpoint,
    checkpoints,
    create,
    execute,
    fork,
    history,
    problem,
    read,
    restore,
    sh,
)


def test_a_ruined_machine_is_restored_and_the_restore_undone(api, sandbox):
    job = sh(api, sandbox, "echo old > file; sleep 999 >/dev/null 2>&1 & echo $!")
    good = checkpoint(api, sandbox, name="good")
    assert (good["name"], good["kind"]) == ("good", "named")
    sh(api, sandbox, f"kill -0 {job}; echo new > file; sudo rm /usr/bin/git")

    assert restore(api, sandbox, good)["state"] == "running"

    assert sh(api, sandbox, "cat file; git --version >&2; pgrep -c sleep; true").split() == [
        "old",
        "0",
    ]
    undo, _ = checkpoints(api, sandbox)
    assert undo["kind"] == "before_restore"
    restore(api, sandbox, undo)
    assert sh(api, sandbox, "cat file; command -v git; true") == "new"
    assert history(api, sandbox).count("restored") == 2


def test_a_sandbox_that_cannot_even_start_is_restored(api, sandbox):
    good = checkpoint(api, sandbox)
    execute(api, sandbox, "rm -rf /etc /usr/bin /home", user="root")
    restore(api, sandbox, good)
    sh(api, sandbox, "rm /etc/passwd; mkdir /etc/passwd", user="root")
    problem(api.post(f"/sandboxes/{sandbox['id']}/restart"), 500, "host_error")

    assert restore(api, sandbox, good)["state"] == "stopped"
    assert sh(api, sandbox, "whoami") == "user"


def test_a_sandbox_whose_disk_is_lost_is_restored(server, api, sandbox):
    sh(api, sandbox, "echo kept > file")
    act(api, sandbox, "stop")
    saved = checkpoint(api, sandbox)
    assert read(api, sandbox)["state"] == "stopped"
    host.disk_image(server, sandbox).unlink()

    restore(api, sandbox, saved)

    assert sh(api, sandbox, "cat file") == "kept"


def test_a_fork_of_a_checkpoint_outlives_it_and_its_parent(server, api, sandbox):
    sh(api, sandbox, "echo then > file")
    then, spare = checkpoint(api, sandbox), checkpoint(api, sandbox)
    sh(api, sandbox, "echo now > file")

    forks = fork(api, sandbox, checkpoint=then["id"], count=2)

    assert {each["checkpoint_id"] for each in forks} == {then["id"]}
    assert api.delete(f"/sandboxes/{sandbox['id']}/checkpoints/{then['id']}").status_code == 204
    assert [each["id"] for each in checkpoints(api, sandbox)] == [spare["id"]]
    assert api.delete(f"/sandboxes/{sandbox['id']}").status_code == 204
    for each in forks:
        act(api, each, "restart")
        assert sh(api, each, "cat file") == "then"
    images = {path.stem for path in (host.pool_dir(server) / "disks").iterdir()}
    assert not images & {then["id"], spare["id"]}


def test_only_a_sandboxs_own_checkpoints_can_be_used(api, sandbox):
    address = f"/sandboxes/{sandbox['id']}"
    for wrong in (checkpoint(api, create(api))["id"], "nope", ""):
        for route in ("restore", "fork"):
            refusal = api.post(f"{address}/{route}", json={"checkpoint": wrong})
            problem(refusal, 404, "checkpoint_not_found")
    problem(api.post(f"{address}/restore", json={}), 422, "invalid_request")

    assert history(api, sandbox) == ["created", "running"]


def test_thinning_keeps_more_of_the_recent_and_all_that_are_named():
    start = datetime(2030, 1, 1, tzinfo=UTC)
    named = Checkpoint(kind="named", created_at=start)
    undo = Checkpoint(kind="before_restore", created_at=start + timedelta(days=39, minutes=31))
    kept = [named]
    for step in range(40 * 24 * 4):
        now = start + step * timedelta(minutes=15)
        kept += [undo] * (undo.created_at <= now < undo.created_at + timedelta(minutes=15))
        kept.append(Checkpoint(kind="automatic", created_at=now))
        if step % 8 == 7:
            surplus = set(thinning.surplus(kept, now))
            kept = [each for each in kept if each not in surplus]

    assert {named, undo} <= set(kept)
    ages = [now - each.created_at for each in kept if each.kind == "automatic"]
    assert sum(age < timedelta(hours=3) for age in ages) == 12
    assert {age // timedelta(hours=1) for age in ages} >= set(range(24))
    assert {age.days for age in ages} == set(range(30))
    assert len(ages) < 70


def test_a_write_that_follows_a_restore_lands_on_the_restored_disk(api, sandbox):
    address, earlier = f"/sandboxes/{sandbox['id']}", checkpoint(api, sandbox)
    sh(api, sandbox, "touch undone; (trap '' HUP TERM; sleep 60) &>/dev/null &")

    api.post(f"{address}/restore?wait=false", json={"checkpoint": earlier["id"]})
    assert api.put(f"{address}/files?path=kept", content="x").status_code == 200

    act(api, sandbox, "start")
    assert sh(api, sandbox, "ls") == "kept"
