"""Telling readers' networks apart, without keeping their addresses."""

import hmac
import ipaddress
from contextlib import suppress

from allauth.core.internal.httpkit import get_client_ip
from django.core.exceptions import ImproperlyConfigured
from django.http import HttpRequest

from sandboxes import sealing


def key_of(request: HttpRequest) -> str:
    try:
        address = get_client_ip(request) or ""
    except ImproperlyConfigured:  # It did not come through every trusted proxy.
        address = request.META.get("REMOTE_ADDR", "")
    with suppress(ValueError):
        parsed = ipaddress.ip_address(address)
        # Whoever has one IPv6 address has the whole /64.
        if isinstance(parsed, ipaddress.IPv6Address):
            address = str(parsed.ipv4_mapped or ipaddress.ip_network((parsed, 64), strict=False))
    key = sealing.derived_key("readers' addresses")
    return hmac.digest(key, address.encode(), "sha256")[:16].hex()
