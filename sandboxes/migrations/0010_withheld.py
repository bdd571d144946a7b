from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("sandboxes", "0009_anonymous_forks"),
    ]

    operations = [
        migrations.AddField(
            model_name="sandbox",
            name="is_withheld",
            field=models.BooleanField(
                db_default=False,
                default=False,
                help_text="From its owner, by whoever supervises it",
            ),
        ),
    ]
