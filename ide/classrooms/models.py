from typing import Any

from django.contrib.auth.models import User
from django.db import models
from django.dispatch import receiver
from django.utils import timezone

from forkyard.config import config
from sandboxes import runtimes
from sandboxes.models import Sandbox, Share, Template, new_id

NAME_LENGTH = 120


class Row(models.Model):
    id = models.CharField(primary_key=True, max_length=12, default=new_id)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return self.id

    def change(self, **fields: Any) -> None:
        """Save these fields and no others, which somebody else may have changed."""
        for field, value in fields.items():
            setattr(self, field, value)
        type(self)._default_manager.filter(pk=self.pk).update(**fields)


class Job(Row):
    """A row on which `clock` does work."""

    claimed_until = models.DateTimeField(default=timezone.now, help_text="By some web process")

    class Meta:
        abstract = True


class Classroom(Row):
    name = models.CharField(max_length=NAME_LENGTH)
    code = models.CharField(max_length=8, unique=True)
    is_open = models.BooleanField(default=True, help_text="To those who have its code")
    time_zone = models.CharField(max_length=64, default="UTC")
    template = models.ForeignKey(Template, models.SET_NULL, null=True, related_name="+")
    cpus = models.FloatField()
    memory_mb = models.PositiveIntegerField()
    disk_mb = models.PositiveIntegerField()
    network = models.JSONField(default=dict)
    presented = models.ForeignKey(Sandbox, models.SET_NULL, null=True, related_name="+")
    chosen_runtime = models.CharField(
        max_length=16, db_default="container", default="container", help_text="By a teacher"
    )
    required_runtime = models.CharField(
        max_length=16, db_default="container", default="container", help_text="By an admin"
    )

    @property
    def least_runtime(self) -> str:
        return runtimes.at_least(self.required_runtime, config().classroom_runtime)

    @property
    def runtime(self) -> str:
        """Of everything that holds or runs its students' work."""
        return runtimes.at_least(self.chosen_runtime, self.least_runtime)


@receiver(runtimes.supervised)
def _runtime_of_work(sandbox: Sandbox, **_: Any) -> str | None:
    classroom = Classroom.objects.filter(members__work__sandbox=sandbox).first()
    return classroom.runtime if classroom else None


class Role(models.TextChoices):
    """Strongest first."""

    TEACHER = "teacher"
    ASSISTANT = "assistant"
    STUDENT = "student"


class Member(Row):
    classroom = models.ForeignKey(Classroom, models.CASCADE, related_name="members")
    user = models.ForeignKey(User, models.CASCADE, related_name="memberships")
    role = models.CharField(max_length=16, choices=Role)
    made_account = models.BooleanField(default=False, help_text="So it may reset the password")
    # What a roster said, by which the next one and a gradebook find them.
    name = models.CharField(max_length=NAME_LENGTH)
    username = models.CharField(max_length=254, blank=True)
    email = models.CharField(max_length=254, blank=True)
    student_id = models.CharField(max_length=254, blank=True)
    removed_at = models.DateTimeField(null=True, help_text="Their work stays")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["classroom", "user"], name="one_member")]

    @property
    def is_staff(self) -> bool:
        return self.role != Role.STUDENT


class Assignment(Row):
    classroom = models.ForeignKey(Classroom, models.CASCADE, related_name="assignments")
    title = models.CharField(max_length=NAME_LENGTH)
    instructions = models.TextField(blank=True)
    source = models.ForeignKey(Sandbox, models.SET_NULL, null=True, related_name="assignments")
    hidden = models.JSONField(help_text="Patterns of the files that only grading gets")
    protected = models.JSONField(help_text="Patterns of those that grading takes from the handout")
    checks = models.JSONField(default=list, help_text="Each a `checks.Check`")
    time_limit_s = models.PositiveIntegerField(default=120)
    manual_points = models.FloatField(default=0)
    due_at = models.DateTimeField(null=True)
    accepts_late = models.BooleanField(default=True)
    shows_scores_at_once = models.BooleanField(default=False)
    handout = models.ForeignKey(
        "Handout", models.SET_NULL, null=True, related_name="+", help_text="The published one"
    )
    prepare_at = models.DateTimeField(null=True)


class Handout(Job):
    """The teacher's disk at one instant, as students get it."""

    class State(models.TextChoices):
        BUILDING = "building"
        READY = "ready"
        FAILED = "failed"

    assignment = models.ForeignKey(Assignment, models.CASCADE, related_name="handouts")
    number = models.PositiveIntegerField()
    state = models.CharField(max_length=16, choices=State, default=State.BUILDING)
    problem = models.TextField(blank=True)
    template = models.ForeignKey(Template, models.SET_NULL, null=True, related_name="handouts")
    folder = models.TextField(blank=True)
    hidden = models.JSONField(help_text="The assignment's patterns when it was made")
    hidden_files = models.JSONField(default=list)
    left_out = models.JSONField(default=list)
    published_at = models.DateTimeField(null=True)
    note = models.TextField(blank=True)
    command = models.TextField(blank=True, help_text="Run in each sandbox that takes it as a fix")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["assignment", "number"], name="one_handout")]


