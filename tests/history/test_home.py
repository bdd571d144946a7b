"""Exporting and importing the home folder."""

import gzip
import io
import lzma
import os
import subprocess
import tarfile
import zipfile

import httpx
import pytest

from tests.datapath.support import MIB, flat_memory
from tests.history.support import TimeBox, ok
from tests.support.rest import problem

FURNISH = r"""set -e
    long=$(printf 'long%.0s' {1..40}); mkdir -p empty locked/in $long; touch ./-dash $long/$long
    echo one > a; ln a hard; ln -s a soft; ln -s /nowhere broken; install -m 751 /bin/true run
    echo 1 > $'caf\xe9'; echo 2 > $'line\nbreak'; echo 3 > 日本語; echo 4 > locked/in/f
    truncate -s 9G $'sparse\xff'; echo middle | dd of=$'sparse\xff' bs=1M seek=70 conv=notrunc
    chmod 555 locked/in; touch -hd @1000000000.5 a soft empty locked locked/in"""
DESCRIBE = r"""
    find . -mindepth 1 -type d -printf '%p %m %Ts\n' | sort
    find . ! -type d -printf '%p %y %m %Ts %n %s %l\n' | sort
    find . -type f -size -1000k -exec md5sum {} + | sort
    dd if=$'sparse\xff' bs=1M skip=70 count=1 | md5sum"""


def tar_of(*members):
    """Each member is a name and its content, or a name and the fields of its header."""
    with io.BytesIO() as file:
        with tarfile.open(fileobj=file, mode="w") as archive:
            for name, what in members:
                member = tarfile.TarInfo(name)
                content = what if isinstance(what, bytes) else b""
                for field, value in ({"size": len(what)} if what is content else what).items():
                    setattr(member, field, value)
                archive.addfile(member, io.BytesIO(content))
        return file.getvalue()


def link(target, kind=tarfile.SYMTYPE):
    return {"type": kind, "linkname": target}


@pytest.mark.parametrize("compress", [False, True])
def test_a_home_survives_the_round_trip_without_tar(server, owner, box, compress):
    box.sh(FURNISH)
    archive = box.export(gzip=compress).content
    assert archive.startswith(b"\x1f\x8b") == compress
    with TimeBox.created(server, owner) as other:
        other.sh("rm /usr/bin/tar /usr/bin/gzip; find . -mindepth 1 -delete", user="root")
        # The second time, everything is in the way.
        for _ in range(2):
            result = ok(other.import_(archive))
            assert (result["files"], result["skipped"]) == (12, [])
            assert other.sh(DESCRIBE) == box.sh(DESCRIBE)
            archive = other.export(gzip=compress).content


def test_gnu_tar_reads_an_export_and_its_own_formats_are_read(box):
    box.sh(FURNISH)
    expected = box.sh(DESCRIBE)
    box.put("/tmp/export.tar", box.export().content)
    assert box.sh(f"cd $(mktemp -d) && tar -xpf /tmp/export.tar && {DESCRIBE}") == expected

    for options in ("--format=gnu", "--format=oldgnu -z", "--format=pax"):
        box.sh(f"tar -cSf /tmp/made {options} . && sudo find . -mindepth 1 -delete")
        assert ok(box.import_(box.get("/tmp/made").content))["skipped"] == []
        assert box.sh(DESCRIBE) == expected, options


def test_an_import_merges_and_can_be_undone(box):
    box.sh("echo mine | tee kept > replaced; chmod 750 .")
    archive = tar_of(("./", {"type": tarfile.DIRTYPE}), ("./replaced", b"new"), ("x/y/z", b"z"))
    two_parts = gzip.compress(archive[:700]) + gzip.compress(archive[700:])

    result = ok(box.import_(iter([two_parts[:1], two_parts[1:]])))

    assert (result["files"], result["bytes"]) == (2, 4)
    assert box.sh("stat -c %a .; cat kept replaced x/y/z") == "750\nmine\nnewz"
    ok(box.post("/restore", checkpoint=result["checkpoint_id"]))
    assert box.sh("ls; cat replaced") == "kept\nreplaced\nmine\n"


