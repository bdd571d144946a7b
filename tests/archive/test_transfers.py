"""Images to and from both kinds of store, and what a bad store does to them."""

import os
from pathlib import Path

import pytest
import zstandard

from sandboxes.errors import Problem
from tests.archive.images import fetch, ignore, key_of, keys, random_chunks, save
from workers import archive, stores
from workers.archive.manifests import CHUNK_SIZE, digest_of
from workers.archive.shelf import Shelf, claim
from workers.blobs.models import Blob, Installation

# Written by the first release. Never change these files: every later release must open them.
only_s3 = pytest.mark.parametrize("store", ["s3"], indirect=True)
only_folder = pytest.mark.parametrize("store", ["folder"], indirect=True)


def test_an_image_comes_back_with_its_holes_and_each_chunk_is_stored_once(store, tmp_path):
    (repeated,), text = random_chunks(1), b"text" * (CHUNK_SIZE // 4)
    image, copy = tmp_path / "image", tmp_path / "copy"
    with image.open("wb") as file:
        file.write(repeated + bytes(CHUNK_SIZE) + text + repeated)
        file.seek(20 * CHUNK_SIZE - 3)
        file.write(b"across a border, to an odd end")

    (manifest_id,) = archive.save([image], ignore)
    archive.fetch(manifest_id, copy, [], ignore)

    assert digest_of(copy.read_bytes()) == digest_of(image.read_bytes())
    assert copy.stat().st_blocks * 512 < 3.1 * CHUNK_SIZE
    assert len(keys(store)) == len(["repeated", "text", "border", "end", "manifest"])
    assert sum(len(store.get(key)) for key in keys(store)) < 1.01 * CHUNK_SIZE


@only_s3
def test_a_second_save_sends_only_what_changed(store, link, tmp_path):
    chunks = random_chunks(6)
    save(tmp_path, chunks)
    before = link.relayed_bytes

    save(tmp_path, chunks[:5] + random_chunks(1))

    assert CHUNK_SIZE < link.relayed_bytes - before < 1.1 * CHUNK_SIZE


@pytest.mark.parametrize("victim", ["chunk", "manifest"])
def test_a_missing_or_damaged_object_is_named_and_the_next_save_heals_it(store, tmp_path, victim):
    chunks = random_chunks(3)
    manifest_id = save(tmp_path, chunks)
    key = key_of(chunks[1] if victim == "chunk" else manifest_id)
    what = f"the chunk at offset {CHUNK_SIZE}" if victim == "chunk" else "its manifest"
    sound = store.get(key)
    flipped = sound[:-9] + bytes([sound[-9] ^ 1]) + sound[-8:]

    for damaged in (flipped, sound[:-9], b"", zstandard.compress(chunks[0]), None):
        store.delete(key) if damaged is None else store.put(key, damaged)
        with pytest.raises(Problem) as refusal:
            fetch(tmp_path, manifest_id)
        fault = "is missing" if damaged is None else "does not match its hash"
        assert refusal.value.code == "archive_damaged"
        assert f"{what}, {store.url}/{key}, {fault}" in refusal.value.detail

    store.put(key, flipped)
    Blob.objects.update(checked_at=None)
    assert not archive.is_intact(manifest_id, ignore)
    assert save(tmp_path, chunks) == manifest_id
    assert fetch(tmp_path, manifest_id) == b"".join(chunks)


@only_s3
def test_transfers_are_retried_when_their_connections_drop(store, link, tmp_path):
    chunks, drops = random_chunks(4), []

    def drop_once_stalled(done):
        if link.is_stalled:
            drops.append(done)
            link.cut()
            link.restore()

    link.stall(after_bytes=CHUNK_SIZE)
    manifest_id = save(tmp_path, chunks, drop_once_stalled)
    link.stall(after_bytes=CHUNK_SIZE)
    assert fetch(tmp_path, manifest_id, drop_once_stalled) == b"".join(chunks)
    assert len(drops) == 2


@only_folder
@pytest.mark.parametrize("version", [1, 2])
def test_an_archive_of_each_version_opens(store, tmp_path, version):
    Installation.objects.create(pk=1, name="installation")
    for path in Path(__file__).with_name(f"version-{version}").iterdir():
        kind, digest = path.stem.split("-")
        Blob.objects.create(digest=digest, generation="0123456789ab")
        store.put(f"installation/{digest[:2]}/{digest}-0123456789ab", path.read_bytes())
        if kind == "manifest":
            manifest_id = digest

    assert fetch(tmp_path, manifest_id) == bytes(2**21) + b"Forkyard, format %d\n" % version * 500


@only_folder
@pytest.mark.parametrize(
    ("old", "new", "finding"),
    [(b'"version":1', b'"version":2', "has version 2"), (b"zstd", b"lz9", "has codec lz9")],
)
def test_a_manifest_from_a_later_release_is_refused(store, tmp_path, old, new, finding):
    manifest = zstandard.decompress(store.get(key_of(save(tmp_path, [os.urandom(100)]))))
    later = manifest.replace(old, new)
    (blob,) = claim([digest_of(later)]).values()
    Shelf().upload(blob, later)

    with pytest.raises(Problem, match=f"{finding}.*Run the release that wrote it") as refusal:
        archive.fetch(blob.digest, tmp_path / "disk", [], ignore)

    assert refusal.value.code == "archive_format_unknown"
    assert not (tmp_path / "disk").exists()


def test_a_password_in_the_address_is_refused_and_not_repeated():
    with pytest.raises(Problem, match="must be s3://BUCKET/PREFIX") as refusal:
        stores.at("s3://name:hunter2@bucket/prefix")
    assert "hunter2" not in refusal.value.detail
