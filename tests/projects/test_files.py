"""Glob, names, copy, zip and the trash."""

import io
import zipfile

from tests.datapath.support import MIB, Box
from tests.support.rest import problem
from tests.support.server import eventually

ODD = "caf\U0010fee9"
"""How the API spells the bytes `caf\\xe9`."""

IGNORE = r"""
*.log
!keep.log
/top
build/
docs/*
!docs/kept
**/deep/**
a**b
[Tt]mp?
\#hash
trailing\ 
"""  # noqa: W291
TREE = """
    a.log keep.log src/b.log top src/top build/x src/build/x lib/build docs/a docs/kept/a x/deep/y/z
    aXb a/b Tmp1 tmp22 #hash trailing src/own.py src/main.py src/sub/own.py other/own.py
"""


def glob(box, path=None, **params):
    answer = box.api.get(f"{box.url}/glob", params=params | ({"path": path} if path else {}))
    assert answer.status_code == 200, answer.text
    return answer.json()["items"]


def unzipped(response):
    assert response.status_code == 200, response.text
    archive = zipfile.ZipFile(io.BytesIO(response.content))
    return {name: archive.read(name) for name in archive.namelist()}


def test_glob_ignores_what_git_does(box):
    box.put("app/.gitignore", IGNORE)
    box.put("app/src/.gitignore", "/own.py\n!b.log\n")
    box.sh(
        "cd app; git init -q; touch 'trailing '; xargs -n1 install -D /dev/null; ln -s src link",
        stdin=TREE,
    )
    by_git = set(box.sh("git -C app ls-files -zo --exclude-standard").split("\0")) - {"", "link"}

    assert sorted(glob(box, "app")) == sorted(by_git)
    assert glob(box, "app/src") == [".gitignore", "b.log", "main.py", "top", "sub/own.py"]
    assert "build/x" in glob(box, "app", ignored=True)
    assert glob(box, include="*.{py,log}", exclude=["sub", "app/other"]) == [
        *("app/keep.log", "app/src/b.log", "app/src/main.py")
    ]
    assert box.get("app", "/glob", limit=2).json()["truncated"]
    problem(box.get("app", "/glob", include="[z-a]"), 422, "invalid_pattern")
    problem(box.get("absent", "/glob"), 404, "file_not_found")


def test_names_tell_folders_and_links_apart(box):
    box.sh(r"mkdir -p d/sub; cd d; touch $'caf\xe9'; ln -s sub to-sub; ln -s loop loop")

    names = box.get("d", "/dir/names").json()

    assert (sorted(names["folders"]), sorted(names["files"])) == (["sub", "to-sub"], [ODD, "loop"])
    assert sorted(names["links"]) == ["loop", "to-sub"]
    some = box.get("d", "/dir/names", name=[ODD, "gone", "to-sub"]).json()
    assert (some["folders"], some["files"]) == (["to-sub"], [ODD])


def test_a_copy_keeps_modes_and_links_and_overwrites_nothing(box):
    box.sh("mkdir -p a/b; echo hi >a/b/run; chmod 750 a/b/run; ln -s b/run a/link; mkfifo a/pipe")

    assert box.post("/files/copy", source="a", destination="c").status_code == 201

    assert box.sh("cat c/link; stat -c %a c/b/run; readlink c/link") == "hi\n750\nb/run\n"
    problem(box.post("/files/copy", source="a", destination="c"), 409, "file_exists")
    problem(box.post("/files/copy", source="a", destination="a/b/a"), 422, "invalid_path")
    box.sh("chmod 0 a/b/run")
    problem(box.post("/files/copy", source="a", destination="d"), 403, "permission_denied")
    assert box.sh("ls -A").split() == [".bashrc", "a", "c"]


def test_a_zip_holds_a_folder_or_a_selection(box):
    box.sh(r"mkdir -p p/empty; cd p; echo é >ü; touch -d 1970-01-02 $'caf\xe9'; ln -s /etc etc")

    whole = box.get("p", "/files/zip")

    assert unzipped(whole) == {ODD: b"", "empty/": b"", "etc": b"/etc", "ü": "é\n".encode()}
    assert 'filename="p.zip"' in whole.headers["Content-Disposition"]
    assert list(unzipped(box.get(".", "/files/zip", name=["p/ü", "p/empty"]))) == [
        "p/ü",
        "p/empty/",
    ]
    problem(box.get("p", "/files/zip", name="gone"), 404, "file_not_found")
    problem(box.get("p", "/files/zip", name="../p"), 422, "invalid_request")
    box.sh("chmod 0 p/ü")
    assert "p/ü" in problem(box.get("p", "/files/zip"), 403, "permission_denied")


