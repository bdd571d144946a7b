import hashlib
import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.datapath.support import MIB, Box, flat_memory, problem
from tests.support.server import eventually


def names(box, path="."):
    return [entry["name"] for entry in box.get(path, "/dir").json()["items"]]


@pytest.mark.parametrize("size", [0, 1, MIB, 3 * MIB + 1])
def test_bytes_come_back_as_they_went(box, size):
    content = os.urandom(size)
    saved = box.put("new/deep/dätä #1.html", content)
    assert (saved.status_code, saved.json()["size"]) == (200, size)
    assert saved.json()["path"] == "/home/user/new/deep/dätä #1.html"
    read = box.get("/home/user/new/deep/dätä #1.html")
    assert (read.content, read.headers["ETag"]) == (content, saved.headers["ETag"])
    assert read.headers["Content-Disposition"].startswith("attachment")
    assert read.headers["Content-Type"] == "application/octet-stream"
    assert box.sh("stat -c '%U %a' new new/deep/*") == "user 755\nuser 644\n"


def test_a_save_keeps_mode_owner_and_links(box):
    box.sh("echo old > real; chmod 751 real; ln -s real link; ln -s sub/later broken")
    assert box.put("link", b"new", user="root").json()["type"] == "symlink"
    box.put("broken", b"made")
    assert box.sh("stat -c '%U %a' real; readlink link; cat real sub/later") == (
        "user 751\nreal\nnewmade"
    )
    box.sh("echo x > shared; chmod 666 shared", user="root")
    assert box.put("shared", b"y").status_code == 200
    assert box.sh("stat -c '%U %a' shared") == "root 666\n"


def test_a_roundabout_path_is_checked_like_any_other(box):
    box.put("f", b"old")
    assert problem(box.put("missing/../f", b"", {"If-None-Match": "*"})) == (412, "file_exists")
    assert box.put("missing/../f", b"new").json()["path"] == "/home/user/f"


def test_a_file_of_the_template_can_be_saved(box):
    etag = box.get("/etc/issue").headers["ETag"]
    assert box.put("/etc/issue", b"mine", {"If-Match": etag}, user="root").status_code == 200
    assert box.get("/etc/issue").text == "mine"


def test_permissions_are_the_chosen_users(box):
    box.sh("echo x > read-only; chmod 444 read-only")
    refused = [
        box.get("/etc/shadow"),
        box.get("/root", "/dir"),
        box.put("/etc/new", b""),
        box.put("read-only", b""),
        box.delete("/etc/passwd"),
    ]
    assert {problem(response) for response in refused} == {(403, "permission_denied")}
    assert box.get("/etc/shadow", user="root").status_code == 200
    box.sh("groupadd -f -U user team; echo x > ours; chgrp team ours; chmod 60 ours", user="root")
    assert box.get("ours").text == "x\n"


def test_every_change_changes_the_etag(box):
    etags = []
    for number in range(30):
        etags.append(box.put("f", b"put").headers["ETag"])
        box.sh(f"printf {number:03} 1<> f")
        etags.append(box.get("f").headers["ETag"])
    box.sh("touch -r f then; printf xyz 1<> f; touch -r then f")
    etags.append(box.get("f", "/files/stat").json()["etag"])
    assert len(set(etags)) == len(etags)
    assert box.get("f", headers={"If-None-Match": etags[-1]}).status_code == 304
    assert box.get("f", headers={"If-None-Match": etags[-2]}).text == "xyz"


def test_conditional_saves(box):
    etag = box.put("f", b"one", {"If-None-Match": "*"}).headers["ETag"]
    assert problem(box.put("f", b"two", {"If-None-Match": "*"})) == (412, "file_exists")
    assert problem(box.put("f", b"two", {"If-Match": "junk"})) == (412, "stale_file")
    assert problem(box.put("missing", b"two", {"If-Match": etag})) == (412, "stale_file")
    with ThreadPoolExecutor(8) as pool:
        racers = pool.map(lambda n: box.put("f", b"%d" % n, {"If-Match": etag}), range(8))
        statuses = [response.status_code for response in racers]
    assert sorted(statuses) == [200] + [412] * 7
    assert box.get("f").text == str(statuses.index(200))


def test_a_change_during_an_upload_is_not_overwritten(box):
    etag = box.put("f", b"one").headers["ETag"]

    def upload():
        yield bytes(20 * MIB)
        box.sh("echo shell > f")
        yield b"end"

    assert problem(box.put("f", upload(), {"If-Match": etag})) == (412, "stale_file")
    assert box.get("f").text == "shell\n"


@pytest.mark.parametrize("path", ["f", "new/folder/f"])
def test_an_aborted_upload_leaves_nothing(box, path):
    box.put("f", b"old")

    def upload():
        yield bytes(2 * MIB)
        eventually(lambda: box.agent_has_open("/home/user/"))
        raise EOFError

    with pytest.raises(EOFError):
        box.put(path, upload())
    eventually(lambda: box.agent_has_open("/home/user/") is False)
    assert (names(box), box.get("f").text) == ([".bashrc", "f"], "old")


