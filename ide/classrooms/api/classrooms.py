"""REST: a classroom itself, its code, and presenting to it."""

from datetime import datetime
from typing import Any, Literal, Self

from ninja import Router, Status
from pydantic import BaseModel, Field

from forkyard.config import config
from ide.api.base import ApiRequest, Body
from ide.api.idempotency import idempotent
from ide.api.network_schemas import AllowRule, Egress
from ide.api.paging import Cursor, Limit, Page, newest_first
from ide.api.sandbox_schemas import RuntimeName
from ide.classrooms import access, classes, members, visits
from ide.classrooms.api.fields import Id, Title, Zone, given
from ide.classrooms.models import Member, Role
from sandboxes.db import in_db
from sandboxes.network import policy
from sandboxes.templates import catalog

router = Router()

ONE = "/classrooms/{classroom_id}"


class NetworkRule(Body):
    egress: Egress
    allow: list[AllowRule] = Field([], max_length=policy.MAX_RULES)


class ClassroomChanges(Body):
    name: Title | None = None
    time_zone: Zone | None = None
    is_open: bool | None = Field(None, description="Whether its code lets anyone new in.")
    template: str | None = Field(
        None, max_length=250, description="Of new assignments, and of practice sandboxes."
    )
    cpus: float | None = None
    memory_mb: int | None = None
    disk_mb: int | None = Field(None, description="For sandboxes that are made from now on.")
    network: NetworkRule | None = None
    runtime: RuntimeName | None = Field(
        None,
        description="Students' sandboxes that isolate less stop, and move at their next start.",
    )


class NewClassroom(ClassroomChanges):
    name: Title = Field(examples=["Programming 1"])


class ClassroomCopy(Body):
    name: Title
    shift_days: int | None = Field(
        None, ge=-3660, le=3660, description="Move deadlines by this. Without it they are dropped."
    )


class Joining(Body):
    code: str = Field(max_length=64)
    name: Title | None = Field(None, description="What your teacher knows you as.")


class NewPresentation(Body):
    sandbox: Id = Field(description="One of your own.")
    reveal: bool = Field(False, description="Even if an assignment's hidden files are in it.")


class Presentation(BaseModel):
    sandbox_id: str
    name: str
    url: str = Field(description="It opens once you have attended.")
    is_mine: bool


class ClassroomSettings(BaseModel):
    code: str
    join_url: str
    is_open: bool
    template: str | None = Field(description="Null if it was deleted.")
    cpus: float
    memory_mb: int
    disk_mb: int
    network: NetworkRule
    runtime: str
    least_runtime: str = Field(description="An admin's: `runtime` cannot isolate less.")
    students: int


class Classroom(BaseModel):
    id: str
    name: str
    url: str
    role: Literal["teacher", "assistant", "student"] = Field(description="Yours.")
    teachers: list[str]
    time_zone: str
    presentation: Presentation | None
    settings: ClassroomSettings | None = Field(description="Null for a student.")
    created_at: datetime

    @classmethod
    def of(cls, me: Member) -> Self:
        """Call this on a database thread."""
        row = me.classroom
        teachers = access.present(row).filter(role=Role.TEACHER).order_by("created_at")
        derived: dict[str, Any] = {
            "url": f"{config().url}/classrooms/{row.id}",
            "role": me.role,
            "teachers": [teacher.name for teacher in teachers],
            "presentation": None,
            "settings": None,
        }
        if (shown := row.presented) and not shown.deleted_at:
            derived["presentation"] = Presentation(
                sandbox_id=shown.id,
                name=shown.name,
                url=shown.url,
                is_mine=shown.owner_id == me.user_id,
            )
        if me.is_staff:
            template = row.template if row.template and not row.template.deleted_at else None
            derived["settings"] = vars(row) | {
                "code": f"{row.code[:4]}-{row.code[4:]}".upper(),
                "join_url": f"{config().url}/c/{row.code}",
                "template": template and catalog.reference(template, me.user_id),
                "network": {"egress": "public"} | row.network,
                "runtime": row.runtime,
                "least_runtime": row.least_runtime,
                "students": access.students(row).count(),
            }
        return cls.model_validate(vars(row) | derived)


