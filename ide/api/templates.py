"""REST: templates and their versions."""

from typing import Annotated

from django.db.models import QuerySet
from ninja import Path, Router, Status

from ide.accounts.users import require_admin
from ide.api import template_schemas as schemas
from ide.api.base import ApiRequest
from ide.api.paging import Page
from sandboxes.actions import templates as actions
from sandboxes.db import in_db
from sandboxes.models import Template
from sandboxes.templates import catalog

router = Router(tags=["Templates"])

ONE = "/templates/{template_id}"


async def own_template(request: ApiRequest, template_id: str) -> Template:
    return await in_db(catalog.get, catalog.listed().filter(owner=request.auth), template_id)


async def _list(request: ApiRequest, rows: QuerySet[Template]) -> Page[schemas.Template]:
    items = [schemas.Template.of(row, request.auth) for row in await in_db(lambda: list(rows))]
    return Page(items=items, next_cursor=None)


async def _read(
    request: ApiRequest, rows: QuerySet[Template], template_id: str
) -> schemas.Template:
    return schemas.Template.of(await in_db(catalog.get, rows, template_id), request.auth)


@router.get("/templates", response=Page[schemas.Template], summary="List templates")
async def list_templates(request: ApiRequest) -> Page[schemas.Template]:
    """What a new sandbox can start from: the built-in ones, yours, and those that are shared."""
    return await _list(request, catalog.visible_to(request.auth))


@router.get(ONE, response=schemas.Template, summary="Read a template")
async def get_template(request: ApiRequest, template_id: str) -> schemas.Template:
    return await _read(request, catalog.visible_to(request.auth), template_id)


@router.patch(ONE, response=schemas.Template, summary="Describe or share a template")
async def update_template(
    request: ApiRequest, template_id: str, body: schemas.TemplateChanges
) -> schemas.Template:
    """Sharing covers all of its versions. Sandboxes made from it outlast the sharing."""
    given = {"description": body.description, "is_shared": body.shared}
    fields = {name: value for name, value in given.items() if value is not None}
    template = await own_template(request, template_id)
    await in_db(actions.update_template, request.auth, template, **fields)
    return await get_template(request, template_id)


@router.delete(ONE, response={204: None}, summary="Delete a template")
async def delete_template(request: ApiRequest, template_id: str) -> Status[None]:
    """Sandboxes that were made from it are not affected."""
    await in_db(actions.delete_template, request.auth, await own_template(request, template_id))
    return Status(204, None)


@router.get(ONE + "/versions", response=Page[schemas.TemplateVersion], summary="List versions")
async def list_versions(request: ApiRequest, template_id: str) -> Page[schemas.TemplateVersion]:
    """Newest first, on one page. The first is what new sandboxes get."""
    template = await in_db(catalog.get, catalog.visible_to(request.auth), template_id)
    rows = template.versions.filter(retired_at=None).order_by("-number")
    items = await in_db(lambda: list(map(schemas.TemplateVersion.of, rows)))
    return Page(items=items, next_cursor=None)


@router.delete(ONE + "/versions/{number}", response={204: None}, summary="Delete a version")
async def delete_version(
    request: ApiRequest, template_id: str, number: Annotated[int, Path(ge=1, lt=2**31)]
) -> Status[None]:
    """Deleting the newest goes back to the one before. Its sandboxes are not affected."""
    template = await own_template(request, template_id)
    await in_db(actions.delete_version, request.auth, template, number)
    return Status(204, None)


@router.get("/all-templates", response=Page[schemas.Template], summary="List everyone's templates")
async def list_all_templates(request: ApiRequest) -> Page[schemas.Template]:
    """Admins only."""
    require_admin(request.auth)
    return await _list(request, catalog.listed().exclude(owner=None))


@router.patch(
    "/all-templates/{template_id}", response=schemas.Template, summary="Share anyone's template"
)
async def share_template(
    request: ApiRequest, template_id: str, body: schemas.Sharing
) -> schemas.Template:
    """Admins only. It also takes a template out of everyone's list."""
    require_admin(request.auth)
    rows = catalog.listed().exclude(owner=None)
    template = await in_db(catalog.get, rows, template_id)
    await in_db(actions.update_template, request.auth, template, is_shared=body.shared)
    return await _read(request, rows, template_id)