def test_nothing_is_written_outside_the_home(box):
    box.sh("echo safe > /tmp/victim; ln -s /tmp old; ln /tmp/victim shared; mkdir folder")
    refused = [
        ("/tmp/absolute", b"x"),
        ("../../tmp/dots", b"x"),
        ("old/victim", b"x"),
        ("new/victim", b"x"),
        ("hard1", link("/tmp/victim", tarfile.LNKTYPE)),
        ("hard2", link("../../tmp/victim", tarfile.LNKTYPE)),
        ("hard3", link("new/victim", tarfile.LNKTYPE)),
        ("device", {"type": tarfile.CHRTYPE}),
        ("folder", b"x"),
        ("n" * 300, b"x"),
    ]
    allowed = [("new", link("/tmp")), ("f", link("/tmp/victim")), ("f", b"x"), ("shared", b"x")]

    result = ok(box.import_(tar_of(*allowed, *refused)))

    assert [entry["path"] for entry in result["skipped"]] == [name for name, _ in refused]
    changed = box.changes(result["checkpoint_id"])
    assert changed == {"new": "added", "f": "added", "shared": "modified"}


def test_the_wrong_kind_of_file_is_named_and_takes_no_checkpoint(box):
    zipped = io.BytesIO()
    with zipfile.ZipFile(zipped, "w") as archive:
        archive.writestr("f", "x")
    checkpoints = ok(box.api.get(f"{box.url}/checkpoints"))
    for body, words in [
        (b"", "empty"),
        (zipped.getvalue(), "zip file"),
        (lzma.compress(tar_of()), "xz"),
        (b"some text\n" * 500, "not a tar"),
    ]:
        assert words in problem(box.import_(body), 422, "not_a_tar")
    assert ok(box.api.get(f"{box.url}/checkpoints")) == checkpoints
    for text in (b"short", b"some text\n" * 500):
        problem(box.import_(gzip.compress(text)), 422, "not_a_tar")


def test_a_damaged_archive_is_refused_and_leaves_no_half_file(box):
    whole = tar_of(("first", b"1"), ("second", b"2" * 5000))
    compressed = gzip.compress(whole)
    huge_header = tarfile.TarInfo("x")
    huge_header.type, huge_header.size = tarfile.XHDTYPE, 2**32
    for cut in (whole[:1024], whole[:1100], whole[:3000], whole[:1024] + b"?" * 9000):
        assert "restore checkpoint" in problem(box.import_(cut), 422, "damaged_tar")
        assert box.sh("ls -A") == "first\n"
    for body in (compressed[:-5], compressed[:-8] + bytes(8)):
        problem(box.import_(body), 422, "damaged_tar")
    assert "too large" in problem(
        box.import_(whole[:1024] + huge_header.tobuf()), 422, "damaged_tar"
    )
    assert "More data" in ok(box.import_(whole + whole))["skipped"][0]["reason"]


def test_an_import_that_does_not_fit_says_so(server, owner):
    with TimeBox.created(server, owner, disk_mb=64) as box:
        problem(box.import_(gzip.compress(tar_of(("f", b"x" * 70 * MIB)), 1)), 507, "disk_full")
        assert box.sh("find . -size +1M") == ""


def test_an_export_never_leaves_out_what_it_cannot_read(box):
    box.sh("install -m 600 /etc/hosts secret; mkfifo pipe", user="root")
    assert "/home/user/secret" in problem(box.export(), 403, "permission_denied")
    with tarfile.open(fileobj=io.BytesIO(box.export(user="root").content)) as archive:
        assert archive.getnames() == ["secret"]


def test_files_that_change_under_an_export_do_not_break_it(server, box):
    box.sh("yes | head -c 50M > a; cp a b")
    agent_before = box.agent().memory_info().rss
    with flat_memory(server), box.api.stream("GET", f"{box.url}/home") as response:
        pieces = response.iter_raw()
        start = next(pieces)
        box.sh("truncate -s 10 a b")
        data = start + b"".join(pieces)
        with tarfile.open(fileobj=io.BytesIO(data)) as archive:
            assert sorted(member.size for member in archive) == [10, 50 * MIB]
        assert ok(box.import_(tar_of(("c", os.urandom(50 * MIB)))))["bytes"] == 50 * MIB
    assert box.agent().memory_info().rss - agent_before < 20 * MIB


def test_a_failed_export_does_not_look_complete(box):
    box.sh("yes | head -c 40M > a; cp a b")
    with box.api.stream("GET", f"{box.url}/home") as response:
        pieces = response.iter_raw()
        received = [next(pieces)]
        box.sh("chmod 0 a b")
        with pytest.raises(httpx.TransportError):
            received.extend(pieces)
    listed = subprocess.run(["tar", "-t"], input=b"".join(received), capture_output=True)
    assert listed.returncode != 0
