import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import sandboxes.models.ids


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("sandboxes", "0008_supervision"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Handout",
            fields=[
                (
                    "id",
                    models.CharField(
                        default=sandboxes.models.ids.new_id,
                        max_length=12,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "claimed_until",
                    models.DateTimeField(
                        default=django.utils.timezone.now, help_text="By some web process"
                    ),
                ),
                ("number", models.PositiveIntegerField()),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("building", "Building"),
                            ("ready", "Ready"),
                            ("failed", "Failed"),
                        ],
                        default="building",
                        max_length=16,
                    ),
                ),
                ("problem", models.TextField(blank=True)),
                ("folder", models.TextField(blank=True)),
                (
                    "hidden",
                    models.JSONField(help_text="The assignment's patterns when it was made"),
                ),
                ("hidden_files", models.JSONField(default=list)),
                ("left_out", models.JSONField(default=list)),
                ("published_at", models.DateTimeField(null=True)),
                ("note", models.TextField(blank=True)),
                (
                    "command",
                    models.TextField(
                        blank=True, help_text="Run in each sandbox that takes it as a fix"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Classroom",
            fields=[
                (
                    "id",
                    models.CharField(
                        default=sandboxes.models.ids.new_id,
                        max_length=12,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("name", models.CharField(max_length=120)),
                ("code", models.CharField(max_length=8, unique=True)),
                (
                    "is_open",
                    models.BooleanField(default=True, help_text="To those who have its code"),
                ),
                ("time_zone", models.CharField(default="UTC", max_length=64)),
                ("cpus", models.FloatField()),
                ("memory_mb", models.PositiveIntegerField()),
                ("disk_mb", models.PositiveIntegerField()),
                ("network", models.JSONField(default=dict)),
                (
                    "presented",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="sandboxes.sandbox",
                    ),
                ),
                (
                    "template",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="sandboxes.template",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Assignment",
            fields=[
                (
                    "id",
                    models.CharField(
                        default=sandboxes.models.ids.new_id,
                        max_length=12,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("title", models.CharField(max_length=120)),
                ("instructions", models.TextField(blank=True)),
                (
                    "hidden",
                    models.JSONField(help_text="Patterns of the files that only grading gets"),
                ),
                (
                    "protected",
                    models.JSONField(
                        help_text="Patterns of those that grading takes from the handout"
                    ),
                ),
                ("checks", models.JSONField(default=list, help_text="Each a `checks.Check`")),
                ("time_limit_s", models.PositiveIntegerField(default=120)),
                ("manual_points", models.FloatField(default=0)),
                ("due_at", models.DateTimeField(null=True)),
                ("accepts_late", models.BooleanField(default=True)),
                ("shows_scores_at_once", models.BooleanField(default=False)),
                ("prepare_at", models.DateTimeField(null=True)),
                (
                    "source",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="assignments",
                        to="sandboxes.sandbox",
                    ),
                ),
                (
                    "classroom",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="assignments",
                        to="classrooms.classroom",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Contents",
            fields=[
                (
                    "handout",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        serialize=False,
                        to="classrooms.handout",
                    ),
                ),
                ("format", models.PositiveIntegerField(default=1)),
                (
                    "files",
                    models.JSONField(help_text="Each project file's `projects.Entry`, by its path"),
                ),
                ("hidden_tar", models.BinaryField()),
            ],
        ),
        migrations.AddField(
            model_name="handout",
            name="assignment",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="handouts",
                to="classrooms.assignment",
            ),
        ),
        migrations.AddField(
            model_name="handout",
            name="template",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="handouts",
                to="sandboxes.template",
            ),
        ),
        migrations.AddField(
            model_name="assignment",
            name="handout",
            field=models.ForeignKey(
                help_text="The published one",
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="classrooms.handout",
            ),
        ),
        migrations.CreateModel(
            name="Member",
            fields=[
                (
                    "id",
                    models.CharField(
                        default=sandboxes.models.ids.new_id,
                        max_length=12,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "role",
                    models.CharField(
                        choices=[
                            ("teacher", "Teacher"),
                            ("assistant", "Assistant"),
                            ("student", "Student"),
                        ],
                        max_length=16,
                    ),
                ),
                (
                    "made_account",
                    models.BooleanField(default=False, help_text="So it may reset the password"),
                ),
                ("name", models.CharField(max_length=120)),
                ("username", models.CharField(blank=True, max_length=254)),
                ("email", models.CharField(blank=True, max_length=254)),
                ("student_id", models.CharField(blank=True, max_length=254)),
                ("removed_at", models.DateTimeField(help_text="Their work stays", null=True)),
                (
                    "classroom",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="members",
                        to="classrooms.classroom",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="memberships",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Submission",
            fields=[
                (
                    "id",
                    models.CharField(
                        default=sandboxes.models.ids.new_id,
                        max_length=12,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "claimed_until",
                    models.DateTimeField(
                        default=django.utils.timezone.now, help_text="By some web process"
                    ),
                ),
                ("checkpoint_id", models.CharField(max_length=12)),
                ("is_automatic", models.BooleanField(default=False)),
                (
                    "counts_at",
                    models.DateTimeField(
                        help_text="Its time, or the deadline that it was taken for"
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("waiting", "Waiting"),
                            ("graded", "Graded"),
                            ("failed", "Failed"),
                        ],
                        db_index=True,
                        default="waiting",
                        max_length=16,
                    ),
                ),
                (
                    "round",
                    models.PositiveIntegerField(
                        default=0, help_text="A regrade voids one under way"
                    ),
                ),
                ("tries", models.PositiveIntegerField(default=0)),
                ("problem", models.TextField(blank=True)),
                (
                    "changes",
                    models.JSONField(default=dict, help_text="Added, modified or deleted, by path"),
                ),
                (
                    "results",
                    models.JSONField(
                        default=dict, help_text="Each a `checks.Result`, by a test's key"
                    ),
                ),
                (
                    "handout",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="submissions",
                        to="classrooms.handout",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Work",
            fields=[
                (
                    "id",
                    models.CharField(
                        default=sandboxes.models.ids.new_id,
                        max_length=12,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "claimed_until",
                    models.DateTimeField(
                        default=django.utils.timezone.now, help_text="By some web process"
                    ),
                ),
                ("opened_at", models.DateTimeField(null=True)),
                (
                    "wake_at",
                    models.DateTimeField(help_text="Prepare class has yet to wake it", null=True),
                ),
                ("woken_at", models.DateTimeField(null=True)),
                ("wake_problem", models.TextField(blank=True)),
                ("hand_raised_at", models.DateTimeField(null=True)),
                ("question", models.TextField(blank=True)),
                (
                    "checked",
                    models.JSONField(
                        help_text="The student's last run of the visible tests", null=True
                    ),
                ),
                ("checked_at", models.DateTimeField(null=True)),
                ("most_passed", models.PositiveIntegerField(default=0)),
                ("fruitless_runs", models.PositiveIntegerField(default=0)),
                ("extended_to", models.DateTimeField(null=True)),
                (
                    "collected_for",
                    models.DateTimeField(help_text="The last deadline that was seen to", null=True),
                ),
                (
                    "collect_after",
                    models.DateTimeField(help_text="Collecting it failed before", null=True),
                ),
                ("overrides", models.JSONField(default=dict, help_text="Points, by a test's key")),
                ("total_override", models.FloatField(null=True)),
                (
                    "returned",
                    models.JSONField(
                        help_text="The `marks.Returned` that the student sees", null=True
                    ),
                ),
                (
                    "assignment",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="work",
                        to="classrooms.assignment",
                    ),
                ),
                (
                    "chosen",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="classrooms.submission",
                    ),
                ),
                (
                    "handout",
                    models.ForeignKey(
                        help_text="The last it took",
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="work",
                        to="classrooms.handout",
                    ),
                ),
                (
                    "member",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="work",
                        to="classrooms.member",
                    ),
                ),
                (
                    "sandbox",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="work",
                        to="sandboxes.sandbox",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Visit",
            fields=[
                (
                    "id",
                    models.CharField(
                        default=sandboxes.models.ids.new_id,
                        max_length=12,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("seen_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "member",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="visits",
                        to="classrooms.member",
                    ),
                ),
                (
                    "share",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="sandboxes.share",
                    ),
                ),
                (
                    "work",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="visits",
                        to="classrooms.work",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Update",
            fields=[
                (
                    "id",
                    models.CharField(
                        default=sandboxes.models.ids.new_id,
                        max_length=12,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("checkpoint_id", models.CharField(blank=True, max_length=12)),
                (
                    "files",
                    models.JSONField(default=list, help_text="Each an `updates.UpdatedFile`"),
                ),
                ("is_applied", models.BooleanField(default=False)),
                ("problem", models.TextField(blank=True)),
                (
                    "handout",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="updates",
                        to="classrooms.handout",
                    ),
                ),
                (
                    "work",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="updates",
                        to="classrooms.work",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="submission",
            name="work",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="submissions",
                to="classrooms.work",
            ),
        ),
        migrations.CreateModel(
            name="Comment",
            fields=[
                (
                    "id",
                    models.CharField(
                        default=sandboxes.models.ids.new_id,
                        max_length=12,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("text", models.TextField()),
                ("path", models.TextField(blank=True)),
                ("line", models.PositiveIntegerField(null=True)),
                (
                    "author",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="classrooms.member",
                    ),
                ),
                (
                    "work",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="comments",
                        to="classrooms.work",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.AddConstraint(
            model_name="handout",
            constraint=models.UniqueConstraint(fields=("assignment", "number"), name="one_handout"),
        ),
        migrations.AddConstraint(
            model_name="member",
            constraint=models.UniqueConstraint(fields=("classroom", "user"), name="one_member"),
        ),
        migrations.AddConstraint(
            model_name="work",
            constraint=models.UniqueConstraint(fields=("member", "assignment"), name="one_work"),
        ),
        migrations.AddConstraint(
            model_name="work",
            constraint=models.UniqueConstraint(
                condition=models.Q(("assignment", None)), fields=("member",), name="one_practice"
            ),
        ),
        migrations.AddConstraint(
            model_name="update",
            constraint=models.UniqueConstraint(fields=("work", "handout"), name="one_update"),
        ),
    ]
