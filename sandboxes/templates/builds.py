"""Putting builds in line. Each is one operation on a sandbox that nobody owns."""

from typing import Any

from django.db.models import QuerySet

from forkyard.config import config
from sandboxes import limits, operations, placement, runtimes
from sandboxes.models import Build, Operation, Purpose, Sandbox, Template, TemplateVersion
from sandboxes.templates import sources

# The built-in template whose sandboxes have skopeo.
IMAGE_TOOLS = "image-tools"
KEPT_PER_TEMPLATE = 20


def unfinished() -> QuerySet[Build]:
    return Build.objects.filter(finished_at=None).defer("log")


def built_in(template: Template) -> tuple[TemplateVersion, Build | None]:
    """Its version, or else `base` and the build that will make one."""
    if template.current is None:
        template = Template.objects.select_for_update(no_key=True).get(pk=template.pk)
    if template.current:
        return template.current, None
    base = Template.objects.get(owner=None, name="base").current
    assert base is not None
    under_way = unfinished().filter(template=template).first()
    # Its recipe is the server's own, so it needs no more isolation than this.
    machine = {"runtime": "container"}
    return base, under_way or submit(template, sources.Starter(), base, machine=machine)


def submit_image(
    template: Template,
    source: sources.Image | sources.Upload,
    host: str | None = None,
    **fields: Any,
) -> Build:
    tools, awaited = built_in(Template.objects.get(owner=None, name=IMAGE_TOOLS))
    # The archive, its layers, and the files in them.
    room = {"disk_mb": 3 * config().max_template_mb + 1024, "host_id": host}
    return submit(template, source, tools, machine=room, waits_for=awaited, **fields)


def submit(
    template: Template,
    source: sources.Source,
    on: TemplateVersion,
    *,
    machine: dict[str, Any] | None = None,
    after: Operation | None = None,
    **fields: Any,
) -> Build:
    """`machine` has fields of the builder's sandbox, and `fields` those of the build."""
    fitted: dict[str, Any] = {
        **vars(limits.default()),
        "disk_mb": config().max_template_mb + 1024,
        "runtime": config().default_runtime,
        **(machine or {}),
    }
    runtimes.require(fitted["runtime"], template.owner)
    fitted["host_id"] = fitted.get("host_id") or placement.choose(fitted["runtime"])
    builder = Sandbox.objects.create(purpose=Purpose.BUILDER, template_version=on, **fitted)
    operations.submit(builder, Operation.Kind.BUILD, template.owner, after=after)
    ended = template.builds.exclude(finished_at=None).filter(version=None).order_by("-created_at")
    surplus = list(ended.values_list("pk", flat=True)[KEPT_PER_TEMPLATE:])
    Build.objects.filter(pk__in=surplus).delete()
    return Build.objects.create(
        owner=template.owner,
        template=template,
        sandbox=builder,
        source=source.model_dump(),
        **fields,
    )