class Contents(models.Model):
    """A handout's bulk, apart so that it is fetched only when needed."""

    handout = models.OneToOneField(Handout, models.CASCADE, primary_key=True)
    format = models.PositiveIntegerField(default=1)
    files = models.JSONField(help_text="Each project file's `projects.Entry`, by its path")
    hidden_tar = models.BinaryField()

    def __str__(self) -> str:
        return self.handout_id


class Work(Job):
    """One member's part in an assignment, or with none their practice sandbox."""

    member = models.ForeignKey(Member, models.CASCADE, related_name="work")
    assignment = models.ForeignKey(Assignment, models.CASCADE, null=True, related_name="work")
    sandbox = models.OneToOneField(Sandbox, models.SET_NULL, null=True, related_name="work")
    handout = models.ForeignKey(
        Handout, models.SET_NULL, null=True, related_name="work", help_text="The last it took"
    )
    is_preview = models.BooleanField(default=False, help_text="So it may be thrown away")
    opened_at = models.DateTimeField(null=True)
    wake_at = models.DateTimeField(null=True, help_text="Prepare class has yet to wake it")
    woken_at = models.DateTimeField(null=True)
    wake_problem = models.TextField(blank=True)
    hand_raised_at = models.DateTimeField(null=True)
    question = models.TextField(blank=True)

    checked = models.JSONField(null=True, help_text="The student's last run of the visible tests")
    checked_at = models.DateTimeField(null=True)
    most_passed = models.PositiveIntegerField(default=0)
    fruitless_runs = models.PositiveIntegerField(default=0)

    extended_to = models.DateTimeField(null=True)
    collected_for = models.DateTimeField(null=True, help_text="The last deadline that was seen to")
    collect_after = models.DateTimeField(null=True, help_text="Collecting it failed before")
    chosen = models.ForeignKey("Submission", models.SET_NULL, null=True, related_name="+")
    overrides = models.JSONField(default=dict, help_text="Points, by a test's key")
    total_override = models.FloatField(null=True)
    returned = models.JSONField(null=True, help_text="The `marks.Returned` that the student sees")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["member", "assignment"], name="one_work"),
            models.UniqueConstraint(
                fields=["member"], condition=models.Q(assignment=None), name="one_practice"
            ),
        ]


class Update(Row):
    """What a fix did to one student's files."""

    work = models.ForeignKey(Work, models.CASCADE, related_name="updates")
    handout = models.ForeignKey(Handout, models.CASCADE, related_name="updates")
    checkpoint_id = models.CharField(max_length=12, blank=True)
    files = models.JSONField(default=list, help_text="Each an `updates.UpdatedFile`")
    is_applied = models.BooleanField(default=False)
    problem = models.TextField(blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["work", "handout"], name="one_update")]


class Submission(Job):
    class State(models.TextChoices):
        WAITING = "waiting"
        GRADED = "graded"
        FAILED = "failed"

    work = models.ForeignKey(Work, models.CASCADE, related_name="submissions")
    checkpoint_id = models.CharField(max_length=12)
    handout = models.ForeignKey(Handout, models.CASCADE, related_name="submissions")
    is_automatic = models.BooleanField(default=False)
    counts_at = models.DateTimeField(help_text="Its time, or the deadline that it was taken for")
    state = models.CharField(max_length=16, choices=State, default=State.WAITING, db_index=True)
    round = models.PositiveIntegerField(default=0, help_text="A regrade voids one under way")
    tries = models.PositiveIntegerField(default=0)
    problem = models.TextField(blank=True)
    changes = models.JSONField(default=dict, help_text="Added, modified or deleted, by path")
    results = models.JSONField(default=dict, help_text="Each a `checks.Result`, by a test's key")


class Comment(Row):
    work = models.ForeignKey(Work, models.CASCADE, related_name="comments")
    author = models.ForeignKey(Member, models.CASCADE, related_name="+")
    text = models.TextField()
    path = models.TextField(blank=True)
    line = models.PositiveIntegerField(null=True)


class Visit(Row):
    """Why somebody has a role in a sandbox: they visit a student, or watch a presentation."""

    share = models.OneToOneField(Share, models.CASCADE, related_name="+")
    member = models.ForeignKey(Member, models.CASCADE, related_name="visits")
    work = models.ForeignKey(Work, models.CASCADE, null=True, related_name="visits")
    seen_at = models.DateTimeField(default=timezone.now)
