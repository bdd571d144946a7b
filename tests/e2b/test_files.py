"""Files, watches and signed URLs."""

import gzip
import hashlib
from urllib.parse import urlsplit

import pytest
from e2b import (
    FileNotFoundException,
    FilesystemEventType,
    FileType,
    InvalidArgumentException,
)

from tests.datapath.support import MIB, flat_memory
from tests.e2b.support import call
from tests.support.server import eventually


def target(url):
    return f"{urlsplit(url).path}?{urlsplit(url).query}"


def test_write_list_move_and_remove(box):
    names = ["tree/a b.txt", 'tree/deep/"ü";\\x', "tree/empty"]
    written = box.files.write_files([{"path": name, "data": name[10:]} for name in names])
    assert [each.path for each in written] == [f"/home/user/{name}" for name in names]
    assert [box.files.read(name) for name in names] == [name[10:] for name in names]
    box.files.write("tree/noted", b"\0\xff", metadata={"made_by": "a test"}, gzip=True)
    box.commands.run("ln -s deep tree/link")

    found = {each.name: each for each in box.files.list("~/tree", depth=2)}
    assert list(found) == ["a b.txt", "deep", '"ü";\\x', "empty", "link", "noted"]
    assert (found["link"].type, found["link"].symlink_target) == (
        FileType.SYMLINK,
        found["deep"].path,
    )
    noted = box.files.rename("tree/noted", "tree/new/name")
    assert (noted.size, noted.permissions, noted.owner) == (2, "-rw-r--r--", "user")
    assert noted.metadata == {"made_by": "a test"}
    assert box.files.write("tree/new/name", "").metadata is None
    assert box.files.get_info("tree/new/name").metadata is None

    assert [box.files.make_dir("tree/made") for _ in range(2)] == [True, False]
    with pytest.raises(InvalidArgumentException, match="not a folder"):
        box.files.make_dir("tree/empty")
    for _ in range(2):
        box.files.remove("tree")
    with pytest.raises(FileNotFoundException):
        box.files.read("tree/empty")


def test_files_go_anywhere_and_belong_to_the_user(box, api):
    box.files.write("/code/app/main.py", "mine")
    assert box.commands.run("stat -c %U /code /code/app/main.py").stdout == "user\nuser\n"
    assert box.files.write("note", "root's", user="root").path == "/root/note"
    assert box.files.read("/root/note") == "root's"
    # The agent's threads are shared, and must not stay so powerful.
    for _ in range(8):
        native = api.get(f"/sandboxes/{box.sandbox_id}/files", params={"path": "/root/note"})
        assert native.status_code == 403


def test_a_poll_hears_what_came_before_it(box):
    box.files.make_dir("polled")
    watch = box.files.watch_dir("polled", include_entry=True)
    box.files.write("polled/file", "12345")
    created, owned, written = watch.get_new_events()
    assert (created.type, created.name) == (FilesystemEventType.CREATE, "file")
    assert (owned.type, owned.name) == (FilesystemEventType.CHMOD, "file")
    assert (written.type, written.entry.size) == (FilesystemEventType.WRITE, 5)
    box.files.remove("polled/file")
    assert [event.type for event in watch.get_new_events()] == [FilesystemEventType.REMOVE]
    watch.stop()


def test_large_files_stream_both_ways(server, box):
    size = 96 * MIB
    with flat_memory(server):
        box.files.write("large", (bytes(MIB) for _ in range(size // MIB)), gzip=True)
        form = {"file": ("large", bytes(size))}
        assert call(server, "POST", target(box.upload_url("large")), files=form).is_success
        digest = hashlib.sha256()
        for piece in box.files.read("large", format="stream"):
            digest.update(piece)
    assert digest.digest() == hashlib.sha256(bytes(size)).digest()
    box.files.remove("large")


def test_a_damaged_upload_leaves_the_old_file(server, box):
    box.files.write("kept", "old")
    head = b'--b\r\nContent-Disposition: form-data; name="file"; filename="kept"\r\n\r\nnew'
    for content, headers in (
        (gzip.compress(b"new")[:-4], {"Content-Encoding": "gzip"}),
        (b"new", {"Content-Encoding": "gzip"}),
        (head, {"Content-Type": "multipart/form-data; boundary=b"}),
        (head, {"Content-Type": "multipart/form-data"}),
    ):
        answer = call(server, "POST", target(box.upload_url("kept")), headers, content=content)
        assert (answer.status_code, answer.json()["code"]) == (400, 400)
        assert "damaged" in answer.json()["message"]
    assert box.files.read("kept") == "old"
    eventually(lambda: box.commands.run("ls -A | grep draft || true").stdout == "")


def test_a_signed_url_does_only_what_was_signed(server, box):
    box.files.write("page.html", "<script>1</script>")
    url = target(box.download_url("page.html", use_signature_expiration=60))
    page = call(server, "GET", url)
    assert page.text == "<script>1</script>"
    assert page.headers["Content-Disposition"].startswith("attachment")
    assert call(server, "GET", url, {"Range": "bytes=1-6"}).text == "script"
    assert call(server, "GET", url, auth=("root", "")).text == page.text

    for method, forged in (
        ("POST", url),
        ("GET", url.replace("page.html", "other")),
        ("GET", f"{url}&username=root"),
        ("GET", f"{url}0"),
        ("GET", target(box.download_url("page.html", use_signature_expiration=-1))),
    ):
        assert call(server, method, forged).status_code == 401
