"""Who may see which template, and what a name stands for."""

import re
from datetime import timedelta

from django.contrib.auth.models import User
from django.db.models import Q, QuerySet
from django.utils import timezone

from sandboxes.errors import Conflict, Invalid, NotFound
from sandboxes.models import Build, Template, TemplateVersion
from sandboxes.prepared import Prepared
from sandboxes.templates import builds

NAME = re.compile(r"[a-z0-9][a-z0-9._-]{0,63}")
_ID = re.compile(r"[a-z0-9]{12}")
_REFERENCE = re.compile(r"(?:([^/]+)/)?([^/@]+)(?:@([0-9]{1,9}))?")


def listed() -> QuerySet[Template]:
    rows = Template.objects.filter(deleted_at=None, is_listed=True)
    return rows.select_related("owner", "current").order_by("name", "pk")


def visible_to(user: User) -> QuerySet[Template]:
    return listed().filter(Q(owner=user) | Q(owner=None) | Q(is_shared=True))


_own_or_built_in = Prepared(
    lambda user_id, name: listed().filter(Q(owner=user_id) | Q(owner=None), name=name), -1, "name"
)


def get(among: QuerySet[Template], template_id: str) -> Template:
    """Missing and forbidden look the same."""
    if _ID.fullmatch(template_id) and (template := among.filter(public_id=template_id).first()):
        return template
    raise NotFound("template_not_found", "You have no template with this id. It may be deleted.")


def get_build(user: User, build_id: str) -> Build:
    """Anyone may watch a built-in template's build, since anyone may be waiting for it."""
    rows = Build.objects.filter(Q(owner=user) | Q(owner=None)).defer("log")
    if _ID.fullmatch(build_id) and (build := rows.filter(pk=build_id).first()):
        return build
    raise NotFound("build_not_found", "You have no build with this id.")


def reference(template: Template, user_id: int | None) -> str:
    """What this user calls it."""
    if template.owner_id in (None, user_id) or template.owner is None:
        return template.name
    return f"{template.owner.username}/{template.name}"


def resolve(user: User, name: str | TemplateVersion) -> tuple[TemplateVersion, Build | None]:
    """The version to start on. For a starter's first use, a stand-in and the build to wait for."""
    if isinstance(name, TemplateVersion):
        return name, None
    parts = _REFERENCE.fullmatch(name)
    owner_name, short_name, number = parts.groups() if parts else (None, "", None)
    if owner_name:
        found = list(visible_to(user).filter(owner__username=owner_name, name=short_name))
    else:
        found = _own_or_built_in(user.pk, short_name)
    # A later release may bring a starter with the name of a user's template, which then wins.
    template = max(found, key=lambda row: row.owner_id or 0, default=None)
    if template is None:
        known = ", ".join(reference(row, user.pk) for row in visible_to(user)[:30])
        raise Invalid("unknown_template", f"There is no template {name!r}. There is: {known}.")
    if template.used_at is None or timezone.now() - template.used_at > timedelta(minutes=1):
        Template.objects.filter(pk=template.pk).update(used_at=timezone.now())
    if template.owner_id is None and not number:
        return builds.built_in(template)
    # Locked, so that it cannot be retired and cleared away before its new user is saved.
    live = template.versions.filter(retired_at=None).select_for_update(no_key=True)
    if version := live.filter(Q(number=number) if number else Q(pk=template.current_id)).first():
        return version, None
    if number:
        raise Invalid("unknown_template", f"{short_name!r} has no version {number}.")
    raise Conflict("template_not_built", f"{name!r} has no version yet: no build has succeeded.")
