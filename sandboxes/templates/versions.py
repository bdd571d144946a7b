"""Adding a template's versions, and retiring those that are too many."""

from typing import Any

from django.db.models import QuerySet
from django.utils import timezone

from forkyard.config import config
from sandboxes.models import Template, TemplateVersion


def add(template: Template, version_id: str, **fields: Any) -> TemplateVersion:
    """Make it the current one. A built-in's may be known already. Call this in a transaction."""
    version, _ = TemplateVersion.objects.update_or_create(
        {**fields, "retired_at": None},
        {**fields, "template": template, "number": template.last_number + 1},
        id=version_id,
    )
    template.current = version
    template.last_number = max(template.last_number, version.number)
    template.save(update_fields=["current", "last_number"])
    kept = config().max_template_versions if template.owner_id and template.is_listed else 1
    older = template.versions.filter(retired_at=None).exclude(pk=version_id).order_by("-number")
    retire(template.versions.filter(pk__in=[each.pk for each in older[kept - 1 :]]))
    return version


def retire(versions: QuerySet[TemplateVersion]) -> None:
    versions.filter(retired_at=None).update(retired_at=timezone.now())
