"""A classroom, driven over REST."""

from dataclasses import dataclass

import httpx

from tests.support.rest import sh
from tests.support.server import eventually

DOUBLING = "n = int(input())\n\n\n\nprint(n)\n"
SOLVED = DOUBLING.replace("print(n)", "print(2 * n)")


def ok(response):
    assert response.is_success, response.text
    return response.json() if response.content else None


def output_check(name, stdin, expected, **more):
    given = {"name": name, "stdin": stdin, "expected": expected}
    return {"kind": "output", "command": "python main.py", **given, **more}


def write(api, sandbox, files):
    for path, text in files.items():
        ok(api.put(f"/sandboxes/{sandbox['id']}/files", params={"path": path}, content=text))


@dataclass
class Student:
    api: httpx.Client
    work: dict | None = None

    @property
    def url(self):
        return f"/work/{self.work['id']}"

    @property
    def sandbox(self):
        return self.work["sandbox"]

    def start(self, assignment, files=None):
        self.work = ok(self.api.post(f"/assignments/{assignment['id']}/start"))
        self.write(files or {})
        return self

    def write(self, files):
        write(self.api, self.sandbox, files)

    def sh(self, command):
        return sh(self.api, self.sandbox, command)

    def read(self):
        return ok(self.api.get(self.url))

    def submit(self):
        return ok(self.api.post(f"{self.url}/submissions"))["submissions"][0]

    def graded(self):
        def finished():
            work = self.read()
            states = {submission["state"] for submission in work["submissions"]}
            return work if states and "waiting" not in states else None

        return eventually(finished, 120)


class Class:
    def __init__(self, server, teacher, **settings):
        self.server, self.teacher = server, teacher
        self.record = ok(teacher.post("/classrooms", json={"name": "CS 1", **settings}))
        self.url = f"/classrooms/{self.record['id']}"

    def enrol(self, name):
        api = self.server.client(self.server.new_user())
        ok(api.post("/memberships", json={"code": self.record["settings"]["code"], "name": name}))
        return Student(api)

    def assign(self, files, **fields):
        """Unpublished. Its `source` is the teacher's sandbox."""
        made = ok(self.teacher.post(f"{self.url}/assignments", json={"title": "Loops", **fields}))
        made |= {"source": {"id": made["setup"]["sandbox_id"]}, "api": f"/assignments/{made['id']}"}
        write(self.teacher, made["source"], files)
        return made

    def publish(self, assignment, **body):
        return ok(self.teacher.post(f"{assignment['api']}/publish", json=body))

    def grid(self, assignment):
        rows = ok(self.teacher.get(f"{assignment['api']}/work"))["items"]
        return {row["name"]: row for row in rows}
