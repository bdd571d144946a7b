import io
import json
import tarfile
from concurrent.futures import ThreadPoolExecutor

from tests.support.rest import problem, sh


def edit(api, sandbox, *pairs, replace_all=False, **fields):
    edits = [{"old_text": a, "new_text": b, "replace_all": replace_all} for a, b in pairs]
    body = {"path": "a.txt", "edits": edits, **fields}
    return api.post(f"/sandboxes/{sandbox['id']}/files/edit", json=body)


def test_edits_are_exact_and_all_or_none(api, sandbox):
    url = f"/sandboxes/{sandbox['id']}/files?path=a.txt"
    original = b"caf\xe9\r\nif x:\r\n    go()\r\ngo()\r\n"
    etag = api.put(url, content=original).json()["etag"]

    assert "lines 3, 4" in problem(edit(api, sandbox, ("go()", "")), 409, "text_ambiguous")
    assert "spaces" in problem(edit(api, sandbox, ("x:\n  go", "")), 409, "text_not_found")
    assert "edit 2" in problem(edit(api, sandbox, ("if", ""), ("no", "")), 409, "text_not_found")
    assert api.get(url).content == original

    assert edit(api, sandbox, ("x:\n    go()", "y:\n    go()\n    end()"), etag=etag).is_success
    assert edit(api, sandbox, ("go", "run"), replace_all=True).json()["replacements"] == 2
    assert api.get(url).content == b"caf\xe9\r\nif y:\r\n    run()\r\n    end()\r\nrun()\r\n"
    problem(edit(api, sandbox, ("if", ""), etag=etag), 412, "stale_file")
    problem(edit(api, sandbox, ("a", ""), path="/bin/ls"), 422, "binary_file")
    problem(edit(api, sandbox, ("a", ""), path="missing"), 404, "file_not_found")

    long = "a" * 20_000
    api.put(url, content=f"{long}\n{long}b\n{long}b".encode())
    assert "lines 2, 3." in problem(edit(api, sandbox, (f"{long}b", "")), 409, "text_ambiguous")


def test_edits_at_the_same_time_all_land(api, sandbox):
    sh(api, sandbox, "printf '<%s>' {0..5} > a.txt")
    with ThreadPoolExecutor(6) as pool:
        answers = list(pool.map(lambda n: edit(api, sandbox, (f"<{n}>", f"{n}")), range(6)))

    assert all(answer.is_success for answer in answers)
    assert sh(api, sandbox, "cat a.txt") == "012345"


def test_a_folder_goes_down_and_up(api, sandbox):
    sh(api, sandbox, "mkdir -p /tmp/a/empty; cd /tmp/a; echo hi >run; chmod +x run; ln -s run link")
    url = f"/sandboxes/{sandbox['id']}/tar"
    archive = api.get(url, params={"path": "/tmp/a/", "gzip": True}).content
    with tarfile.open(fileobj=io.BytesIO(archive)) as tar:
        assert sorted(tar.getnames()) == ["empty", "link", "run"]

    assert api.put(url, params={"path": "new/place"}, content=archive).json()["files"] == 2

    assert sh(api, sandbox, "diff -r /tmp/a new/place && test -x new/place/link") == ""
    problem(api.get(url, params={"path": "/tmp/a/run"}), 422, "not_a_directory")
    problem(api.get(url, params={"path": "missing"}), 404, "file_not_found")
    problem(api.put(url, params={"path": "/etc/x"}, content=archive), 403, "permission_denied")
    problem(api.put(url, params={"path": "other"}, content=b"PK"), 422, "not_a_tar")


def test_a_watch_follows_new_folders_until_its_own_goes(api, sandbox):
    url = f"/sandboxes/{sandbox['id']}"
    sh(api, sandbox, "mkdir w; touch w/old")
    with api.stream("GET", f"{url}/watch", params={"path": "w"}) as stream:
        events = map(json.loads, stream.iter_lines())

        def until(kind, name):
            seen = []
            while seen[-1:] != [(kind, name)]:
                event = next(events)
                seen.append((event["type"], event.get("path", "").removeprefix("/home/user/w/")))
            return seen

        until("watching", "")
        api.put(f"{url}/files", params={"path": "w/old"}, content=b"a")
        assert until("modified", "old") == [("modified", "old")]
        sh(api, sandbox, "mkdir -p w/a/b; echo 1 > w/a/b/f")
        assert until("created", "a/b/f")[:2] == [("created", "a"), ("created", "a/b")]
        sh(api, sandbox, "mv w/a w/c")
        assert ("moved_away", "a") in until("created", "c/b/f")
        sh(api, sandbox, "rm w/c/b/f")
        until("deleted", "c/b/f")
        sh(api, sandbox, "rm -r w")
        assert list(events)[-1]["code"] == "file_not_found"
    problem(api.get(f"{url}/watch", params={"path": "w"}), 404, "file_not_found")
