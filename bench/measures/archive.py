"""The time, memory and room that archives take."""

import os
import re
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

from bench import host
from bench.harness import Row, Target, expect, interleave, say
from bench.measures.commands import checked_echo
from bench.rig import Rig
from bench.systems import forkyard, tarball
from bench.systems.forkyard import Forkyard, Sandbox
from bench.systems.s3 import S3
from workers.linux import files

_SIZE = 2**30
_FILL = "head -c {} /dev/urandom | tee data | cksum"
_CHECKSUM = "cksum <data"
_FORKS = 30
_FORK_MB = 500


class _Trip(NamedTuple):
    archive_s: float
    restore_s: float


@contextmanager
def _store(rig: Rig) -> Iterator[tuple[Path, S3]]:
    folder = rig.new_folder()
    with rig.new_s3(folder / "s3") as s3:
        yield folder, s3
    shutil.rmtree(folder)


def _upload_template(server: Forkyard) -> None:
    """A server's first archive does this, once for all its sandboxes."""
    with server.box() as sandbox:
        sandbox.archive()
    server.collect_garbage()


def _stored(s3: S3) -> int:
    return sum(s3.sizes().values())


def transfer(rig: Rig) -> list[Row]:
    with _store(rig) as (folder, s3), forkyard.running(folder, s3.env) as server:
        _upload_template(server)
        trips = partial(_our_trip, server, s3), partial(_tar_trip, folder / "files", s3)
        ours, peer = interleave(lambda trip: trip(), *trips, rig.rounds(2), warm_up=0)
        peak_mb = max(map(_peak_memory, server.bulk_slots())) / 1e6
    archives = [trip.archive_s for trip in ours], [trip.archive_s for trip in peer]
    restores = [trip.restore_s for trip in ours], [trip.restore_s for trip in peer]
    peer_name, target = "`tar` with `zstd`", Target("at most", 1.5)
    little = Target("under", 300, of="median")
    return [
        Row("Archive of 1 GiB", "s", peer_name, *archives, target),
        Row("Restore of 1 GiB, to first output", "s", peer_name, *restores, target),
        Row("Peak memory of an archive or restore (RSS)", "MB", "", [peak_mb], [], little),
    ]


def _our_trip(server: Forkyard, s3: S3) -> _Trip:
    with server.box() as sandbox:
        checksum, before = sandbox.run(_FILL.format(_SIZE)).text, _stored(s3)
        sandbox.stop()
        os.sync()
        started = time.perf_counter()
        sandbox.archive()
        archive_s = time.perf_counter() - started
        expect("Whether the store grew by 1 GiB", _stored(s3) - before >= _SIZE, True)
        os.sync()
        started = time.perf_counter()
        restore_s = checked_echo(sandbox.run).first_at - started
        expect("The restored checksum", sandbox.run(_CHECKSUM).text, checksum)
    return _Trip(archive_s, restore_s)


def _tar_trip(folder: Path, s3: S3) -> _Trip:
    def in_folder(command: str) -> str:
        return host.run(["env", f"--chdir={folder}", "bash", "-c", command])

    folder.mkdir()
    checksum = in_folder(_FILL.format(_SIZE))
    os.sync()
    # A stopped sandbox's disk is not in the page cache either.
    with files.closing(os.open(folder / "data", os.O_RDONLY)) as fd:
        os.posix_fadvise(fd, 0, 0, os.POSIX_FADV_DONTNEED)
    started = time.perf_counter()
    tarball.upload(s3, folder)
    archive_s = time.perf_counter() - started
    (folder / "data").unlink()
    os.sync()
    started = time.perf_counter()
    tarball.download(s3, folder)
    restore_s = time.perf_counter() - started
    expect("The extracted checksum", in_folder(_CHECKSUM), checksum)
    shutil.rmtree(folder)
    tarball.delete(s3)
    return _Trip(archive_s, restore_s)


def _peak_memory(pid: int) -> int:
    found = re.search(r"VmHWM:\s+(\d+) kB", Path(f"/proc/{pid}/status").read_text())
    assert found
    return int(found[1]) * 1024


def dedup(rig: Rig) -> list[Row]:
    with _store(rig) as (folder, s3):
        with forkyard.running(folder, s3.env) as server:
            _upload_template(server)
            checks = _changed_forks(server)
            say(f"Archiving {_FORKS} forks")
            before, in_store = _stored(s3), []
            for sandbox_id in checks:
                Sandbox(server, sandbox_id).archive()
                in_store.append(_stored(s3) - before)

        say("Restoring them to an empty host")
        forkyard.empty_host(server.settings)
        with forkyard.running(folder, s3.env) as server:
            before, on_host = _pool_used(server), []
            for sandbox_id, (command, checksum) in checks.items():
                fork = Sandbox(server, sandbox_id)
                expect("A restored fork's checksum", fork.run(command).text, checksum)
                fork.stop()
                on_host.append(_pool_used(server) - before)

    def row(where: str, sizes: list[int]) -> Row:
        title = f"{_FORKS} archived forks of {_FORK_MB} MB, {where}"
        figures = [sizes[-1] / 1e6], [sizes[0] / 1e6]
        return Row(title, "MB", "One of them", *figures, Target("at most", 1.3))

    return [row("in the store", in_store), row("restored to an empty host", on_host)]


def _changed_forks(server: Forkyard) -> dict[str, tuple[str, str]]:
    """By id, a command that checks the fork and its output. Their parent is gone."""
    checks = {}
    with server.box() as parent:
        parent.run(_FILL.format(_FORK_MB * 10**6))
        for number, fork in enumerate(parent.forks(count=_FORKS)):
            place = number * _FORK_MB // _FORKS
            fork.run(f"dd if=/dev/urandom of=data bs=1MB count=1 seek={place} conv=notrunc")
            # Reading all of every fork would take minutes.
            own_part = f"dd if=data bs=1MB count=1 skip={place} | cksum"
            command = _CHECKSUM if number in (0, _FORKS - 1) else own_part
            checks[fork.id] = command, fork.run(command).text
            fork.stop()
    return checks


def _pool_used(server: Forkyard) -> int:
    server.flush()
    return server.disk_used()[0]
