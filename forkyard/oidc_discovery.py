"""Asking an OpenID Connect provider about itself, for each sign-in and for `forkyard doctor`."""

import ssl
from functools import partial
from typing import Any
from urllib.parse import quote

import requests

from forkyard.oidc import Oidc, is_protected

TIMEOUT_S = 10
_ENDPOINTS = ("authorization_endpoint", "token_endpoint", "jwks_uri")


class ProviderFault(Exception):
    """Says what is wrong, for the operator."""


def session() -> requests.Session:
    made = requests.Session()
    # A company's own authority is in the system's list, and not in the one that requests carries.
    system = ssl.get_default_verify_paths()
    made.verify = system.cafile or system.capath or True
    vars(made)["request"] = partial(made.request, timeout=TIMEOUT_S)
    return made


def discover(settings: Oidc) -> dict[str, Any]:
    url = f"{settings.issuer.rstrip('/')}/.well-known/openid-configuration"
    status, document = _ask("GET", url)
    if status != 200 or "issuer" not in document:
        raise ProviderFault(f"{url} answered {status}, with no OpenID configuration")
    if document["issuer"] != settings.issuer:
        raise ProviderFault(
            f"the provider calls itself {document['issuer']!r}, not {settings.issuer!r}"
        )
    for name in (*_ENDPOINTS, *document.keys() & {"userinfo_endpoint"}):
        if not is_protected(document.get(name)):
            raise ProviderFault(f"its {name} is {document.get(name)!r}, not an https:// address")
    return document


def basic_password(settings: Oidc, document: dict[str, Any]) -> str | None:
    """The secret as HTTP Basic must carry it (RFC 6749, 2.3.1), unless it goes in the form."""
    offered = document.get("token_endpoint_auth_methods_supported") or ()
    method = settings.client_auth
    if method == "auto":
        method = "post" if "client_secret_post" in offered else "basic"
    return (
        quote(settings.client_secret, "") if settings.client_secret and method == "basic" else None
    )


def check(settings: Oidc) -> None:
    """A provider looks at the client before the code, so a made-up code tests the client."""
    document = discover(settings)
    form = {
        "grant_type": "authorization_code",
        "code": "forkyard-doctor",
        "code_verifier": "a" * 43,
        "redirect_uri": settings.callback_url,
    }
    if password := basic_password(settings, document):
        options: dict[str, Any] = {"data": form, "auth": (settings.client_id, password)}
    else:
        client = {"client_id": settings.client_id, "client_secret": settings.client_secret or None}
        options = {"data": form | client}
    status, answer = _ask("POST", document["token_endpoint"], **options)
    if status == 401 or answer.get("error") in ("invalid_client", "unauthorized_client"):
        reason = answer.get("error_description") or answer.get("error") or status
        raise ProviderFault(f"the provider refuses this client's id or secret: {reason}")


def _ask(method: str, url: str, **options: Any) -> tuple[int, dict[str, Any]]:
    try:
        with session() as connection:
            response = connection.request(method, url, **options)
    except requests.RequestException as error:
        cause: BaseException = error
        while deeper := cause.__cause__ or cause.__context__:
            cause = deeper
        raise ProviderFault(f"{url} cannot be reached: {cause}") from None
    try:
        document = response.json()
    except ValueError:
        document = None
    return response.status_code, document if isinstance(document, dict) else {}
