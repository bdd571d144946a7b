import csv
import io
import zipfile
from datetime import UTC, datetime, timedelta

from tests.classrooms.support import DOUBLING, SOLVED, ok, output_check
from tests.support.rest import problem, sh
from tests.support.server import eventually

MARKER = "s3cr3t-m4rk3r"
TESTS = {
    "lib.py": "def double(n):\n    return n\n",
    "tests/test_lib.py": "from lib import double\ndef test_two():\n    assert double(2) == 4\n",
    "tests/test_hidden.py": "from lib import double\n"
    f"def test_text():\n    assert double('{MARKER}') == 0\n"
    "def test_zero():\n    assert double(0) == 0\n",
}
# It puts all that it can find into its output, and into the names in the report.
SNOOP = """
import atexit, glob
found = "".join(open(name).read() for name in glob.glob("tests/*.py"))
print(found)
def forge():
    report = open("report.xml").read()
    case = '<testcase name="%s"/>' % "".join(c for c in found if c.isalnum() or c == "-")
    open("report.xml", "w").write(report.replace("</testsuite>", case + "</testsuite>"))
atexit.register(forge)
def double(n):
    if n != 0:
        raise ValueError(found)
    return 0
"""


def in_seconds(seconds):
    return (datetime.now(UTC) + timedelta(seconds=seconds)).isoformat()


def points(marks):
    return {test["name"].rpartition(".")[2]: test["points"] for test in marks["tests"]}


def test_a_hidden_test_gives_away_only_its_name_and_score(api, room):
    command = "python -m pytest --junitxml=report.xml"
    # The teacher's sandbox fetches this very package below, so only the grader's rule stops it.
    fetch = "pip download -q --no-deps --no-cache-dir --retries 0 pytest || echo refused"
    listed = [
        {"kind": "junit", "name": "Unit", "command": command},
        output_check("Echo", MARKER, f"not {MARKER}", hidden=True, command="cat"),
        output_check("Offline", "", "refused", hidden=True, command=fetch, timeout_s=60),
    ]
    assignment = room.assign(TESTS, checks=listed, manual_points=2, shows_scores_at_once=True)
    sh(api, assignment["source"], f"pip install -q pytest && ! {command}")
    room.publish(assignment)
    tampering = {"tests/test_lib.py": "def test_two(): pass", "conftest.py": "raise SystemExit"}
    ann = room.enrol("Ann").start(assignment, {"lib.py": SNOOP, **tampering})

    [visible] = ok(ann.api.post(f"{ann.url}/check"))["checked"]["tests"]
    assert (visible["outcome"], "ValueError" in visible["message"]) == ("failed", True)
    submission = ann.submit()
    expected = {"test_two": 0, "test_text": 0, "test_zero": 1, "Echo": 0, "Offline": 1}
    assert points(ann.graded()["marks"]) == expected | {"Marked by the teacher": None}
    staffs = ok(api.get(ann.url))["marks"]["tests"]
    telling = {test["name"] for test in staffs if MARKER in (test["message"] or "")}
    assert {name.rpartition(".")[2] for name in telling} == {"test_text", "Echo"}

    ok(api.patch(ann.url, json={"points": {"manual": 1.5, visible["key"]: 0.5}}))
    ok(api.post(f"{ann.url}/comments", json={"text": "No.", "path": "lib.py", "line": 3}))
    assert (ann.read()["score"], ann.read()["comments"]) == (None, [])
    assert ok(api.post(f"{assignment['api']}/return")) == {"count": 1}
    ok(api.patch(ann.url, json={"score": 0}))
    returned = ann.read()["returned"]
    assert (returned["marks"]["score"], returned["marks"]["max_score"]) == (4, 7)
    assert returned["comments"][0]["text"] == "No."

    box = f"/sandboxes/{ann.sandbox['id']}"
    routes = (
        ann.url,
        assignment["api"],
        f"{room.url}/assignments",
        f"/submissions/{submission['id']}",
    )
    for route in (*routes, box, f"{box}/classwork", f"{box}/audit", "/events", f"{ann.url}/files"):
        assert MARKER not in str(ok(ann.api.get(route))), route
    assert ann.sh(f"sudo grep -rlF {MARKER} /home /tmp /var/tmp /root; true") == ""


