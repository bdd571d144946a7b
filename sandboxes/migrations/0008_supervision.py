import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("auth", "0012_alter_user_first_name_max_length"),
        ("sandboxes", "0007_events_and_attempts"),
    ]

    operations = [
        migrations.CreateModel(
            name="Supervision",
            fields=[
                (
                    "user",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="supervision",
                        serialize=False,
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="sandbox",
            name="is_supervised",
            field=models.BooleanField(
                db_default=False,
                default=False,
                help_text="Somebody else sets its rules: see `access`",
            ),
        ),
        migrations.AlterField(
            model_name="sandbox",
            name="purpose",
            field=models.CharField(
                choices=[
                    ("user", "User"),
                    ("warm", "Warm"),
                    ("reader", "Reader"),
                    ("builder", "Builder"),
                    ("scratch", "Scratch"),
                ],
                default="user",
                max_length=8,
            ),
        ),
    ]
