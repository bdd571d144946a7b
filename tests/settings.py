"""Settings for the tests that run Django in their own process."""

import atexit
import os
import shutil
import tempfile
from pathlib import Path

import dj_database_url

from tests.support import services

_data_dir = Path(tempfile.mkdtemp(prefix="forkyard-unit-"))
atexit.register(shutil.rmtree, _data_dir, ignore_errors=True)
(_data_dir / "app").mkdir()
(_data_dir / "app/secret.key").write_text("a key for tests")
os.environ["FORKYARD_DATA_DIR"] = str(_data_dir)

from forkyard.settings import *  # noqa: E402, F403

if _postgresql := services.shared_postgresql():
    DATABASES = {
        "default": dj_database_url.parse(_postgresql.url("postgres"), "forkyard.postgresql")
    }
CACHES = {"default": {"BACKEND": "django.core.cache.backends.locmem.LocMemCache"}}
CHANNEL_LAYERS = {"default": {"BACKEND": "channels.layers.InMemoryChannelLayer"}}
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
