"""Search and replace."""

import pytest

from tests.support.rest import problem


def search(box, query, **options):
    answer = box.post("/search", query=query, path="p", **options)
    assert answer.status_code == 200, answer.text
    return answer.json()


def texts(box, query, **options):
    return [m["text"] for file in search(box, query, **options)["items"] for m in file["matches"]]


def replace(box, found, matches=None, **pattern):
    files = [{"path": f["path"], "etag": f["etag"], "matches": matches} for f in found["items"]]
    return box.post("/replace", files=files, **pattern).json()["items"]


def test_options_narrow_the_search(box):
    box.put("p/a.py", "first\r\n😀 Cat cat concat c.t\nÉté\n")
    box.put("p/b.txt", "CAT")
    box.put("p/binary", b"cat\0")
    box.put("p/node_modules/c.js", "cAt")
    box.sh("yes cat | head -c 9M >p/large; mkfifo p/pipe")

    assert texts(box, "cat") == ["Cat", "cat", "cat", "CAT"]
    assert texts(box, "cat", case=True, word=True) == ["cat"]
    assert texts(box, "c.t") == ["c.t"]
    assert texts(box, "été") == ["Été"]
    assert texts(box, "^c.t$|t[^x]*😀", regex=True) == ["CAT"]
    assert texts(box, r"t\n.", regex=True) == ["t\n😀", "t\nÉ"]
    assert texts(box, "cat", ignored=True, exclude=["*.py"]) == ["CAT", "cAt"]
    found = search(box, "cat", include=["*.py", "large"], case=True)
    assert (found["cut"], found["too_large"]) == (None, 1)
    assert found["items"][0]["matches"][0] == {
        "line": 2,
        "column": 8,
        "length": 3,
        "replacement": None,
        "before": "😀 Cat ",
        "text": "cat",
        "after": " concat c.t",
    }
    assert [search(box, "cat", limit=limit)["cut"] for limit in (3, 4)] == ["limit", None]
    refusal = box.post("/search", query="(", regex=True)
    assert "missing )" in problem(refusal, 422, "invalid_pattern")


def test_a_pattern_that_never_ends_gives_what_it_found(box):
    box.put("p/1", "aa")
    box.put("p/2", "a" * 60 + "b")

    # On a slow machine, a short time is up before the first file is read.
    for seconds in (0.5, 2, 8):
        if (found := search(box, "(a+)+$", regex=True, timeout_s=seconds))["items"]:
            break

    assert (found["cut"], len(found["items"])) == ("timeout", 1)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_replacing_changes_no_other_byte(box, encoding):
    box.put("p/f", "é€ a=1\r\nb=2\nc=3\r\rd=4".encode(encoding))
    box.sh("chmod 751 p/f")
    pattern = {"query": r"(?<key>[a-d])=(\d)$", "regex": True, "replacement": r"$20\n${key}$$"}
    found = search(box, **pattern)
    assert found["items"][0]["matches"][0]["replacement"] == "10\na$"

    (outcome,) = replace(box, found, [0, 2, 3], **pattern)

    saved = box.get("p/f")
    assert saved.content == "é€ 10\r\na$\r\nb=2\n30\r\nc$\r\r40\r\nd$".encode(encoding)
    assert (outcome["replaced"], outcome["etag"]) == (3, saved.headers["ETag"])
    assert box.sh("stat -c %a p/f") == "751\n"


def test_a_file_that_cannot_be_changed_is_skipped_with_its_reason(box):
    box.sh(r"mkdir p; cd p; echo old | tee changed fine gone locked; printf 'old \xe9' >legacy")
    found = search(box, "old")
    box.sh("cd p; echo old too >>changed; rm gone; chmod a-w locked")
    found["items"][-1] = search(box, "old")["items"][-1]

    outcomes = replace(box, found, query="old", replacement="né$1")

    assert [each["skipped"] and each["skipped"]["code"] for each in outcomes] == [
        *("stale_file", None, "file_not_found", "unknown_encoding", "permission_denied")
    ]
    assert box.sh("cd p; cat changed fine locked") == "old\nold too\nné$1\nold\n"
