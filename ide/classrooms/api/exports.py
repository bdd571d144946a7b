"""REST: exporting grades and work."""

import asyncio
import json
from typing import Annotated

from django.http import HttpResponse, StreamingHttpResponse
from ninja import Query, Router
from pydantic import BaseModel

from ide.api.base import ApiRequest
from ide.api.paging import Page
from ide.classrooms import exports
from ide.classrooms.api import classrooms, fields
from ide.classrooms.api.assignments import ONE as ASSIGNMENT
from ide.classrooms.api.assignments import opened
from ide.classrooms.api.fields import DOWNLOAD, RAW_FILE
from ide.classrooms.models import Role
from ide.classrooms.sheets import gradebook
from sandboxes.db import in_db
from sandboxes.errors import Invalid

router = Router()

ColumnQuery = Annotated[int | None, Query(ge=0, le=10_000, description="The one to fill, from 0.")]
HeaderQuery = Annotated[
    str | None, Query(min_length=1, max_length=120, description="Instead, a new one's header.")
]


class GradebookColumn(BaseModel):
    index: int
    header: str


@router.get(f"{classrooms.ONE}/grades", summary="Export all grades as CSV", openapi_extra=DOWNLOAD)
async def export_classroom_grades(request: ApiRequest, classroom_id: str) -> HttpResponse:
    classroom = (await classrooms.member(request, classroom_id, Role.ASSISTANT)).classroom
    content = await in_db(exports.classroom_csv, classroom)
    return fields.download(content, f"{classroom.name} grades", ".csv")


@router.get(f"{ASSIGNMENT}/grades", summary="Export its grades as CSV", openapi_extra=DOWNLOAD)
async def export_assignment_grades(request: ApiRequest, assignment_id: str) -> HttpResponse:
    _, assignment = await opened(request, assignment_id, Role.ASSISTANT)
    content = await in_db(exports.assignment_csv, assignment)
    return fields.download(content, f"{assignment.title} grades", ".csv")


@router.get(f"{ASSIGNMENT}/zip", summary="Export all work as a zip", openapi_extra=DOWNLOAD)
async def export_work(request: ApiRequest, assignment_id: str) -> StreamingHttpResponse:
    """A folder for each student's project, less the handout's large, unchanged files."""
    _, assignment = await opened(request, assignment_id, Role.ASSISTANT)
    return StreamingHttpResponse(
        exports.zip_of(assignment),
        content_type="application/octet-stream",
        headers=fields.download_headers(assignment.title, ".zip"),
    )


@router.post(
    f"{ASSIGNMENT}/gradebook/columns",
    response=Page[GradebookColumn],
    summary="List a gradebook's columns",
    openapi_extra={"requestBody": RAW_FILE},
)
async def list_gradebook_columns(request: ApiRequest, assignment_id: str) -> Page[GradebookColumn]:
    """Those of the file in the body that could take a grade."""
    await opened(request, assignment_id, Role.ASSISTANT)
    found = await asyncio.to_thread(gradebook.columns, request.body)
    return Page(items=[GradebookColumn(index=i, header=h) for i, h in found], next_cursor=None)


@router.post(
    f"{ASSIGNMENT}/gradebook",
    summary="Fill grades into a gradebook",
    openapi_extra={"requestBody": RAW_FILE, **DOWNLOAD},
)
async def fill_gradebook(
    request: ApiRequest, assignment_id: str, column: ColumnQuery = None, header: HeaderQuery = None
) -> HttpResponse:
    """Answers with the file in the body, with one column filled in and nothing else changed.

    The header `Forkyard-Filled` has the number of grades, and `Forkyard-Unmatched` a JSON list of
    the first 50 students who have no row, or whom the file excuses.
    """
    _, assignment = await opened(request, assignment_id, Role.ASSISTANT)
    if column is not None and header is not None:
        raise Invalid("invalid_request", "Give column or header, not both.")
    target = (header or assignment.title) if column is None else column
    scores = await in_db(exports.marks_for_gradebook, assignment)
    filled = await asyncio.to_thread(gradebook.fill, request.body, target, scores)
    extension = ".xlsx" if filled.content.startswith(b"PK") else ".csv"
    response = fields.download(filled.content, f"{assignment.title} gradebook", extension)
    response["Forkyard-Filled"] = filled.filled
    response["Forkyard-Unmatched"] = json.dumps([name[:40] for name in filled.unmatched[:50]])
    return response
