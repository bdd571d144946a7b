from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("classrooms", "0002_previews"),
    ]

    operations = [
        migrations.AddField(
            model_name="classroom",
            name="chosen_runtime",
            field=models.CharField(
                db_default="container", default="container", help_text="By a teacher", max_length=16
            ),
        ),
        migrations.AddField(
            model_name="classroom",
            name="required_runtime",
            field=models.CharField(
                db_default="container", default="container", help_text="By an admin", max_length=16
            ),
        ),
    ]
