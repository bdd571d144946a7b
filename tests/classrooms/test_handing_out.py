import json
import os
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import nbformat

from guest.files import holes
from tests.classrooms.support import DOUBLING, SOLVED, Class, ok, output_check, write
from tests.support.host import query
from tests.support.rest import checkpoint, problem, restore, sh
from tests.support.server import eventually


def notebook(*sources):
    cells = [nbformat.v4.new_code_cell(text, id=f"c{n}") for n, text in enumerate(sources)]
    return json.dumps(nbformat.v4.new_notebook(cells=cells))


def archive(server, teacher, student):
    """Nobody may ask for that in a classroom, so the idle time is set in the database."""

    def set_idle(**times):
        change = "UPDATE sandboxes_sandbox SET idle = ? WHERE id = ?"
        query(server, change, json.dumps(times), student.sandbox["id"])

    set_idle(archive_after_s=1)
    eventually(lambda: ok(teacher.get(student.url))["sandbox"]["state"] == "archived", 120)
    set_idle()


def test_a_fix_reaches_everyone_and_keeps_their_work(server, api, room):
    files = {"main.py": DOUBLING, "old.txt": "x", "lab.ipynb": notebook("a = 1", "b = 1")}
    assignment = room.assign(files)
    room.publish(assignment)
    submitted = room.enrol("Submitted").start(assignment, {"main.py": SOLVED})
    clashing = SOLVED.replace("int(input", "eval(input")
    edited = room.enrol("Edited").start(
        assignment, {"main.py": clashing, "lab.ipynb": notebook("a = 1", "b = 2")}
    )
    archived = room.enrol("Archived").start(assignment, {"notes": "mine"})
    late_comer = room.enrol("Late comer")
    submission = submitted.submit()
    archive(server, api, archived)

    fixed = DOUBLING.replace("int(input", "float(input")
    write(api, assignment["source"], {"main.py": fixed, "lab.ipynb": notebook("a = 3", "b = 1")})
    sh(api, assignment["source"], "rm old.txt; mkdir data; echo 1 > data/new.csv")
    dry = ok(api.post(f"{assignment['api']}/publish?dry_run=true"))

    def outcomes(push):
        return {s["name"]: {f["path"]: f["outcome"] for f in s["files"]} for s in push["students"]}

    common = {"data/new.csv": "added", "old.txt": "deleted", "lab.ipynb": "replaced"}
    assert outcomes(dry) == {
        "Submitted": common | {"main.py": "merged"},
        "Edited": common | {"main.py": "conflict", "lab.ipynb": "merged"},
        "Archived": common | {"main.py": "replaced"},
    }
    assert edited.sh("ls") == "lab.ipynb\nmain.py\nold.txt"

    room.publish(assignment, handout=dry["handout"]["number"], note="Decimals", command="touch ran")

    def push_once(*states):
        push = ok(api.get(f"{assignment['api']}/push"))
        return push if tuple(student["state"] for student in push["students"]) == states else None

    eventually(lambda: push_once("waiting", "applied", "applied"), 60)
    assert room.grid(assignment)["Archived"]["sandbox"]["state"] == "archived"
    ok(api.put(f"{assignment['api']}/preparation"))
    assert outcomes(eventually(lambda: push_once(*["applied"] * 3), 120)) == outcomes(dry)

    assert submitted.sh("cat main.py ran") == SOLVED.replace("int(input", "float(input").strip()
    assert edited.sh("cat main.py") == clashing.strip()
    assert edited.sh("cat main.py.teacher-copy-2") == fixed.strip()
    assert edited.sh("jq -r '.cells[].source | [.] | flatten | add' lab.ipynb") == "a = 3\nb = 2"
    assert archived.sh("cat notes data/new.csv") == "mine1"
    eventually(lambda: room.grid(assignment)["Late comer"]["sandbox"])
    assert room.grid(assignment)["Late comer"]["status"] == "not_started"
    assert late_comer.start(assignment).sh("cat main.py") == fixed.strip()
    diff = ok(api.get(f"/submissions/{submission['id']}/diff", params={"path": "main.py"}))
    assert (diff["before"], diff["after"]) == (DOUBLING, SOLVED)

    undo = ok(edited.api.post(f"{edited.url}/reset", json={"path": "main.py"}))
    assert edited.sh("cat main.py") == fixed.strip()
    restore(edited.api, edited.sandbox, {"id": undo["checkpoint_id"]})
    assert edited.sh("cat main.py") == clashing.strip()
    problem(edited.api.post(f"{edited.url}/reset", json={"path": "ran"}), 404, "file_not_found")


