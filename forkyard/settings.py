"""Django's settings. Operators set FORKYARD_* variables instead: see forkyard.config."""

from typing import Any
from urllib.parse import urlsplit

import dj_database_url

from forkyard import logs
from forkyard.config import TEMPLATES_DIR, config

_config = config()
_https = _config.url.startswith("https://")

# Linters and `makemigrations` load these settings with no data folder. Django refuses to sign
# anything with an empty key.
SECRET_KEY = _config.secret_key if _config.has_secret_key else ""
DEBUG = False

_host = urlsplit(_config.url).hostname or "localhost"
ALLOWED_HOSTS = [f"[{_host}]" if ":" in _host else _host, "localhost", "127.0.0.1", "[::1]"]
CSRF_TRUSTED_ORIGINS = [_config.url]
ALLAUTH_TRUSTED_PROXY_COUNT = _config.trusted_proxies
if _https and _config.trusted_proxies:
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
SECURE_HSTS_SECONDS = 365 * 86_400 if _https else 0
SILENCED_SYSTEM_CHECKS = [
    "security.W008",  # The proxy ends TLS, so redirecting to it is its job.
    # Both would bind names that may not be this server's.
    *("security.W005", "security.W021"),
]

# Browsers share cookies between the ports of one host.
# With the prefix, a preview on a subdomain cannot plant a cookie of the same name.
_prefix = "__Host-" if _https else ""
SESSION_COOKIE_NAME = f"{_prefix}forkyard_session_{_config.instance}"
CSRF_COOKIE_NAME = f"{_prefix}forkyard_csrf_{_config.instance}"
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = _https
CSRF_COOKIE_HTTPONLY = True

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "sandboxes",
    "workers.blobs",
    "ide",
    "ide.accounts",
    "ide.api",
    "ide.classrooms",
    "ide.e2b",
    "ide.embeds",
    "allauth",
    "allauth.account",
]

MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "servestatic.middleware.ServeStaticMiddleware",
    "ide.server.policy.middleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "allauth.account.middleware.AccountMiddleware",
]

ROOT_URLCONF = "ide.urls"
ASGI_APPLICATION = "ide.asgi.application"

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [TEMPLATES_DIR / "pages"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ]
        },
    }
]

STATIC_URL = "/static/"
SERVESTATIC_USE_FINDERS = True
SERVESTATIC_AUTOREFRESH = False
SERVESTATIC_IMMUTABLE_FILE_TEST = r"^/static/app/assets/"

_sqlite: dict[str, Any] = {
    "ENGINE": "django.db.backends.sqlite3",
    "NAME": _config.sqlite_path,
    "OPTIONS": {
        # A deferred transaction that later writes fails at once instead of waiting its turn.
        "transaction_mode": "IMMEDIATE",
        "timeout": 30,
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL",
    },
}
_postgres_options = {
    # A host that is cut off must find out, and must not keep the rows that it has locked.
    "connect_timeout": 5,
    "tcp_user_timeout": 10_000,
    "keepalives_idle": 5,
    "keepalives_interval": 2,
    "options": f"-c idle_in_transaction_session_timeout={max(_config.host_timeout_s // 3, 5)}s",
}
DATABASES = {"default": _sqlite}
if _config.database_url:
    _postgres: dict[str, Any] = dict(
        dj_database_url.parse(_config.database_url, "forkyard.postgresql")
    )
    DATABASES["default"] = _postgres | {"OPTIONS": _postgres_options | _postgres.get("OPTIONS", {})}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

CACHES = {
    "default": {
        "BACKEND": "django.core.cache.backends.redis.RedisCache",
        "LOCATION": _config.redis_url,
    }
}
# The standard layer times out when idle and drops bursts; the pub/sub layer does neither.
CHANNEL_LAYERS = {
    "default": {
        "BACKEND": "channels_redis.pubsub.RedisPubSubChannelLayer",
        "CONFIG": {"hosts": [_config.redis_url], "prefix": "forkyard"},
    }
}

USE_TZ = True
TIME_ZONE = "UTC"
USE_I18N = False

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "text": {"()": "forkyard.logs.TextFormatter"},
        "json": {"()": "forkyard.logs.JsonFormatter"},
    },
    "handlers": {
        "stderr": {
            "class": "logging.StreamHandler",
            "formatter": _config.log_format,
            "filters": [logs.without_path],
        }
    },
    "root": {"handlers": ["stderr"], "level": _config.log_level},
    "loggers": {
        "django": {"handlers": [], "level": _config.log_level},
        # A 4xx answer is the caller's news, not the operator's.
        "django.request": {"level": "ERROR"},
        "django.security.DisallowedHost": {"level": "CRITICAL"},
        # Two lines for each task, several times a second.
        "celery": {"level": "ERROR" if _config.log_level == "ERROR" else "WARNING"},
    },
}

from ide.accounts.settings import *  # noqa: E402, F403

INSTALLED_APPS += OIDC_APPS  # noqa: F405
