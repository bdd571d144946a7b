from tests.access.classroom_rules import RULES, Who
from tests.access.test_every_route import Caller
from tests.classrooms.support import DOUBLING, Class, Student, ok

# The weakest who is let in, and those who are told that they may not.
ALLOWED_AND_REFUSED = {
    Who.USER: ("student", ()),
    Who.MEMBER: ("student", ()),
    Who.SELF: ("student", ("assistant", "teacher")),
    Who.SELF_OR_STAFF: ("student", ()),
    Who.STAFF: ("assistant", ("student",)),
    Who.TEACHER: ("teacher", ("student", "assistant")),
}


def test_every_classroom_rule_holds(server, account, api):
    room = Class(server, api)
    assignment = room.assign({"main.py": DOUBLING})
    room.publish(assignment)
    accounts = {role: server.new_user() for role in ("student", "classmate", "assistant")}
    accounts |= {"teacher": account, "admin": server.new_user(admin=True), "nobody": None}
    callers = {role: Caller(server, each) for role, each in accounts.items()}
    code = room.record["settings"]["code"]
    ok(
        api.post(
            f"{room.url}/members",
            json={"role": "assistant", "username": accounts["assistant"].name},
        )
    )
    for role in ("classmate", "student"):
        student = Student(server.client(accounts[role]))
        ok(student.api.post("/memberships", json={"code": code}))
    student.start(assignment)
    ids = {
        "code": code,
        "classroom_id": room.record["id"],
        "assignment_id": assignment["id"],
        "work_id": student.work["id"],
        "member_id": student.work["member_id"],
        "submission_id": student.submit()["id"],
        "comment_id": ok(api.post(f"{student.url}/comments", json={"text": "Hm"}))["id"],
    }
    student.graded()

    for route, general_rule in RULES.items():
        kind, template = route.split()
        call = (kind, template.format(**ids), rule := general_rule.filled_in(ids))
        if rule.who == Who.ANYONE:
            assert callers["nobody"].status(*call) == 200, route
            continue
        assert callers["nobody"].status(*call) == 401, route
        if rule.who != Who.USER:
            assert callers["admin"].status(*call) == 404, route
        if "{work_id}" in route or "{submission_id}" in route:
            assert callers["classmate"].status(*call) == 404, route
        allowed, refused = ALLOWED_AND_REFUSED[rule.who]
        for role in refused:
            assert callers[role].status(*call) == 403, (route, role)
        status = callers[allowed].status(*call)
        assert status == rule.refusal if rule.refusal else 200 <= status < 300, route
