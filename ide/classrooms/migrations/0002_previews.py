from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("classrooms", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="work",
            name="is_preview",
            field=models.BooleanField(default=False, help_text="So it may be thrown away"),
        ),
    ]
