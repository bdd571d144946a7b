"""Secrets that are handed out once and kept only as a hash."""

import hashlib
import secrets

from django.urls import reverse

from forkyard.config import config


def new_id() -> str:
    return secrets.token_hex(6)


def is_id(text: str) -> bool:
    """Ask before querying with an id from a URL: PostgreSQL refuses some characters."""
    return text.isascii() and text.isalnum()


def new_token() -> str:
    return secrets.token_hex(20)


def digest(token: str) -> str:
    # 160 random bits cannot be guessed, so a slow or salted hash would add nothing.
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


def token_url(route: str, token: str, urlconf: str | None = None) -> str:
    return config().url + reverse(route, urlconf, args=[token])
