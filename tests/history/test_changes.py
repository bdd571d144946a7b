"""What changed since a checkpoint."""

from tests.history.support import HOME, TimeBox, ok
from tests.support.rest import problem, read


def test_a_fresh_checkpoint_lists_nothing(server, owner):
    with TimeBox.created(server, owner) as box:
        checkpoint = box.checkpoint()
        assert box.changes(checkpoint) == {}
        box.post("/stop")
        problem(box.changes_page("a" * 12), 404, "checkpoint_not_found")
        assert read(box.api, box.record)["state"] == "stopped"
        assert box.changes(checkpoint) == {}


def test_every_kind_of_change_is_listed_and_nothing_else(box):
    box.sh("""
        mkdir -p gone/deep old/sub same was_folder private; ln -s a link; ln -s /usr/lib outside
        for f in edited forged touched mode owner same/f gone/deep/f old/sub/f was_folder/f was_file
        do echo one > $f; done; truncate -s 1G holey filled; sudo true""")
    checkpoint = box.checkpoint()
    box.sh(r"""set -e
        echo more >> edited; touch touched holey; chmod +x mode; sudo chown root owner
        cp -p forged /dev/shm/time; echo two > forged; touch -r /dev/shm/time forged
        cp same/f same/g; mv same/g same/f; dd if=/dev/zero of=filled bs=1M count=1 conv=notrunc
        rm -r gone was_folder was_file; mv old new; touch was_folder; mkdir was_file
        touch was_file/f $'line\nbreak' $'caf\xe9'; ln -sfn b link; ln -sfn /usr/bin outside
        mkfifo pipe; chmod 700 private""")
    added = "new new/sub new/sub/f was_file/f pipe caf\U0010fee9"
    modified = "edited forged mode owner link outside was_folder was_file private"
    deleted = "gone gone/deep gone/deep/f old old/sub old/sub/f was_folder/f"
    assert box.changes(checkpoint) == (
        dict.fromkeys([*added.split(), "line\nbreak"], "added")
        | dict.fromkeys(modified.split(), "modified")
        | dict.fromkeys(deleted.split(), "deleted")
    )
    assert ok(box.changes_page(checkpoint, path="was_folder/"))["items"] == [
        {"path": f"{HOME}/was_folder", "change": "modified", "type": "file"},
        {"path": f"{HOME}/was_folder/f", "change": "deleted", "type": "file"},
    ]
    assert box.changes(checkpoint, path="new/sub") == {"new/sub": "added", "new/sub/f": "added"}


def test_changes_deep_in_the_template_are_found(server, owner):
    with TimeBox.created(server, owner) as box:
        checkpoint = box.checkpoint()
        zones, licenses = "/usr/share/zoneinfo", "/usr/share/common-licenses"
        box.sh(f"echo x >> {zones}/America/Indiana/Knox; touch /new", user="root")
        box.sh(f"cd {licenses}; rm BSD; touch GPL-2", user="root")
        assert box.changes(checkpoint) == {
            "/new": "added",
            f"{licenses}/BSD": "deleted",
            f"{zones}/America/Indiana/Knox": "modified",
        }

        # A move leaves the times of the folders inside, and both of these have a lodash.map.
        box.sh("cd /usr/share; mv nodejs /old; mv /old/@types nodejs", user="root")
        moved = box.changes(checkpoint, path="/usr/share/nodejs/lodash.map")
        assert moved["/usr/share/nodejs/lodash.map/index.d.ts"] == "added"


def test_a_large_tree_is_paged_from_one_comparison(box):
    checkpoint = box.checkpoint()
    box.sh("mkdir -p modules/{1..300}; for d in modules/*; do touch $d/{1..100}.js; done")
    page = ok(box.changes_page(checkpoint))
    box.sh("touch zzz")
    paths = [item["path"] for item in page["items"]]
    while cursor := page["next_cursor"]:
        page = ok(box.changes_page(checkpoint, cursor=cursor))
        paths += [item["path"] for item in page["items"]]
    assert (len(set(paths)), page["truncated"]) == (30_301, False)
    assert paths == sorted(set(paths))
    problem(box.changes_page(checkpoint, cursor="nonsense"), 422, "invalid_cursor")
    problem(box.changes_page(checkpoint, path="a\0"), 422, "invalid_request")


def test_a_cursor_outlasts_its_comparison(box):
    checkpoint = box.checkpoint()
    box.sh("touch a b")
    cursors = [ok(box.changes_page(checkpoint, limit=1))["next_cursor"] for _ in range(6)]
    box.sh("touch c")
    assert box.changes(checkpoint, cursor=cursors[0]) == {"b": "added", "c": "added"}


def test_a_bottomless_tree_is_cut_off_and_says_so(box):
    checkpoint = box.checkpoint()
    box.sh("mkdir -p $(printf 'd/%.0s' {1..400}); touch z")
    page = ok(box.changes_page(checkpoint))
    assert (page["truncated"], page["items"][-1]["path"]) == (True, f"{HOME}/z")
    assert box.changes(checkpoint, path="z") == {"z": "added"}
