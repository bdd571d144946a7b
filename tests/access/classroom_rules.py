"""Who in a classroom may call each of its routes, in the order in which they are tried."""

from enum import Enum

from tests.access.rules import Rule

# SELF is the student whose work it is, and SELF_OR_STAFF also their teachers and assistants.
Who = Enum("Who", "ANYONE USER MEMBER SELF SELF_OR_STAFF STAFF TEACHER")

ROOM = "/api/v1/classrooms/{classroom_id}"
TASK = "/api/v1/assignments/{assignment_id}"
WORK = "/api/v1/work/{work_id}"
SUBMISSION = "/api/v1/submissions/{submission_id}"
MEMBER, STAFF, TEACHER = Rule(Who.MEMBER), Rule(Who.STAFF), Rule(Who.TEACHER)
SELF, SELF_OR_STAFF = Rule(Who.SELF), Rule(Who.SELF_OR_STAFF)
SHEET = b"Name,Week 1\nAnn Lee,\n"

RULES = {
    "PAGE /c": Rule(Who.ANYONE),
    "PAGE /c/{code}": Rule(Who.ANYONE),
    "PAGE /classrooms": Rule(Who.USER),
    "PAGE /classrooms/{classroom_id}": MEMBER,
    "PAGE /classrooms/{classroom_id}/assignments/{assignment_id}": MEMBER,
    "GET /api/v1/classrooms": Rule(Who.USER),
    "POST /api/v1/classrooms": Rule(Who.USER, {"name": "Another"}),
    "POST /api/v1/memberships": Rule(Who.USER, {"code": "{code}"}),
    f"GET {ROOM}": MEMBER,
    f"PATCH {ROOM}": Rule(Who.TEACHER, {"name": "Renamed"}),
    f"POST {ROOM}/code": TEACHER,
    f"GET {ROOM}/members": STAFF,
    f"POST {ROOM}/members": Rule(Who.TEACHER, {"name": "New"}),
    f"PATCH {ROOM}/members/{{member_id}}": Rule(Who.TEACHER, {"name": "Ann Lee"}),
    f"POST {ROOM}/roster": Rule(Who.TEACHER, content=SHEET),
    f"POST {ROOM}/roster/sample": Rule(Who.TEACHER, content=SHEET),
    f"POST {ROOM}/slips": Rule(Who.TEACHER, {"members": []}),
    f"PUT {ROOM}/presentation": Rule(Who.STAFF, {"sandbox": "none"}, refusal=404),
    f"POST {ROOM}/presentation/attend": Rule(Who.MEMBER, refusal=409),
    f"DELETE {ROOM}/presentation": STAFF,
    f"POST {ROOM}/practice": MEMBER,
    f"GET {ROOM}/assignments": MEMBER,
    f"POST {ROOM}/assignments": Rule(Who.TEACHER, {"title": "Second"}),
    f"GET {ROOM}/grades": STAFF,
    f"GET {TASK}": MEMBER,
    f"PATCH {TASK}": Rule(Who.TEACHER, {"title": "Renamed"}),
    f"POST {TASK}/start": MEMBER,
    f"POST {TASK}/sandbox": TEACHER,
    f"POST {TASK}/handouts": TEACHER,
    f"POST {TASK}/preview": STAFF,
    f"POST {TASK}/publish": Rule(Who.TEACHER, {"handout": 2}),
    f"POST {TASK}/tests": TEACHER,
    f"GET {TASK}/push": STAFF,
    f"PUT {TASK}/preparation": Rule(Who.STAFF, {"at": "2099-01-01T09:00"}),
    f"DELETE {TASK}/preparation": STAFF,
    f"GET {TASK}/work": STAFF,
    f"GET {TASK}/grades": STAFF,
    f"GET {TASK}/zip": STAFF,
    f"POST {TASK}/gradebook/columns": Rule(Who.STAFF, content=SHEET),
    f"POST {TASK}/gradebook": Rule(Who.STAFF, content=SHEET),
    f"GET {WORK}": SELF_OR_STAFF,
    f"PATCH {WORK}": Rule(Who.STAFF, {"score": 1}),
    f"PUT {WORK}/hand": SELF,
    f"DELETE {WORK}/hand": SELF_OR_STAFF,
    f"PUT {WORK}/visit": Rule(Who.STAFF, {"mode": "watch"}),
    f"DELETE {WORK}/visit": STAFF,
    f"GET {WORK}/files": SELF_OR_STAFF,
    f"POST {WORK}/reset": Rule(Who.SELF, {"path": "main.py"}),
    f"POST {WORK}/check": Rule(Who.SELF, refusal=409),
    f"POST {WORK}/comments": Rule(Who.STAFF, {"text": "Good"}),
    f"DELETE {WORK}/comments/{{comment_id}}": STAFF,
    f"POST {WORK}/return": STAFF,
    f"POST {TASK}/return": STAFF,
    f"POST {WORK}/submissions": SELF,
    f"GET {SUBMISSION}": SELF_OR_STAFF,
    f"GET {SUBMISSION}/diff": Rule(Who.STAFF, query="?path=main.py"),
    f"POST {SUBMISSION}/fork": STAFF,
    f"POST {SUBMISSION}/regrade": STAFF,
    f"POST {TASK}/regrade": STAFF,
    f"POST {ROOM}/copy": Rule(Who.TEACHER, {"name": "Next term"}),
    f"DELETE {TASK}": TEACHER,
    f"DELETE {ROOM}": TEACHER,
}
