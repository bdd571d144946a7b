"""Pages and sweeps make as many queries for 10,000 sandboxes and 1,000 students as for a few."""

from datetime import timedelta

import pytest
from django.contrib.auth.models import User
from django.db.backends.utils import CursorWrapper
from django.utils import timezone

from forkyard.config import config
from ide.api.root import api
from ide.classrooms import clock
from ide.classrooms import models as classes
from sandboxes import admission
from sandboxes.models import Checkpoint, Host, Sandbox, Template, TemplateVersion
from workers import reconciler, sweep, usage
from workers.cluster import balancing, losses
from workers.disks import accounting

PAGES = [
    *("/", "/classrooms", "/classrooms/room", "/classrooms/room/assignments/task"),
    *(f"/api/v1/{name}" for name in ("sandboxes", "me", "limits", "templates", "classrooms")),
    *(f"/api/v1/classrooms/room{end}" for end in ("", "/members", "/assignments", "/grades")),
    *(f"/api/v1/assignments/task{end}" for end in ("", "/work", "/grades", "/push")),
]
SWEEPS = {
    "sleep": sweep.sweep,
    "checkpoints": sweep.thin_checkpoints,
    "reconciling": reconciler.in_need,
    "accounting": accounting.measure_changed,
    "usage": usage.Sampler().sample,
    "the line": lambda: admission.admit_waiting(config().host_name),
    "balancing": balancing.balance,
    "losses": lambda: (losses.declare(), losses.take_over()),
    "classrooms": lambda: clock._look([4] * 4),
}


class School:
    def __init__(self):
        # With no room the sweep starts no warm sandbox, which would need Redis.
        self.host = Host.objects.create(name=config().host_name, pool_has_room=False)
        Host.objects.create(name="other")
        template = Template.objects.create(name="base")
        self.version = template.current = TemplateVersion.objects.create(id="v", template=template)
        template.save()
        self.teacher = User.objects.create(username="teacher")
        size = {"cpus": 1, "memory_mb": 512, "disk_mb": 512}
        self.machine = size | {"host": self.host, "template_version": self.version}
        self.room = classes.Classroom.objects.create(id="room", template=template, **size)
        self.room.members.create(user=self.teacher, role="teacher")
        due_at = timezone.now() + timedelta(days=1)
        self.task = self.room.assignments.create(id="task", hidden=[], protected=[], due_at=due_at)
        self.handout = self.task.handouts.create(
            number=1, state="ready", hidden=[], template=template, published_at=timezone.now()
        )
        self.task.change(handout=self.handout)
        self.students = 0

    def grow_to(self, students):
        """Each student has one sandbox, and the teacher nine more."""
        numbers, self.students = range(self.students, students), students
        users = User.objects.bulk_create(User(username=f"s{number}") for number in numbers)
        states = ["running", "paused", "stopped", "archived"]
        sandboxes = Sandbox.objects.bulk_create(
            Sandbox(
                owner=owner, runtime="container", state=states[n % 4], has_disk=True, **self.machine
            )
            for n, owner in enumerate([*users, *[self.teacher] * 9 * len(users)])
        )[: len(users)]
        checkpoints = Checkpoint.objects.bulk_create(
            Checkpoint(sandbox=each, kind="automatic", is_ready=True) for each in sandboxes
        )
        members = classes.Member.objects.bulk_create(
            classes.Member(classroom=self.room, user=user, role="student") for user in users
        )
        work = classes.Work.objects.bulk_create(
            classes.Work(member=member, assignment=self.task, sandbox=box, handout=self.handout)
            for member, box in zip(members, sandboxes, strict=True)
        )
        graded = {"handout": self.handout, "counts_at": timezone.now(), "state": "graded"}
        classes.Submission.objects.bulk_create(
            classes.Submission(work=each, checkpoint_id=checkpoint.id, **graded)
            for each, checkpoint in zip(work, checkpoints, strict=True)
        )


@pytest.mark.django_db(transaction=True)
def test_the_number_of_queries_does_not_grow(client, monkeypatch):
    school, queries, execute = School(), [], CursorWrapper._execute
    client.force_login(school.teacher)
    # Django's own counter sees one thread's connection, and the API uses others.
    monkeypatch.setattr(
        CursorWrapper, "_execute", lambda *call: (queries.append(call[1]), execute(*call))[1]
    )

    def count(work):
        queries.clear()
        work()
        return len(queries)

    def load(page):
        response = client.get(page, headers={"Host": "localhost"})
        assert response.status_code == 200, (page, response.content)

    def counts():
        of_pages = {page: count(lambda page=page: load(page)) for page in PAGES}
        return of_pages | {name: count(work) for name, work in SWEEPS.items()}

    school.grow_to(4)
    counts()  # The first time fills caches.
    few = counts()
    school.grow_to(1000)

    assert Sandbox.objects.count() == 10_000
    assert counts() == few
    assert 0 < max(few.values()) < 30


def test_the_schema_is_made_once_however_often_it_is_asked_for(client, monkeypatch):
    first = client.get("/api/v1/openapi.json")
    monkeypatch.setattr(api, "get_openapi_schema", lambda **_: pytest.fail("It was made again"))
    assert "/api/v1/sandboxes" in first.json()["paths"]
    assert client.get("/api/v1/openapi.json").content == first.content
