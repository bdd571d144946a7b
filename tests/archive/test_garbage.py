"""Garbage collection deletes what nothing needs, and only that."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from sandboxes.errors import Problem
from sandboxes.models import Operation
from tests.archive.images import fetch, keep, key_of, keys, random_chunks, save
from workers.archive import collect_garbage
from workers.archive.shelf import Shelf


def let_it_age():
    """What was used in the last millisecond is spared."""
    time.sleep(0.01)


def test_only_what_nothing_needs_is_deleted(store, tmp_path):
    shared, own, unneeded = random_chunks(3)
    kept = keep(save(tmp_path, [shared, own]))
    needed = keys(store)
    save(tmp_path, [unneeded, shared])
    store.put("another-server/object", b"theirs")
    let_it_age()

    collected = collect_garbage()

    assert (collected.objects, collected.orphans) == (2, 0)
    assert keys(store) == needed
    assert store.get("another-server/object") == b"theirs"
    assert fetch(tmp_path, kept) == shared + own


def test_leftovers_are_found_on_every_page_of_a_listing(store, tmp_path):
    keep(save(tmp_path, [b"needed"]))
    needed, folder = keys(store), Shelf().folder
    leftovers = [f"{folder}/00/{number:064}-0" for number in range(1010)]
    with ThreadPoolExecutor(8) as threads:
        list(threads.map(lambda key: store.put(key, b"left"), leftovers))
    assert max(map(len, store.pages(folder))) <= 1000

    assert collect_garbage().orphans == len(leftovers)
    assert keys(store) == needed


@pytest.mark.parametrize("first_report", [0, 3, 12])
def test_a_running_archive_loses_nothing(store, tmp_path, first_report):
    """Half of its chunks are garbage when it starts, and may go before or after it claims them."""
    chunks, reports = random_chunks(6), []
    save(tmp_path, chunks[::2])
    let_it_age()
    Operation.objects.create(sandbox_id="archiving", kind=Operation.Kind.ARCHIVE)

    def collect(done):
        reports.append(done)
        if len(reports) > first_report:
            let_it_age()
            collect_garbage()

    manifest_id = save(tmp_path, chunks, collect)
    collect(1)

    assert len(reports) > first_report + 1
    assert fetch(tmp_path, manifest_id) == b"".join(chunks)


def test_a_slow_deletion_cannot_hit_a_chunk_that_was_saved_again(store, tmp_path, monkeypatch):
    chunks, delayed = random_chunks(1), []
    save(tmp_path, chunks)
    let_it_age()
    with monkeypatch.context() as slow:
        slow.setattr(store, "delete", delayed.append)
        assert collect_garbage().objects == 2

    manifest_id = save(tmp_path, chunks)
    for key in delayed:
        store.delete(key)

    assert fetch(tmp_path, manifest_id) == chunks[0]


def test_no_chunk_is_deleted_while_a_needed_manifest_is_unreadable(store, tmp_path):
    store.delete(key_of(keep(save(tmp_path, random_chunks(1)))))
    before = keys(store)
    let_it_age()

    with pytest.raises(Problem, match="No chunk was deleted, because template version"):
        collect_garbage()

    assert keys(store) == before
