"""REST: users, their quotas and their usage."""

from typing import Annotated, Literal, Self

from django.contrib.auth.models import User
from ninja import Query, Router, Schema
from pydantic import BaseModel, Field

from ide.admin import actions, lists, usage
from ide.admin.api.base import Text
from ide.api import account
from ide.api.base import ApiRequest, Body
from ide.api.paging import Cursor, Limit, Page, newest_first
from sandboxes import limits
from sandboxes.db import in_db
from sandboxes.errors import Invalid

router = Router()

_MOST = 2**31 - 1


class QuotaOverrides(Body):
    """Null, or a field left out, means the server's setting."""

    sandboxes: int | None = Field(None, ge=0, le=_MOST)
    memory_mb: int | None = Field(None, ge=limits.SMALLEST.memory_mb, le=_MOST)
    disk_mb: int | None = Field(None, ge=limits.SMALLEST.disk_mb, le=_MOST)


class Allowance(BaseModel):
    quotas: limits.Quotas = Field(description="Those in force. Null means no limit.")
    overrides: QuotaOverrides
    server_quotas: limits.Quotas = Field(description="What holds where there is no override.")

    @staticmethod
    def fields_of(row: User) -> dict[str, object]:
        return {
            "quotas": limits.quotas_in(row),
            "overrides": limits.overrides_in(row),
            "server_quotas": limits.server_quotas(),
        }


class ManagedUser(Allowance, account.User):
    used: limits.Used
    connected: bool = Field(description="Whether single sign-on opens the account.")

    @classmethod
    def of(cls, row: User) -> Self:
        own = {"used": limits.used_in(row), "connected": vars(row)["is_connected"]}
        return cls.model_validate(vars(account.User.of(row)) | cls.fields_of(row) | own)


class ManagedUserChanges(Body):
    active: bool | None = Field(
        None, description="False signs them out, suspends their keys and stops their sandboxes."
    )
    admin: bool | None = None
    connected: Literal[False] | None = Field(
        None, description="False ends their single sign-on. Only they can connect one."
    )


class UserUsage(Allowance):
    username: str
    used: usage.Amounts


class UsageReport(Page[UserUsage]):
    total: usage.Amounts = Field(description="Of all users that match, on every page.")


class PeopleFilters(Schema):
    search: Text = Field("", description="Words that occur in the username or the email.")


async def _read(request: ApiRequest, username: str) -> ManagedUser:
    return await in_db(lambda: ManagedUser.of(lists.get_person(request.auth, username)))


@router.get("/users", response=Page[ManagedUser], summary="List users with their quotas")
async def admin_list_users(
    request: ApiRequest, wanted: Query[PeopleFilters], cursor: Cursor = None, limit: Limit = 100
) -> Page[ManagedUser]:
    """Newest first."""
    rows = lists.people(request.auth, wanted.search)
    return await in_db(newest_first, rows, "date_joined", cursor, limit, ManagedUser.of)


@router.patch("/users/{username}", response=ManagedUser, summary="Change a user's standing")
async def admin_update_user(
    request: ApiRequest, username: str, body: ManagedUserChanges
) -> ManagedUser:
    """You cannot deactivate or demote yourself."""
    await in_db(actions.change_user, request.auth, username, **body.model_dump())
    return await _read(request, username)


@router.put("/users/{username}/quotas", response=ManagedUser, summary="Set a user's quotas")
async def admin_set_quotas(request: ApiRequest, username: str, body: QuotaOverrides) -> ManagedUser:
    """A lower quota stops and deletes nothing. It refuses what would go beyond it."""
    await in_db(actions.set_quotas, request.auth, username, **body.model_dump())
    return await _read(request, username)


@router.get("/usage", response=UsageReport, summary="List usage by user")
async def admin_list_usage(
    request: ApiRequest,
    wanted: Query[PeopleFilters],
    order: Annotated[usage.Measure, Query(description="The most comes first.")] = "memory_mb",
    cursor: Cursor = None,
    limit: Limit = 100,
) -> UsageReport:
    """`running_s` and `cpu_s` cover the last 24 hours, from one sample a minute.

    The order changes with use, so a user may move from one page to another between calls.
    """
    rows = await in_db(usage.by_user, request.auth, wanted.search, order)
    cursor = cursor or "0"
    if not (cursor.isascii() and cursor.isdigit() and len(cursor) < 10):
        raise Invalid("invalid_cursor", "cursor must be a `next_cursor` of this list.")
    end = int(cursor) + limit
    items = [
        UserUsage.model_validate(
            {"username": row.username, "used": used} | Allowance.fields_of(row)
        )
        for row, used in rows[int(cursor) : end]
    ]
    next_cursor = str(end) if end < len(rows) else None
    return UsageReport(items=items, next_cursor=next_cursor, total=usage.total(rows))
