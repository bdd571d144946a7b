"""REST: a classroom's people, its roster, and sign-in slips."""

import asyncio
from datetime import datetime
from typing import Annotated, Literal, Self

from ninja import Query, Router, Schema, Status
from pydantic import BaseModel, Field, model_validator

from forkyard.config import config
from ide.api.base import ApiRequest, Body
from ide.api.idempotency import idempotent
from ide.api.paging import Page
from ide.classrooms import enrolling, members, models
from ide.classrooms.api.classrooms import ONE, member
from ide.classrooms.api.fields import RAW_FILE, Id, Title, given
from ide.classrooms.models import Role
from ide.classrooms.sheets import roster
from sandboxes.db import in_db

router = Router()

RoleName = Literal["teacher", "assistant", "student"]
DryRun = Annotated[bool, Query(description="Say what would happen, and change nothing.")]
Column = Annotated[int | None, Field(ge=0, le=10_000)]
Fact = Annotated[str, Field(max_length=254)]


class NewMember(Body):
    role: RoleName = "student"
    username: str | None = Field(None, max_length=150, description="Of a colleague's account.")
    name: Title | None = Field(None, description="Without `username`, an account is made.")

    @model_validator(mode="after")
    def _named(self) -> Self:
        if not (self.username or self.name):
            raise ValueError("give a name or a username")
        return self


class MemberChanges(Body):
    role: RoleName | None = None
    name: Title | None = None
    email: Fact | None = None
    student_id: Fact | None = None
    removed: bool | None = Field(None, description="Their work stays. False brings them back.")


class Member(BaseModel):
    id: str
    role: RoleName
    name: str
    account: str = Field(description="The username that they sign in with.")
    email: str
    student_id: str
    is_me: bool
    is_managed: bool = Field(description="Whether you can reset their password.")
    last_sign_in: datetime | None
    removed_at: datetime | None


class Columns(Schema):
    """From 0. If any is given, these replace the guess."""

    name: Column = None
    first_name: Column = None
    last_name: Column = None
    username: Column = None
    email: Column = None
    student_id: Column = None


class RosterStudent(BaseModel):
    name: str | None
    username: str | None = Field(description="As the file has it.")
    email: str | None
    student_id: str | None
    row: int
    account: str = Field(description="What they sign in with. It differs if that name was taken.")
    status: Literal["new", "existing", "linked", "removed"] = Field(
        description="`linked` has an account from another of your classrooms. `removed` stays so."
    )


class SkippedRow(BaseModel):
    row: int
    reason: str


class RosterSample(BaseModel):
    headers: list[str]
    sample: list[list[str]]


class Roster(RosterSample):
    students: list[RosterStudent]
    skipped: list[SkippedRow]
    layout: str
    columns: dict[str, int | None]


class SlipRequest(Body):
    members: list[Id] | None = Field(
        None, max_length=members.MAX_MEMBERS, description="Without it, all who never signed in."
    )


class Slip(BaseModel):
    member_id: str
    name: str
    username: str
    password: str
    url: str


def _shown(me: models.Member, only: models.Member | None = None) -> list[Member]:
    rows = me.classroom.members.select_related("user").order_by("name", "pk")
    rows = rows.filter(pk=only.pk) if only else rows
    managed = set(members.managed_by(me.user).values_list("pk", flat=True))
    return [
        Member.model_validate(
            vars(row)
            | {"account": row.user.username, "last_sign_in": row.user.last_login}
            | {"is_me": row == me, "is_managed": row.user_id in managed}
        )
        for row in rows
    ]


@router.get(f"{ONE}/members", response=Page[Member], summary="List a classroom's people")
async def list_members(request: ApiRequest, classroom_id: str) -> Page[Member]:
    """In order of name, on one page, with those who were removed."""
    me = await member(request, classroom_id, Role.ASSISTANT)
    return Page(items=await in_db(_shown, me), next_cursor=None)


@router.post(f"{ONE}/members", response={201: Member}, summary="Add a person")
@idempotent
async def add_member(request: ApiRequest, classroom_id: str, body: NewMember) -> Status[Member]:
    me = await member(request, classroom_id, Role.TEACHER)
    added = await in_db(members.add, me, Role(body.role), username=body.username, name=body.name)
    return Status(201, (await in_db(_shown, me, added))[0])


@router.patch(ONE + "/members/{member_id}", response=Member, summary="Change or remove a person")
async def update_member(
    request: ApiRequest, classroom_id: str, member_id: str, body: MemberChanges
) -> Member:
    me = await member(request, classroom_id, Role.TEACHER)
    changed = await in_db(members.update, me, member_id, **given(body))
    return (await in_db(_shown, me, changed))[0]


@router.post(
    f"{ONE}/roster",
    response=Roster,
    summary="Import a roster",
    openapi_extra={"requestBody": RAW_FILE},
)
async def import_roster(
    request: ApiRequest, classroom_id: str, columns: Query[Columns], dry_run: DryRun = False
) -> Roster:
    """The body is the file. Each new student gets an account, whose password comes with a slip.

    Importing it again changes nothing, and nobody is ever removed.
    """
    me = await member(request, classroom_id, Role.TEACHER)
    mapping = columns.model_dump() if columns.model_dump(exclude_none=True) else None
    read = await asyncio.to_thread(roster.read, request.body, mapping)
    enrolled = await in_db(enrolling.enrol, me, read.students, dry_run=dry_run)
    students = [vars(e.student) | {"account": e.account, "status": e.status} for e in enrolled]
    skipped = list(map(vars, read.skipped))
    return Roster.model_validate(vars(read) | {"students": students, "skipped": skipped})


@router.post(
    f"{ONE}/roster/sample",
    response=RosterSample,
    summary="Show a roster's columns",
    openapi_extra={"requestBody": RAW_FILE},
)
async def sample_roster(request: ApiRequest, classroom_id: str) -> RosterSample:
    """For choosing the columns of a file that an import finds ambiguous."""
    await member(request, classroom_id, Role.TEACHER)
    headers, sample = await asyncio.to_thread(roster.describe, request.body)
    return RosterSample(headers=headers, sample=sample)


@router.post(f"{ONE}/slips", response=Page[Slip], summary="Issue new passwords")
@idempotent
async def issue_slips(request: ApiRequest, classroom_id: str, body: SlipRequest) -> Page[Slip]:
    """Each replaces that person's password and signs them out. They are shown only now."""
    me = await member(request, classroom_id, Role.TEACHER)
    url = f"{config().url}/login"
    items = [
        Slip(member_id=row.id, name=row.name, username=row.user.username, password=word, url=url)
        for row, word in await in_db(members.issue_slips, me, body.members)
    ]
    return Page(items=items, next_cursor=None)