async def member(request: ApiRequest, classroom_id: str, role: Role) -> Member:
    return await in_db(access.in_classroom, request.auth, classroom_id, role)


@router.post("/classrooms", response={201: Classroom}, summary="Create a classroom")
@idempotent
async def create_classroom(request: ApiRequest, body: NewClassroom) -> Status[Classroom]:
    me = await in_db(classes.create, request.auth, **given(body))
    return Status(201, await in_db(Classroom.of, me))


@router.get("/classrooms", response=Page[Classroom], summary="List your classrooms")
async def list_classrooms(
    request: ApiRequest, cursor: Cursor = None, limit: Limit = 100
) -> Page[Classroom]:
    rows = access.memberships(request.auth)
    return await in_db(newest_first, rows, "created_at", cursor, limit, Classroom.of)


@router.post("/memberships", response=Classroom, summary="Join a classroom by its code")
async def join_classroom(request: ApiRequest, body: Joining) -> Classroom:
    return await in_db(lambda: Classroom.of(members.join(request.auth, body.code, body.name)))


@router.get(ONE, response=Classroom, summary="Read a classroom")
async def get_classroom(request: ApiRequest, classroom_id: str) -> Classroom:
    return await in_db(Classroom.of, await member(request, classroom_id, Role.STUDENT))


@router.patch(ONE, response=Classroom, summary="Change a classroom")
async def update_classroom(
    request: ApiRequest, classroom_id: str, body: ClassroomChanges
) -> Classroom:
    """The network rule holds at once, and CPUs and memory from each sandbox's next start."""
    me = await member(request, classroom_id, Role.TEACHER)
    await in_db(classes.update, me, **given(body))
    return await in_db(Classroom.of, me)


@router.delete(ONE, response={204: None}, summary="Delete a classroom")
async def delete_classroom(request: ApiRequest, classroom_id: str) -> Status[None]:
    """All of its students' work and marks go. Accounts that belong to it alone are closed."""
    await in_db(classes.delete, await member(request, classroom_id, Role.TEACHER))
    return Status(204, None)


@router.post(f"{ONE}/code", response=Classroom, summary="Replace a classroom's code")
async def renew_code(request: ApiRequest, classroom_id: str) -> Classroom:
    me = await member(request, classroom_id, Role.TEACHER)
    await in_db(classes.renew_code, me)
    return await in_db(Classroom.of, me)


@router.post(f"{ONE}/copy", response={201: Classroom}, summary="Copy a classroom to next term")
@idempotent
async def copy_classroom(
    request: ApiRequest, classroom_id: str, body: ClassroomCopy
) -> Status[Classroom]:
    """With its settings, and its assignments unpublished. It has none of the people."""
    me = await member(request, classroom_id, Role.TEACHER)
    teacher = await in_db(classes.copy, me, body.name, body.shift_days)
    return Status(201, await in_db(Classroom.of, teacher))


@router.put(f"{ONE}/presentation", response=Classroom, summary="Present a sandbox")
async def present(request: ApiRequest, classroom_id: str, body: NewPresentation) -> Classroom:
    """Everyone in the classroom can then be its viewer."""
    me = await member(request, classroom_id, Role.ASSISTANT)
    await in_db(visits.present, me, body.sandbox, reveal=body.reveal)
    return await in_db(Classroom.of, me)


@router.post(f"{ONE}/presentation/attend", response=Classroom, summary="Watch the presentation")
async def attend(request: ApiRequest, classroom_id: str) -> Classroom:
    """Then open `presentation.url`."""
    me = await member(request, classroom_id, Role.STUDENT)
    await in_db(visits.attend, me)
    return await in_db(Classroom.of, me)


@router.delete(f"{ONE}/presentation", response={204: None}, summary="Stop presenting")
async def stop_presenting(request: ApiRequest, classroom_id: str) -> Status[None]:
    await in_db(visits.present, await member(request, classroom_id, Role.ASSISTANT), None)
    return Status(204, None)