@pytest.mark.parametrize(
    ("wanted", "status", "content", "content_range"),
    [
        ("bytes=2-4", 206, "234", "bytes 2-4/10"),
        ("bytes=7-", 206, "789", "bytes 7-9/10"),
        ("bytes=-2", 206, "89", "bytes 8-9/10"),
        ("bytes=8-99", 206, "89", "bytes 8-9/10"),
        ("bytes=10-", 416, None, "bytes */10"),
        ("bytes=-0", 416, None, "bytes */10"),
        ("bytes=5-2", 200, "0123456789", None),
        ("bytes=0-1,4-5", 200, "0123456789", None),
    ],
)
def test_ranges(box, wanted, status, content, content_range):
    box.put("f", b"0123456789")
    response = box.get("f", headers={"Range": wanted})
    assert (response.status_code, response.headers.get("Content-Range")) == (status, content_range)
    assert content in (None, response.text)
    assert box.get("f", headers={"Range": wanted, "If-Range": '"0"'}).text == "0123456789"


def test_things_that_are_not_ordinary_files(box):
    box.sh("mkfifo pipe; ln -s loop loop; truncate -s 1G huge; touch -d 9999-01-01 plain")
    for path, expected in {
        "pipe": (422, "not_a_file"),
        "/dev/zero": (422, "not_a_file"),
        "/tmp": (422, "is_a_directory"),
        "loop": (422, "invalid_path"),
        "plain/below": (422, "not_a_directory"),
        "x" * 256: (422, "invalid_path"),
        "x/" * 2047 + "x": (422, "invalid_path"),
        "a\0b": (422, "invalid_request"),
        "": (422, "invalid_request"),
    }.items():
        assert problem(box.get(path)) == problem(box.put(path, b"x")) == expected, path
    assert problem(box.get("missing")) == (404, "file_not_found")
    assert problem(box.get("huge", max_bytes=MIB)) == (413, "file_too_large")
    assert problem(box.get("pipe", "/dir")) == (422, "not_a_directory")
    assert problem(box.get(".", "/dir", cursor="!")) == (422, "invalid_cursor")
    assert "MemTotal" in box.get("/proc/meminfo").text
    types = {e["name"]: (e["type"], e["target_type"]) for e in box.get(".", "/dir").json()["items"]}
    assert (types["pipe"], types["loop"]) == (("other", None), ("symlink", None))


def test_names_that_are_not_utf8_can_be_listed_and_used(box):
    box.sh(r"mkdir d; cd d; echo 1 > $'\xe9'; echo 2 > $'\U10fee9'; echo 3 > $'a\n\"b'")
    assert sorted(box.get(f"d/{name}").text for name in names(box, "d")) == ["1\n", "2\n", "3\n"]


def test_a_large_folder_is_paged(box):
    box.sh("mkdir d; cd d; seq -w 2500 | xargs touch")
    pages = [box.get("d", "/dir").json()]
    while cursor := pages[-1]["next_cursor"]:
        box.delete(f"d/{pages[-1]['items'][-1]['name']}")
        pages.append(box.get("d", "/dir", cursor=cursor).json())
    assert len(pages) == 3
    assert [e["name"] for p in pages for e in p["items"]] == [f"{n:04}" for n in range(1, 2501)]


def test_making_moving_and_deleting(box):
    assert box.post("/dir", path="a/b").status_code == 201
    assert problem(box.post("/dir", path="a/b")) == (409, "file_exists")
    box.put("a/one", b"1")
    box.put("two", b"2")

    def move(source, destination, **options):
        return box.post("/files/move", source=source, destination=destination, **options)

    assert problem(move("two", "a/one")) == (409, "file_exists")
    assert problem(move("a", "a/b/c/d")) == (422, "invalid_path")
    assert problem(move("missing", "x/y")) == (404, "file_not_found")
    assert move("two", "a/one", overwrite=True).status_code == 200
    assert move("a", "new/z").json()["type"] == "directory"
    assert (names(box), box.get("new/z/one").text) == ([".bashrc", "new"], "2")

    box.sh("ln -s new link")
    assert box.delete("link/", recursive=True).status_code == 204
    assert problem(box.delete("new")) == (409, "directory_not_empty")
    assert problem(box.delete("new/z/..", recursive=True)) == (422, "invalid_path")
    assert box.delete("new", recursive=True).status_code == 204
    assert names(box) == [".bashrc"]


def test_a_full_disk_keeps_the_old_file_and_the_sandbox_usable(server, owner):
    with Box.created(server, owner, disk_mb=64) as box:
        box.put("f", b"old")
        assert problem(box.put("f", bytes(100 * MIB))) == (507, "disk_full")
        assert box.get("f").text == "old"
        box.run("cat /dev/zero > filler; sync filler; cat /dev/zero >> filler", user="root")
        [fork] = box.post("/fork").json()["items"]
        copy = Box(server, owner, box.api, fork["id"])
        assert copy.delete("filler").status_code == 204
        assert "localhost" in copy.get("/etc/hosts").text
        box.api.delete(copy.url)


def test_a_gibibyte_each_way_with_flat_memory(server, owner):
    block, sent, received = os.urandom(MIB), hashlib.sha1(), hashlib.sha1()

    def upload():
        for number in range(1024):
            sent.update(piece := b"%08d" % number + block[8:])
            yield piece

    with Box.created(server, owner, disk_mb=2048, memory_mb=256) as box, flat_memory(server):
        assert box.put("big", upload()).json()["size"] == 1024 * MIB
        with box.api.stream("GET", f"{box.url}/files", params={"path": "big"}) as response:
            for piece in response.iter_raw():
                received.update(piece)
    assert received.digest() == sent.digest()