def test_nothing_of_the_teachers_is_on_a_students_disk(server, api, room):
    api.put("/secrets/TOKEN", json={"value": "marker-secret", "default": True})
    assignment = room.assign({"main.py": DOUBLING, "tests/hidden_cases.py": "x = 'marker-test'"})
    sh(
        api,
        assignment["source"],
        "echo $TOKEN > .env; echo marker-history >> .bash_history; echo marker-gone > marker-name;"
        "git init -q; git add tests; git -c user.name=T -c user.email=t@t commit -qm marker-git;"
        "python -m compileall -q tests; cp tests/hidden_cases.py 'tests/cases.py~'; sync;"
        "rm marker-name; echo control-kept > kept",
    )
    draft = ok(api.post(f"{assignment['api']}/preview"))
    student = room.enrol("Ann")
    problem(student.api.post(f"{assignment['api']}/start"), 404, "assignment_not_found")
    assert draft["setup"]["draft"]["hidden_files"] == ["tests/hidden_cases.py"]
    assert sh(api, draft["work"]["sandbox"], "ls . tests | xargs") == ".: kept main.py tests tests:"
    room.publish(assignment, handout=draft["setup"]["draft"]["number"])

    version = ok(student.api.get(f"/sandboxes/{student.start(assignment).sandbox['id']}"))
    assert student.sh("echo $TOKEN") == ""
    with (server.data_dir / f"templates/{version['template_version']}.img").open("rb") as image:
        ranges = holes.data_ranges(image.fileno(), os.fstat(image.fileno()).st_size)
        written = b"".join(os.pread(image.fileno(), stop - start, start) for start, stop in ranges)
    assert b"control-kept" in written
    assert b"marker-" not in written
    assert b"hidden_cases" not in written


def test_students_reach_nothing_of_each_others_and_staff_are_seen(server, api, room):
    assignment = room.assign({"main.py": DOUBLING}, checks=[output_check("Two", "1", "2")])
    room.publish(assignment)
    ann, ben = (room.enrol(name).start(assignment) for name in ("Ann", "Ben"))
    box = f"/sandboxes/{ann.sandbox['id']}"
    bens_name = ok(ben.api.get("/me"))["username"]

    for method, route, body in (
        ("PUT", f"{box}/shares/{bens_name}", {"role": "viewer"}),
        ("POST", f"{box}/share-links", {"role": "viewer"}),
        ("POST", f"{box}/previews", {"port": 8000, "public": True}),
        ("POST", f"{box}/fork", {}),
        ("POST", "/builds", {"template": "mine", "sandbox": {"id": ann.sandbox["id"]}}),
        ("PATCH", box, {"network": {"egress": "public"}}),
        ("DELETE", f"{box}/checkpoints/{checkpoint(ann.api, ann.sandbox)['id']}", None),
        ("DELETE", box, None),
    ):
        problem(ann.api.request(method, route, json=body), 403, "supervised")
    study_group = Class(server, ann.api)
    showing = ann.api.put(f"{study_group.url}/presentation", json={"sandbox": ann.sandbox["id"]})
    problem(showing, 403, "supervised")
    ok(ann.api.delete(study_group.url))
    for outsider in (ben.api, api):
        problem(outsider.get(f"{box}/dir"), 404, "sandbox_not_found")

    ok(api.put(f"{ann.url}/visit", json={"mode": "watch"}))
    assert [visitor["mode"] for visitor in ann.read()["visitors"]] == ["watch"]
    assert api.get(f"{box}/files?path=main.py").text == DOUBLING
    problem(api.post(f"{box}/exec", json={"command": "true"}), 403, "role_required")
    ok(api.put(f"{ann.url}/visit", json={"mode": "join"}))
    write(api, ann.sandbox, {"main.py": SOLVED})
    ok(api.delete(f"{ann.url}/visit"))
    assert ann.read()["visitors"] == []
    problem(api.get(f"{box}/dir"), 404, "sandbox_not_found")

    ok(ann.api.post(f"{ann.url}/check"))
    for _ in range(3):
        ok(ben.api.post(f"{ben.url}/check"))
    ok(ben.api.put(f"{ben.url}/hand", json={"question": "Why?"}))
    grid = room.grid(assignment)
    assert [(row["status"], row["question"]) for row in grid.values()] == [
        ("passing", ""),
        ("stuck", "Why?"),
    ]

    source = {"sandbox": assignment["source"]["id"]}
    problem(api.put(f"{room.url}/presentation", json=source), 409, "holds_hidden_files")
    practice = ok(api.post(f"{room.url}/practice"))["sandbox"]
    ok(api.put(f"{room.url}/presentation", json={"sandbox": practice["id"]}))
    ok(api.put(f"{room.url}/presentation", json=source | {"reveal": True}))
    shown = ok(ben.api.post(f"{room.url}/presentation/attend"))["presentation"]
    assert ok(ben.api.get(f"/sandboxes/{shown['sandbox_id']}"))["role"] == "viewer"
    ok(api.delete(f"{room.url}/presentation"))
    problem(ben.api.get(f"/sandboxes/{shown['sandbox_id']}"), 404, "sandbox_not_found")


