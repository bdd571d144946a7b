"""One file's diff, and bringing it back."""

from tests.datapath.support import flat_memory
from tests.history.support import HOME, TimeBox, ok
from tests.support.rest import problem


def test_diffs_tell_the_truth(box):
    box.sh(r"""
        printf 'a\nb\n' | tee crlf ending gone same mode; printf '\0a' > binary; ln -s a link
        seq 300000 | tee large > large_touched; mkdir folder""")
    checkpoint = box.checkpoint()
    box.sh(r"""
        printf 'a\r\nb\n' > crlf; printf 'a\nb' > ending; rm gone; echo € > $'new\nfile'
        printf '\0b' > binary; ln -sf b link; sed -i s/^777$/778/ large; touch large_touched
        chmod 600 mode; mkfifo pipe""")

    def hunks(path):
        return box.diff(checkpoint, path)["diff"].split("\n", 2)[2]

    assert hunks("crlf") == "@@ -1,2 +1,2 @@\n-a\n+a\r\n b\n"
    assert hunks("ending") == "@@ -1,2 +1,2 @@\n a\n-b\n+b\n\\ No newline at end of file\n"
    assert hunks("link") == "@@ -1 +1 @@\n-a\n+b\n"
    assert hunks("new\nfile") == "@@ -0,0 +1 @@\n+€\n"
    assert box.diff(checkpoint, "./folder/../gone") == {
        "path": f"{HOME}/gone",
        "change": "deleted",
        "kind": "text",
        "diff": f"--- a{HOME}/gone\n+++ /dev/null\n@@ -1,2 +0,0 @@\n-a\n-b\n",
        "before": {"type": "file", "size": 4, "mode": 0o644, "uid": 1000, "gid": 1000},
        "after": None,
    }
    for path, expected in {
        "same": (None, "text", ""),
        "mode": ("modified", "text", ""),
        "binary": ("modified", "binary", None),
        "large": ("modified", "too_large", None),
        "large_touched": (None, "too_large", None),
        "pipe": ("added", "other", None),
        "folder": (None, "other", None),
        "/": (None, "other", None),
    }.items():
        found = box.diff(checkpoint, path)
        assert (found["change"], found["kind"], found["diff"]) == expected, path
    problem(box.get("never", "/diff", since=checkpoint), 404, "file_not_found")
    problem(box.get("/proc/meminfo", "/diff", since=checkpoint), 422, "invalid_path")


def test_files_come_back_as_they_were(server, box):
    box.sh(r"""set -e
        mkdir -p a/b; chmod 750 a; echo kept > a/b/f; echo odd > $'\xff'; ln -s $'\xfe' link
        head -c 60M /dev/urandom > large; truncate -s 61M large; echo old > replaced; touch empty
        sudo install -o daemon -g adm -m 4750 /bin/true /opt/tool""")
    checkpoint = box.checkpoint()
    box.sh(r"""set -e
        rm -r a link large empty $'\xff'; sudo rm /opt/tool; echo x | sudo tee -a /etc/shadow
        echo other > bystander; ln -sf bystander replaced""")

    for path in ("a/b/f", "\U0010feff", "link", "replaced", "empty", "/opt/tool", "/etc/shadow"):
        ok(box.bring_back(checkpoint, path))
    with flat_memory(server):
        entry = ok(box.bring_back(checkpoint, "large"))

    assert (entry["path"], entry["size"]) == (f"{HOME}/large", 61 * 2**20)
    assert box.changes(checkpoint) == {"bystander": "added"}
    assert box.get("bystander").text == "other\n"


def test_what_cannot_come_back_changes_nothing(box):
    box.sh("mkdir folder linked elsewhere; touch file linked/f; mkfifo pipe")
    checkpoint = box.checkpoint()
    box.sh("rm -r file linked; mkdir file; ln -s elsewhere linked; touch new")
    before = box.changes(checkpoint)

    problem(box.bring_back(checkpoint, "new"), 404, "file_not_found")
    problem(box.bring_back(checkpoint, "folder"), 422, "is_a_directory")
    problem(box.bring_back(checkpoint, "file"), 422, "is_a_directory")
    problem(box.bring_back(checkpoint, "pipe"), 422, "not_a_file")
    problem(box.bring_back(checkpoint, "linked/f"), 422, "not_a_directory")
    problem(box.bring_back("nonsense", "file"), 404, "checkpoint_not_found")
    assert box.changes(checkpoint) == before


def test_a_full_disk_keeps_the_present_file(server, owner):
    with TimeBox.created(server, owner, disk_mb=64) as box:
        box.sh("yes | head -c 5M > f")
        checkpoint = box.checkpoint()
        box.run("echo present > f; yes > filler")
        problem(box.bring_back(checkpoint, "f"), 507, "disk_full")
        assert box.changes(checkpoint) == {"f": "modified", "filler": "added"}
        assert box.get("f").text == "present\n"
