"""What an author does with embeds. Each is one transaction."""

from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet

from ide.accounts.tokens import is_id
from ide.embeds import disks, forks
from ide.embeds.models import Disk, Embed
from ide.embeds.options import Options
from sandboxes import audit, limits
from sandboxes.errors import Conflict, NotFound

MAX_PER_USER = 500
MAX_DRAFTS = 4


def embeds_of(user: User) -> QuerySet[Embed]:
    return Embed.objects.filter(owner=user).select_related("disk__template__current")


def get(user: User, embed_id: str) -> Embed:
    if is_id(embed_id) and (embed := embeds_of(user).filter(pk=embed_id).first()):
        return embed
    raise NotFound("embed_not_found", "You have no embed with this id.")


def require_room(user: User) -> None:
    if embeds_of(user).filter(is_draft=False).count() >= MAX_PER_USER:
        raise Conflict("too_many_embeds", f"You can have {MAX_PER_USER} embeds. Delete some.")


@transaction.atomic
def create(user: User, disk: Disk, **fields: Any) -> Embed:
    limits.lock_user(user)
    require_room(user)
    embed = Embed.objects.create(owner=user, disk=disk, **_stored({}, fields))
    for oldest in embeds_of(user).filter(is_draft=True).order_by("-created_at")[MAX_DRAFTS:]:
        remove(oldest)
    if not embed.is_draft:
        audit.record("embed.created", actor=user, embed=embed.id, name=embed.name)
    return embed


@transaction.atomic
def update(user: User, embed_id: str, **fields: Any) -> None:
    """With `disk` it is republished. Readers who are at work keep the forks that they have."""
    embed = _locked(user, embed_id)
    earlier_disk, was_draft = embed.disk, embed.is_draft
    changes = _stored(embed.options, fields)
    if was_draft and changes.get("is_draft") is False:
        require_room(user)
    Embed.objects.filter(pk=embed.pk).update(**changes)
    if changes.get("is_enabled") is False:
        forks.end_all(embed)
    disks.release(earlier_disk)
    if not changes.get("is_draft", was_draft):
        action = "embed.created" if was_draft else "embed.updated"
        audit.record(action, actor=user, embed=embed.id, fields=sorted(fields))


@transaction.atomic
def take_disk(user: User, embed_id: str, draft_id: str, with_options: bool) -> None:
    draft = _locked(user, draft_id)
    if not draft.is_draft or draft_id == embed_id:
        raise Conflict("not_a_draft", "draft must be the id of another embed that is a draft.")
    update(user, embed_id, disk=draft.disk, **(draft.options if with_options else {}))
    remove(draft)


@transaction.atomic
def delete(user: User, embed_id: str) -> None:
    embed = _locked(user, embed_id)
    if not embed.is_draft:
        audit.record("embed.deleted", actor=user, embed=embed.id, name=embed.name)
    remove(embed)


@transaction.atomic
def remove(embed: Embed) -> None:
    """Unless it is a draft that has been published since it was read."""
    for fresh in Embed.objects.select_for_update().filter(pk=embed.pk, is_draft=embed.is_draft):
        forks.end_all(fresh)
        fresh.delete()
        disks.release(fresh.disk)


def _locked(user: User, embed_id: str) -> Embed:
    limits.lock_user(user)
    # Readers lock only the embed.
    Embed.objects.select_for_update().filter(pk=get(user, embed_id).pk).first()
    return get(user, embed_id)


def _stored(options: dict[str, Any], fields: dict[str, Any]) -> dict[str, Any]:
    shown = {name: value for name, value in fields.items() if name in Options.model_fields}
    rest = {name: value for name, value in fields.items() if name not in shown}
    return rest | {"options": options | shown}