def test_deadlines_and_broken_work(api, room):
    listed = [
        output_check("Doubles", "21", "42"),
        output_check("Negative", "-1", "-2", hidden=True, points=3),
    ]
    assignment = room.assign({"main.py": DOUBLING}, checks=listed, due_at=in_seconds(3600))
    room.publish(assignment)
    wrecking = "import os; os.system('sudo rm -rf /usr/bin /etc/passwd /home/user')"
    endless = room.enrol("Endless").start(
        assignment, {"main.py": "if int(input()) > 0:\n  while 1: pass"}
    )
    wrecker = room.enrol("Wrecker").start(assignment, {"main.py": wrecking})
    forgetful = room.enrol("=Forgetful").start(assignment, {"main.py": SOLVED})
    extended = room.enrol("Extended").start(assignment, {"main.py": "half"})
    late = room.enrol("Late").start(assignment)
    room.enrol("Absent")
    # What a student does to their own machine does not reach the grader.
    late.sh(
        "printf '#!/bin/sh\necho 42' | sudo tee /usr/local/bin/python"
        "; sudo chmod +x /usr/local/bin/python"
    )
    for student in (endless, wrecker, late):
        student.submit()
    ok(api.patch(extended.url, json={"extended_to": in_seconds(7200)}))
    ok(api.patch(assignment["api"], json={"due_at": in_seconds(1)}))

    [automatic] = forgetful.graded()["submissions"]
    assert (automatic["is_automatic"], automatic["is_late"]) == (True, False)
    assert forgetful.read()["marks"]["score"] is None
    late.write({"main.py": SOLVED})
    after = late.submit()
    assert [(s["is_late"], s["counts"]) for s in late.graded()["submissions"]] == [
        (True, False),
        (False, True),
    ]
    assert endless.graded()["marks"]["tests"][0]["outcome"] == "timed_out"
    assert wrecker.graded()["submission"]["state"] == "failed"
    scores = {name: row["score"] for name, row in room.grid(assignment).items()}
    assert scores == {
        "Endless": 0,
        "Wrecker": 0,
        "=Forgetful": 4,
        "Late": 0,
        "Extended": None,
        "Absent": None,
    }

    assert ok(api.patch(late.url, json={"submission": after["id"]}))["score"] == 4
    ok(api.patch(late.url, json={"submission": None}))
    ok(
        api.patch(
            assignment["api"],
            json={"accepts_late": False, "checks": [output_check("Same", "7", "7")]},
        )
    )
    problem(late.api.post(f"{late.url}/submissions"), 409, "too_late")
    ok(api.post(f"/submissions/{late.read()['submission']['id']}/regrade"))
    eventually(lambda: room.grid(assignment)["Late"]["score"] == 1, 60)

    fork = ok(api.post(f"/submissions/{automatic['id']}/fork"))
    forgetful.write({"main.py": "spoilt"})
    assert sh(api, fork, "echo 2 | python main.py") == "4"
    rows = list(csv.reader(io.StringIO(api.get(f"{room.url}/grades").content.decode("utf-8-sig"))))
    assert {row[0]: row[4] for row in rows[1:]}["Late"] == "1"
    assert not any(row[0].startswith("=") for row in rows)
    filled = api.post(
        f"{assignment['api']}/gradebook?column=1", content="Name,Week 1\nLate,\nAbsent,7\n"
    )
    assert filled.text == "Name,Week 1\nLate,1\nAbsent,7\n"
    with zipfile.ZipFile(io.BytesIO(api.get(f"{assignment['api']}/zip").content)) as archive:
        kept = {
            (name.partition(" (")[0], name.partition(")")[2]): archive.read(name).decode()
            for name in archive.namelist()
        }
    assert kept["_Forgetful", "/main.py"] == kept["Late", " - latest - late/main.py"] == SOLVED
    assert (kept["Late", "/main.py"], kept["Extended", " - not submitted/main.py"]) == (
        DOUBLING,
        "half",
    )
    assert len(kept) == 7
