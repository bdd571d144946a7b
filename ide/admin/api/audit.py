"""REST: the whole server's audit log."""

from datetime import UTC, datetime
from typing import Annotated, Self

from ninja import Query, Router, Schema
from pydantic import AfterValidator, AwareDatetime, Field

from ide.admin import lists
from ide.admin.api.base import Text
from ide.api import sandbox_schemas
from ide.api.base import ApiRequest
from ide.api.paging import Cursor, Limit, Page, newest_first
from sandboxes.db import in_db
from sandboxes.models import AuditEntry

router = Router()


def _in_utc(time: datetime) -> datetime:
    try:
        return time.astimezone(UTC)
    except OverflowError:
        raise ValueError("must be in the years 1 to 9999") from None


Time = Annotated[AwareDatetime, AfterValidator(_in_utc)]


class LogEntry(sandbox_schemas.AuditEntry):
    id: int
    sandbox_id: str | None
    sandbox_name: str | None = Field(description="As it is now. Null once the sandbox is gone.")
    owner: str | None = Field(description="Of that sandbox.")

    @classmethod
    def of(cls, row: AuditEntry) -> Self:
        return cls(
            **vars(sandbox_schemas.AuditEntry.of(row)),
            id=row.pk,
            sandbox_id=row.sandbox_id or None,
            sandbox_name=vars(row)["sandbox_name"],
            owner=row.owner.username if row.owner else None,
        )


class LogFilters(Schema):
    action: Text = Field("", description="An action, or its start, such as `user.`.")
    actor: Text = Field("", description="The user who did it.")
    about: Text = Field("", description="The user to whose account or sandbox it was done.")
    sandbox: Text = Field("", description="A sandbox's id. It may be deleted.")
    since: Time | None = Field(None, description="At or after this time, which needs a zone.")
    until: Time | None = Field(None, description="Before this time.")


@router.get("/audit", response=Page[LogEntry], summary="Read the audit log")
async def admin_list_audit_entries(
    request: ApiRequest, wanted: Query[LogFilters], cursor: Cursor = None, limit: Limit = 100
) -> Page[LogEntry]:
    """Newest first. An entry must pass every filter that you give."""
    rows = lists.audit_entries(request.auth, **vars(wanted))
    return await in_db(newest_first, rows, "at", cursor, limit, LogEntry.of)
