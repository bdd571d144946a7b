"""Checking a webhook, as Standard Webhooks lays down."""

import base64
import hmac
import json
import re
import time
from collections.abc import Mapping
from typing import Any

from forkyard.client.errors import InvalidSignature, NotConfigured


def verify_webhook(
    secret: str, headers: Mapping[str, str], body: bytes | str, *, tolerance_s: float = 300
) -> dict[str, Any]:
    """The JSON of a delivery, if it was signed with `secret` in the last `tolerance_s`.

    `body` must be just as it arrived. A retry repeats the `webhook-id` header.
    """
    try:
        key = base64.b64decode(secret.strip().removeprefix("whsec_"), validate=True)
    except ValueError:
        key = b""
    if not key:
        raise NotConfigured("invalid_secret", "A webhook's secret is whsec_ and then Base64.")
    named = {name.lower(): value for name, value in headers.items()}
    try:
        message_id, sent_at, signatures = (
            named[f"webhook-{part}"] for part in ("id", "timestamp", "signature")
        )
    except KeyError as missing:
        raise InvalidSignature("missing_header", f"There is no {missing} header.") from None
    if not re.fullmatch(r"[0-9]{1,12}", sent_at) or abs(time.time() - int(sent_at)) > tolerance_s:
        raise InvalidSignature("stale_webhook", f"It was not sent within {tolerance_s} s of now.")
    content = body if isinstance(body, bytes) else _encoded(body)
    digest = hmac.digest(key, _encoded(f"{message_id}.{sent_at}.") + content, "sha256")
    expected = b"v1," + base64.b64encode(digest)
    if not any(hmac.compare_digest(expected, each) for each in _encoded(signatures).split()):
        raise InvalidSignature("invalid_signature", "It was not signed with this secret.")
    message: dict[str, Any] = json.loads(content)
    return message


def _encoded(text: str) -> bytes:
    return text.encode(errors="replace")
