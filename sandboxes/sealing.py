"""Encryption under keys that follow from the server's secret key, one for each purpose."""

import base64
import hmac
from functools import cache

from cryptography.fernet import Fernet

from forkyard.config import config


def derived_key(purpose: str) -> bytes:
    return hmac.digest(config().secret_key.encode(), f"forkyard {purpose}".encode(), "sha256")


@cache
def cipher(purpose: str) -> Fernet:
    return Fernet(base64.urlsafe_b64encode(derived_key(purpose)))
