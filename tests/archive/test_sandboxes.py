"""Real sandboxes, archived by a real server to S3."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from bench.systems.s3 import BUCKET
from forkyard.config import MIB
from tests.support import host, slim
from tests.support.rest import act, checkpoint, create, fork, history, problem, read, restore, sh
from tests.support.server import Server, eventually
from workers.linux.extents import extents

CHECKSUM = "cksum data"


@pytest.fixture(scope="module")
def server(servers, s3_server):
    started = servers(warm_sandboxes=0, checkpoint_every_s="never", cache_dir=slim.cache_dir())
    started.env |= s3_server.env
    with started.start().client(started.new_user()) as api:
        # The first archive also uploads the template.
        first = act(api, create(api), "archive")
        api.delete(f"/sandboxes/{first['id']}")
    yield started
    assert started.stop() == 0


def fill(api, sandbox, megabytes):
    return sh(api, sandbox, f"head -c {megabytes}M /dev/urandom >data; {CHECKSUM}")


def images(server):
    return list((host.pool_dir(server) / "disks").iterdir())


def stored(link):
    return link.direct.sizes()


def collect_garbage(server, link):
    """By a way of its own to the store, which stays open when the server's is not."""
    command_line = Server(server.data_dir)
    command_line.env |= link.direct.env
    return command_line.forkyard("gc")


def test_lines_survive_five_archives_and_twenty_calls_cause_one_wake(server, api, sandbox):
    for number in range(5):
        sh(api, sandbox, f"echo {number} >> lines")
        assert act(api, sandbox, "archive")["state"] == "archived"
        assert images(server) == []
    starts = history(api, sandbox).count("starting")

    with ThreadPoolExecutor(20) as threads:
        answers = set(threads.map(lambda _: sh(api, sandbox, "cat lines"), range(20)))

    assert answers == {"0\n1\n2\n3\n4"}
    assert history(api, sandbox).count("starting") == starts + 1


def test_an_idle_sandbox_is_archived(api):
    sandbox = create(api, idle={"archive_after_s": 1})
    sh(api, sandbox, "echo kept > file")

    eventually(lambda: read(api, sandbox)["state"] == "archived")

    assert sh(api, sandbox, "cat file") == "kept"


def test_when_s3_stops_during_an_archive_the_local_disk_stays_whole(api, sandbox, link):
    checksum = fill(api, sandbox, 30)
    link.stall(after_bytes=10 * MIB)
    with ThreadPoolExecutor(1) as thread:
        archiving = thread.submit(api.post, f"/sandboxes/{sandbox['id']}/archive")
        eventually(lambda: link.is_stalled)
        link.cut()
        assert "is unreachable" in problem(archiving.result(), 503, "store_unavailable")

    failed = read(api, sandbox)
    assert (failed["state"], failed["problem"]["code"]) == ("stopped", "archive_failed")
    assert sh(api, sandbox, CHECKSUM) == checksum
    link.restore()
    act(api, sandbox, "archive")
    assert sh(api, sandbox, CHECKSUM) == checksum


def test_a_use_calls_off_an_archive_that_hangs(api, sandbox, link):
    checksum = fill(api, sandbox, 30)
    link.stall(after_bytes=10 * MIB)
    with ThreadPoolExecutor(1) as thread:
        archiving = thread.submit(api.post, f"/sandboxes/{sandbox['id']}/archive")
        eventually(lambda: link.is_stalled)
        assert read(api, sandbox)["progress"]["doing"] == "archiving"

        assert sh(api, sandbox, CHECKSUM) == checksum

        problem(archiving.result(), 409, "archive_interrupted")


def test_gc_beside_an_archive_takes_only_garbage(server, api, sandbox, link):
    before, deleted = stored(link), create(api)
    fill(api, deleted, 10)
    act(api, deleted, "archive")
    garbage = {key for key, size in stored(link).items() if key not in before and size > MIB}
    api.delete(f"/sandboxes/{deleted['id']}")
    checksum = fill(api, sandbox, 60)
    link.stall(after_bytes=40 * MIB)
    with ThreadPoolExecutor(1) as thread:
        archiving = thread.submit(act, api, sandbox, "archive")
        eventually(lambda: link.is_stalled)

        assert "Unused objects deleted" in collect_garbage(server, link)

        link.restore()
        assert archiving.result()["state"] == "archived"
    assert garbage
    assert not garbage & stored(link).keys()
    assert sh(api, sandbox, CHECKSUM) == checksum


