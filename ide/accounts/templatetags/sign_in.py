"""Tells templates how people sign in on this server."""

from django import template
from django.contrib.auth.models import User

from forkyard.oidc import oidc, passwords_are_on
from ide.accounts.oidc import identities

register = template.Library()
register.simple_tag(passwords_are_on)


@register.simple_tag
def provider_name() -> str:
    """Empty if there is no provider."""
    settings = oidc()
    return settings.name if settings else ""


@register.filter
def is_connected(user: User) -> bool:
    return identities.current().filter(user=user).exists()
