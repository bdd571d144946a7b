"""Letting go of the template images, mounts and uploads that nothing needs."""

import os
import time
from contextlib import suppress

from django.db.models import Q, QuerySet

from forkyard.config import config
from guest.files import placing
from sandboxes.models import AWAKE, Build, Sandbox, Template, TemplateVersion
from sandboxes.prepared import Prepared, any_of
from sandboxes.templates import builds
from workers.images import templates
from workers.runtimes.microvm import seeds

# An upload that is still arriving is written to more often than this.
_ABANDONED_AFTER_S = 3600


def clear_templates() -> None:
    templates.unmount_unless(_in_use)
    if _any_unneeded():
        for version in _unneeded_versions():
            seeds.drop_all_of(version.id)
            templates.delete(version.id)
            version.delete()
        for template in _unneeded_templates():
            template.delete()
    _clear_uploads()


def _unneeded_versions() -> QuerySet[TemplateVersion]:
    """Nothing new can come to depend on a retired version, except through a sandbox that has it."""
    retired = TemplateVersion.objects.exclude(retired_at=None)
    needed = (
        Q(pk__in=Sandbox.objects.values("template_version"))
        | Q(children__isnull=False)
        | Q(builds__in=builds.unfinished().exclude(waits_for=None).values("waits_for"))
    )
    return retired.exclude(pk__in=retired.filter(needed).values("pk"))


def _unneeded_templates() -> QuerySet[Template]:
    awaited = builds.unfinished().exclude(waits_for=None).values("waits_for")
    busy = Build.objects.filter(Q(finished_at=None) | Q(pk__in=awaited)).exclude(template=None)
    deleted = Template.objects.exclude(deleted_at=None).filter(versions=None)
    return deleted.exclude(pk__in=busy.values("template"))


def _tops_in_use() -> QuerySet[TemplateVersion]:
    awake = Sandbox.objects.filter(host=config().host_name, state__in=AWAKE)
    # `base` stays, for the speed of the next start.
    base = Q(template__owner=None, template__name="base", retired_at=None)
    tops = TemplateVersion.objects.filter(base | Q(pk__in=awake.values("template_version")))
    return tops.select_related("parent__parent")


_any_unneeded, _tops = any_of(_unneeded_versions, _unneeded_templates), Prepared(_tops_in_use)


def _in_use() -> set[str]:
    return {layer.id for top in _tops() for layer in top.layers()}


def _clear_uploads() -> None:
    uploads = placing.folder(str(config().app_dir), [config().uploads_dir.name])
    with suppress(FileNotFoundError), uploads as folder:
        for name in os.listdir(folder):
            build = Build.objects.filter(pk=name).defer("log").first()
            age_s = time.time() - os.lstat(name, dir_fd=folder).st_mtime
            if build.finished_at if build else age_s > _ABANDONED_AFTER_S:
                os.unlink(name, dir_fd=folder)