def test_gc_without_the_servers_settings_deletes_nothing(server):
    rows = host.query(server, "SELECT digest FROM blobs_blob")

    result = Server(server.data_dir).run("gc")

    assert result.returncode == 1
    assert "the same FORKYARD_ARCHIVE_URL" in result.stderr
    assert host.query(server, "SELECT digest FROM blobs_blob") == rows


def test_a_damaged_archive_gives_no_disk_until_it_is_put_right(server, api, sandbox, link):
    before, checksum = stored(link), fill(api, sandbox, 10)
    act(api, sandbox, "archive")
    key = max(stored(link).items() - before.items(), key=lambda item: item[1])[0]
    client, place = link.direct.client, {"Bucket": BUCKET, "Key": key}
    sound = client.get_object(**place)["Body"].read()
    client.put_object(**place, Body=sound[:1000] + bytes(100) + sound[1100:])

    detail = problem(api.post(f"/sandboxes/{sandbox['id']}/start"), 500, "archive_damaged")

    assert f"{key}, does not match its hash" in detail
    assert read(api, sandbox)["state"] == "archived"
    assert images(server) == []
    client.put_object(**place, Body=sound)
    assert sh(api, sandbox, CHECKSUM) == checksum


def test_forks_share_chunks_and_blocks_and_outlive_their_parent(server, api, sandbox, link):
    size, before = 100 * MIB, sum(stored(link).values())
    fill(api, sandbox, size // MIB)
    forks = fork(api, sandbox, count=3)
    change = "dd if=/dev/urandom of=data bs=4k count=1 conv=notrunc seek={}; " + CHECKSUM
    checksums = [sh(api, each, change.format(5000 * n)) for n, each in enumerate(forks)]
    for each in (sandbox, *forks):
        act(api, each, "archive")
    assert size < sum(stored(link).values()) - before < 1.2 * size

    assert api.delete(f"/sandboxes/{sandbox['id']}").status_code == 204
    collect_garbage(server, link)
    with ThreadPoolExecutor(3) as threads:
        assert list(threads.map(lambda each: sh(api, each, CHECKSUM), forks)) == checksums

    places = {
        block
        for image in images(server)
        for _, length, place in extents(image)
        if place
        for block in range(place, place + length, 4096)
    }
    assert size < len(places) * 4096 < 1.3 * size


def test_an_empty_host_restores_disks_checkpoints_and_template(server, account, api, link):
    sandbox = create(api)
    sh(api, sandbox, "echo then > file")
    then = checkpoint(api, sandbox)
    sh(api, sandbox, "echo now > file")
    act(api, sandbox, "archive")
    collect_garbage(server, link)
    assert server.stop() == 0
    (server.data_dir / "pool.img").unlink(missing_ok=True)
    shutil.rmtree(server.data_dir / "pool", ignore_errors=True)
    shutil.rmtree(server.data_dir / "templates")
    # A new host's own build would be another version. Here the cache would bring this one back.
    with host.transaction(server) as execute:
        execute("UPDATE sandboxes_templateversion SET id = 'earlier'")
        execute("UPDATE sandboxes_template SET current_id = 'earlier'")
        execute("UPDATE sandboxes_sandbox SET template_version_id = 'earlier'")

    with server.start().client(account) as api:
        assert not (server.data_dir / "templates/earlier.img").exists()
        (old,) = fork(api, sandbox, checkpoint=then["id"])
        assert sh(api, old, "git --version >&2 && cat file") == "then"
        assert sh(api, sandbox, "cat file") == "now"
        restore(api, sandbox, then)
        assert sh(api, sandbox, "cat file") == "then"
    assert (server.data_dir / "templates/earlier.img").exists()