def test_a_copy_of_the_class_outlives_the_original(server, api, room):
    ok(api.patch(room.url, json={"time_zone": "Europe/Berlin"}))
    assignment = room.assign({"main.py": DOUBLING, "hidden/a": "1"}, due_at="2031-02-03T17:00")
    room.publish(assignment)
    room.enrol("Ann")
    copy = ok(api.post(f"{room.url}/copy", json={"name": "Next", "shift_days": 182}))
    ok(api.delete(room.url))
    ok(api.delete(f"/sandboxes/{assignment['source']['id']}"))

    room.url, room.record = f"/classrooms/{copy['id']}", copy
    [twin] = ok(api.get(f"{room.url}/assignments"))["items"]
    twin["api"] = f"/assignments/{twin['id']}"
    assert (twin["is_published"], copy["settings"]["students"]) == (False, 0)
    assert (assignment["due_at"], twin["due_at"]) == (
        "2031-02-03T16:00:00Z",
        "2031-08-04T15:00:00Z",
    )
    room.publish(twin)
    assert room.enrol("Ben").start(twin).sh("ls") == "main.py"
    renewed = ok(api.post(f"{twin['api']}/sandbox"))["setup"]["sandbox_id"]
    assert sh(api, {"id": renewed}, "cat hidden/a") == "1"
    skipped = api.patch(twin["api"], json={"due_at": "2031-03-30T02:30"})
    assert "clocks go forward" in problem(skipped, 422, "invalid_time")


def test_fifty_students_double_click_start_on_a_small_host(servers):
    server = servers(max_running=4, warm_sandboxes=0).start()
    with server.client(server.new_user()) as teacher:
        room = Class(server, teacher)
        assignment = room.assign({"main.py": DOUBLING})
        room.publish(assignment)
        students = [room.enrol(f"Student {number}") for number in range(50)]

        def press(student):
            return ok(student.api.post(f"{assignment['api']}/start?wait=false"))["sandbox"]["id"]

        with ThreadPoolExecutor(100) as clicks:
            ids = list(clicks.map(press, [student for student in students for _ in "12"]))

        assert ids[::2] == ids[1::2]
        assert len(set(ids)) == 50
        places = [row["sandbox"]["queue_position"] for row in room.grid(assignment).values()]
        assert sorted(filter(None, places)) == list(range(1, 48))
        soon = (datetime.now(UTC) + timedelta(hours=1)).isoformat()
        assert ok(teacher.put(f"{assignment['api']}/preparation", json={"at": soon}))["setup"][
            "prepare_at"
        ]
