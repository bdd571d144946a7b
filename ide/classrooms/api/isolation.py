"""REST: what an admin requires of any classroom. An admin sees none of its work."""

from datetime import datetime
from typing import Self

from ninja import Router
from pydantic import BaseModel, Field

from ide.accounts.users import require_admin
from ide.api.base import ApiRequest, Body
from ide.api.paging import Cursor, Limit, Page, newest_first
from ide.api.sandbox_schemas import RuntimeName
from ide.classrooms import access, classes, models
from sandboxes.db import in_db

router = Router()


class Requirement(Body):
    least_runtime: RuntimeName = Field(description="`container` requires nothing.")


class AnyClassroom(BaseModel):
    id: str
    name: str
    teachers: list[str]
    runtime: str = Field(description="What its students' sandboxes get.")
    least_runtime: str = Field(description="Its teachers cannot choose one that isolates less.")
    created_at: datetime

    @classmethod
    def of(cls, row: models.Classroom) -> Self:
        """Call this on a database thread."""
        teachers = access.present(row).filter(role=models.Role.TEACHER).order_by("created_at")
        return cls(
            id=row.id,
            name=row.name,
            teachers=[teacher.user.username for teacher in teachers],
            runtime=row.runtime,
            least_runtime=row.least_runtime,
            created_at=row.created_at,
        )


@router.get("/all-classrooms", response=Page[AnyClassroom], summary="List everyone's classrooms")
async def list_all_classrooms(
    request: ApiRequest, cursor: Cursor = None, limit: Limit = 100
) -> Page[AnyClassroom]:
    """Admins only. Newest first."""
    require_admin(request.auth)
    rows = models.Classroom.objects.all()
    return await in_db(newest_first, rows, "created_at", cursor, limit, AnyClassroom.of)


@router.patch(
    "/all-classrooms/{classroom_id}", response=AnyClassroom, summary="Require a runtime of a class"
)
async def require_runtime(
    request: ApiRequest, classroom_id: str, body: Requirement
) -> AnyClassroom:
    """Admins only. Students' sandboxes that isolate less stop, and move at their next start."""
    row = await in_db(classes.require_runtime, request.auth, classroom_id, body.least_runtime)
    return await in_db(AnyClassroom.of, row)
