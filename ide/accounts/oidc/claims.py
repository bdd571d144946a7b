"""What a provider says about a person, and whether that lets them in."""

from dataclasses import dataclass
from typing import Any, Self

from forkyard.oidc import Oidc


@dataclass(frozen=True)
class Person:
    subject: str
    wanted_name: str
    email: str
    """Empty unless the provider has verified it."""
    groups: frozenset[str]

    @classmethod
    def of(cls, settings: Oidc, id_token: dict[str, Any], userinfo: dict[str, Any]) -> Self:
        claims = id_token | userinfo
        email = _text(claims.get("email"))
        is_verified = any(
            source.get("email") == email and source.get("email_verified") in (True, "true")
            for source in (id_token, userinfo)
        )
        names = (claims.get("preferred_username"), email, claims.get("name"))
        groups = _nested(claims, settings.groups_claim)
        return cls(
            subject=id_token["sub"],
            wanted_name=next(filter(None, map(_text, names)), "").partition("@")[0],
            email=email if is_verified else "",
            groups=frozenset(map(_text, groups if isinstance(groups, list) else [groups])),
        )

    def is_admin(self, settings: Oidc) -> bool:
        return bool(self.groups & settings.admin_groups)

    def obstacle(self, settings: Oidc) -> str | None:
        """Why the server's rules do not let them in."""
        if self.is_admin(settings):
            return None
        if not (settings.open_signup or settings.email_domains or settings.user_groups):
            return "Accounts on this server are by invitation."
        if settings.email_domains and not self.email:
            return "This server needs a verified email address, and your sign-in came with none."
        domain = self.email.rpartition("@")[2].lower()
        if settings.email_domains and domain not in settings.email_domains:
            return f"This server does not take email addresses at {domain}."
        if settings.user_groups and not self.groups & settings.user_groups:
            return "You are not in a group that may use this server."
        return None


def _text(claim: object) -> str:
    return claim if isinstance(claim, str) and claim.isprintable() and len(claim) < 255 else ""


def _nested(claims: dict[str, Any], name: str) -> object:
    """A name with dots is a claim of its own, such as a URL, or else a path."""
    first, _, rest = name.partition(".")
    if name not in claims and isinstance(claims.get(first), dict):
        return _nested(claims[first], rest)
    return claims.get(name)
