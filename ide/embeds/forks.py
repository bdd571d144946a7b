"""Giving a reader a fork, within the limits of the embed, the address and the server."""

import asyncio
import logging
from contextlib import suppress
from datetime import timedelta
from typing import Literal

from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from forkyard.config import MICROVMS, config
from guest.tasks import run_in_background
from ide.accounts.tokens import is_id
from ide.embeds import disks
from ide.embeds.models import Day, Embed, Fork
from sandboxes import actions, anonymous, waiting
from sandboxes.db import in_db
from sandboxes.errors import NotFound, Problem
from sandboxes.models import Operation, Sandbox

REMEMBERED_FOR = timedelta(hours=1)
# For each fork that an address may have at once.
logger = logging.getLogger(__name__)

STARTS_PER_HOUR = 10
# So a user's start never waits for a worker behind more than these.
_STARTING_AT_ONCE = 2
_PATIENCE_S = 30
# So that the next reader's fork does not slow this one's first run.
_WARM_UP_AFTER_S = 2

_turns = asyncio.Semaphore(_STARTING_AT_ONCE)


def public(embed_id: str) -> Embed:
    found = Embed.objects.select_related("disk").filter(owner__is_active=True)
    if not (is_id(embed_id) and (embed := found.filter(pk=embed_id).first())):
        raise NotFound("embed_not_found", "There is no embed at this address. It may be deleted.")
    return embed


def enabled(embed: Embed) -> Embed:
    if not embed.is_enabled:
        raise Problem("embed_off", "Its author has switched this embed off.", 403)
    return embed


def running() -> QuerySet[Fork]:
    return Fork.objects.filter(sandbox__isnull=False, sandbox__deleted_at=None)


async def start(embed_id: str, address: str) -> Fork:
    """A reader who gives up meanwhile leaves no sandbox."""
    try:
        await asyncio.wait_for(_turns.acquire(), _PATIENCE_S)
    except TimeoutError:
        raise anonymous.server_full() from None
    admitting = asyncio.ensure_future(in_db(_admit, embed_id, address))
    try:
        fork, begun = await asyncio.shield(admitting)
        if begun:
            # The first microVM on an embed's disk has to boot.
            boot_s = config().microvm_timeout_s if config().embed_runtime in MICROVMS else 0
            await waiting.finished(begun, _PATIENCE_S + boot_s)
    except BaseException as error:
        fork, _ = await admitting
        await in_db(end, fork.sandbox)
        if isinstance(error, Problem):  # The host's troubles are no reader's business.
            logger.warning("A fork of embed %s did not start: %s", embed_id, error)
            raise Problem("fork_failed", "The sandbox could not start. Try again.", 503) from error
        raise
    finally:
        _turns.release()
    run_in_background(_warm_up_soon(fork))
    return fork


async def _warm_up_soon(fork: Fork) -> None:
    await asyncio.sleep(_WARM_UP_AFTER_S)
    with suppress(Problem):
        await in_db(_warm_up, fork)


@transaction.atomic
def _warm_up(fork: Fork) -> None:
    embed = Embed.objects.select_for_update().filter(pk=str(fork.embed_id), is_draft=False).first()
    if embed and running().filter(pk=fork.pk).exists():
        anonymous.warm_up(
            disks.version_of(embed.disk), embed.disk.folder, has_desktop=_has_desktop(embed)
        )


def _has_desktop(embed: Embed) -> bool:
    return bool(embed.options.get("view") == "desktop")


def _admit(embed_id: str, address: str) -> tuple[Fork, list[Operation]]:
    try:
        return _create(embed_id, address)
    except Problem as refusal:
        if refusal.status in (429, 503):
            count(embed_id, "refused")
        raise


@transaction.atomic
def _create(embed_id: str, address: str) -> tuple[Fork, list[Operation]]:
    Embed.objects.select_for_update().filter(pk=public(embed_id).pk).first()
    embed, now = enabled(public(embed_id)), timezone.now()
    if embed.days.filter(date=now.date(), forks__gte=embed.daily_forks).exists():
        left_s = 86_400 - int(now.timestamp()) % 86_400
        raise _wait("budget_spent", "This embed has used up today's runs. Try tomorrow.", left_s)
    if running().filter(embed=embed).count() >= embed.max_forks:
        raise _wait("embed_full", "Too many people are running this just now. Try again soon.", 30)
    most = config().max_embed_forks_per_address
    lately = Fork.objects.filter(address=address, created_at__gt=now - REMEMBERED_FOR)
    if (
        running().filter(address=address).count() >= most
        or lately.count() >= most * STARTS_PER_HOUR
    ):
        raise _wait("address_limited", "Your network has started too many runs. Try later.", 60)
    sandbox, begun = anonymous.create(
        disks.version_of(embed.disk), embed.disk.folder, has_desktop=_has_desktop(embed)
    )
    count(embed_id, "forks")
    return Fork.objects.create(embed=embed, sandbox=sandbox, address=address), begun


def _wait(code: str, detail: str, seconds: int) -> Problem:
    refusal = Problem(code, detail, 429)
    refusal.extra["retry_after_s"] = seconds
    return refusal


@transaction.atomic
def count(embed_id: str, what: Literal["forks", "refused", "copies"]) -> None:
    if Embed.objects.select_for_update().filter(pk=embed_id).first():
        day, _ = Day.objects.get_or_create(embed_id=embed_id, date=timezone.now().date())
        Day.objects.filter(pk=day.pk).update(**{what: F(what) + 1})


def end(sandbox: Sandbox | None) -> None:
    if sandbox:
        with suppress(NotFound):
            actions.delete(None, sandbox)


def end_all(embed: Embed) -> None:
    for fork in running().filter(embed=embed).select_related("sandbox"):
        end(fork.sandbox)
    for sandbox in anonymous.warm(embed.disk.template_id):
        end(sandbox)
