"""Forgetting old drafts, addresses and days, and disks whose publishing was cut short."""

import asyncio
import contextvars
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from guest.tasks import run_in_background
from ide.embeds import authoring, disks, forks
from ide.embeds.models import Day, Disk, Embed, Fork
from sandboxes.actions import templates
from sandboxes.db import carrying_on, in_db
from sandboxes.models import Template

DRAFT_LASTS = timedelta(hours=2)
DAYS_KEPT = 90
_EVERY_S = 300


def tidy() -> None:
    now = timezone.now()
    for draft in Embed.objects.filter(is_draft=True, created_at__lt=now - DRAFT_LASTS):
        authoring.remove(draft)
    for embed in Embed.objects.filter(owner__is_active=False, forks__in=forks.running()).distinct():
        forks.end_all(embed)
    given_up = now - timedelta(seconds=2 * disks.PATIENCE_S)
    for disk in Disk.objects.filter(embeds=None, created_at__lt=given_up):
        disks.release(disk)
    # Those of readers' copies have no disk, and would count against a quota for ever.
    ours = Template.objects.filter(name__startswith=disks.TEMPLATE_PREFIX, deleted_at=None)
    old = ours.filter(builds__created_at__lt=given_up)
    for template in old.exclude(pk__in=Disk.objects.values("template")):
        with transaction.atomic():
            templates.withdraw(template)
    Fork.objects.filter(sandbox=None, created_at__lt=now - forks.REMEMBERED_FOR).delete()
    Day.objects.filter(date__lt=now.date() - timedelta(days=DAYS_KEPT)).delete()


async def _run() -> None:
    while True:
        await asyncio.sleep(_EVERY_S)
        with carrying_on("tidy the embeds"):
            await in_db(tidy)


def start() -> None:
    contextvars.Context().run(run_in_background, _run())
