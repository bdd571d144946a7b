"""The settings for signing in through an OpenID Connect provider."""

from dataclasses import dataclass, field
from functools import cache
from urllib.parse import urlsplit

from forkyard.config import SetupError, config
from forkyard.variables import read_choice, read_text
from sandboxes.network import rules

CALLBACK_PATH = "oidc/callback"


@dataclass(frozen=True)
class Oidc:
    issuer: str
    client_id: str
    client_secret: str = field(repr=False)
    client_auth: str
    name: str
    scopes: tuple[str, ...]
    open_signup: bool
    email_domains: frozenset[str]
    groups_claim: str
    user_groups: frozenset[str]
    admin_groups: frozenset[str]
    passwords: bool

    @property
    def callback_url(self) -> str:
        return f"{config().url}/{CALLBACK_PATH}"


@cache
def oidc() -> Oidc | None:
    issuer, client_id = read_text("OIDC_ISSUER"), read_text("OIDC_CLIENT_ID")
    passwords = read_choice("OIDC_PASSWORDS", "on", "off") == "on"
    if issuer is None:
        if client_id or not passwords:
            given = "FORKYARD_OIDC_CLIENT_ID" if client_id else "FORKYARD_OIDC_PASSWORDS=off"
            raise SetupError(f"{given} needs FORKYARD_OIDC_ISSUER.")
        return None
    if client_id is None:
        raise SetupError("FORKYARD_OIDC_ISSUER needs FORKYARD_OIDC_CLIENT_ID.")
    if not is_protected(issuer) or "/.well-known/" in issuer:
        raise SetupError(
            "FORKYARD_OIDC_ISSUER must be an https:// address without /.well-known/, such as "
            f"https://id.example.org/realms/school, not {issuer!r}. Only loopback may use http://."
        )
    scopes = (read_text("OIDC_SCOPES") or "profile email").replace(",", " ").split()
    return Oidc(
        issuer=issuer,
        client_id=client_id,
        client_secret=read_text("OIDC_CLIENT_SECRET") or "",
        client_auth=read_choice("OIDC_CLIENT_AUTH", "auto", "basic", "post"),
        name=read_text("OIDC_NAME") or "single sign-on",
        scopes=("openid", *scopes),
        open_signup=read_choice("OIDC_OPEN_SIGNUP", "false", "true", "0", "1") in ("true", "1"),
        email_domains=frozenset(name.lower().lstrip("@") for name in _list("OIDC_EMAIL_DOMAINS")),
        groups_claim=read_text("OIDC_GROUPS_CLAIM") or "groups",
        user_groups=_list("OIDC_USER_GROUPS"),
        admin_groups=_list("OIDC_ADMIN_GROUPS"),
        passwords=passwords,
    )


def passwords_are_on() -> bool:
    settings = oidc()
    return settings is None or settings.passwords


def is_protected(url: object) -> bool:
    """An ID token is trusted because of the connection that it came on."""
    try:
        parts = urlsplit(str(url))
    except ValueError:
        return False
    host = parts.hostname or ""
    address = rules.as_address(host)
    is_loopback = host == "localhost" or bool(address and address.is_loopback)
    return bool(host) and (parts.scheme == "https" or (parts.scheme == "http" and is_loopback))


def _list(name: str) -> frozenset[str]:
    """Only commas part the items, since a group's name may have spaces."""
    return frozenset(filter(None, map(str.strip, (read_text(name) or "").split(","))))