def test_a_zip_waits_for_its_reader_and_ends_when_that_leaves(box):
    box.sh("mkdir p; head -c 64M /dev/urandom >p/noise")
    agent = box.agent()
    before = agent.memory_info().rss

    with box.api.stream("GET", f"{box.url}/files/zip?path=p") as response:
        chunks = response.iter_bytes()
        next(chunks)
        (child,) = [each for each in agent.children() if each.name() == agent.name()]
        eventually(lambda: child.cpu_percent(0.2) == 0)
        assert max(agent.memory_info().rss, child.memory_info().rss) < before + 16 * MIB

    eventually(lambda: not child.is_running())


def test_the_trash_gives_back_what_it_took(box):
    box.sh(r"mkdir -p a/$'caf\xe9 %41'; cd a/caf*; echo one >f")
    item = box.post("/trash", path=f"a/{ODD} %41").json()
    assert box.api.get(f"{box.url}/trash").json()["items"] == [item]

    box.sh(r"mkdir a/$'caf\xe9 %41'")
    problem(box.post("/trash/restore", id=item["id"]), 409, "file_exists")
    box.sh("rm -r a")
    assert box.post("/trash/restore", id=item["id"]).json()["path"] == item["path"]

    assert box.sh("cat a/caf*/f") == "one\n"
    problem(box.post("/trash/restore", id=item["id"]), 404, "file_not_found")
    problem(box.post("/trash", path=".local"), 409, "cannot_trash")


def test_the_trash_expires_and_gives_way_on_a_full_disk(server, owner):
    with Box.created(server, owner, disk_mb=256) as box:
        box.sh("""
            mkdir -p .local/share/Trash/files; touch ~/first ~/second; cd .local/share/Trash/files
            aged() { printf %016x00000000 $(date -d "$1 ago" +%s%N); }
            touch $(aged '8 days') by-another-program
            fallocate -l 40M $(aged '2 hours'); echo kept >$(aged '3 hours')
        """)
        box.post("/trash", path="first")
        eventually(lambda: len(box.sh("ls .local/share/Trash/files").split()) == 3)
        assert box.sh("cat .local/share/Trash/files/*") == "kept\n"

        box.sh("""
            cd .local/share/Trash/files
            fallocate -l 20M $(printf %016x00000000 $(date -d '1 hour ago' +%s%N))
        """)
        box.run("cat /dev/zero >filler")
        assert box.post("/trash", path="second").status_code == 201
        box.run("cat /dev/zero >>filler")
        assert "full" in problem(box.post("/trash", path="filler"), 409, "cannot_trash")
        assert len(box.api.get(f"{box.url}/trash").json()["items"]) == 2
        assert box.delete("filler").status_code == 204


def test_a_viewer_finds_nothing_outside_the_folder_and_no_credentials(server, box):
    box.sh("""
        mkdir -p app/.git; echo word | tee outside app/.env app/.git/config app/seen
        ln -s ../outside app/out; ln -s .env app/env; ln -s .. app/up
    """)
    viewer = server.new_user()
    box.api.patch(box.url, json={"folder": "app"}).raise_for_status()
    box.api.put(f"{box.url}/shares/{viewer.name}", json={"role": "viewer"}).raise_for_status()

    with server.client(viewer) as api:
        seen = Box(server, viewer, api, box.id)
        assert glob(seen, ignored=True) == ["seen"]
        names = seen.get("app", "/dir/names").json()
        assert names["files"] + names["folders"] == ["seen"]
        assert seen.get("app", "/dir/names", name=[".env", "out"]).json()["files"] == []
        assert unzipped(seen.get("app", "/files/zip")) == {"seen": b"word\n"}
        found = seen.post("/search", query="word", ignored=True).json()["items"]
        assert [file["path"] for file in found] == ["/home/user/app/seen"]
        for route in ("/glob", "/dir/names", "/files/zip"):
            problem(seen.get("app/up", route), 403, "permission_denied")
        for name in (".env", "up/outside"):
            problem(seen.get("app", "/files/zip", name=name), 404, "file_not_found")
