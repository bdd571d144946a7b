from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("sandboxes", "0008_supervision"),
    ]

    operations = [
        migrations.AddField(
            model_name="host",
            name="has_spare",
            field=models.BooleanField(
                db_default=True,
                default=True,
                help_text="Memory and disk that anonymous forks may have",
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
                    ("embed", "Embed"),
                ],
                default="user",
                max_length=8,
            ),
        ),
    ]
