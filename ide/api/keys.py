"""REST: the caller's API keys."""

from datetime import datetime
from typing import Self

from ninja import Router, Status
from pydantic import BaseModel, Field

from ide.accounts import keys, models
from ide.api.base import ApiRequest, Body
from ide.api.idempotency import idempotent
from ide.api.paging import Cursor, Limit, Page, newest_first
from ide.api.sandbox_schemas import Seconds
from sandboxes.db import in_db

router = Router(tags=["API keys"])


class NewKey(Body):
    name: str = Field(
        min_length=1,
        max_length=models.NAME_LENGTH,
        description="Says where the key is used.",
        examples=["laptop"],
    )
    expires_in_s: Seconds | None = Field(None, description="Without this, it lasts until revoked.")
    read_only: bool = Field(False, description="It can do what a sandbox's viewer can.")
    sandbox: str | None = Field(
        None, max_length=64, description="The id of the only sandbox that it reaches."
    )


class Key(BaseModel):
    id: str
    name: str
    prefix: str = Field(description="The first characters of the secret.")
    created_at: datetime
    last_used_at: datetime | None = Field(description="To the minute. Null if never used.")
    expires_at: datetime | None
    read_only: bool
    sandbox_id: str | None

    @classmethod
    def of(cls, row: models.ApiKey, **extra: str) -> Self:
        return cls.model_validate(vars(row) | {"read_only": row.is_read_only} | extra)


class IssuedKey(Key):
    secret: str = Field(description="The key itself. Only a hash is kept, so store it now.")


@router.post("/keys", response={201: IssuedKey}, summary="Create an API key")
@idempotent
async def create_key(request: ApiRequest, body: NewKey) -> Status[IssuedKey]:
    """A key can do all that its owner can, unless it is read-only or for one sandbox."""
    key, secret = await in_db(
        keys.create_api_key,
        request.auth,
        body.name,
        expires_in_s=body.expires_in_s,
        read_only=body.read_only,
        sandbox_id=body.sandbox,
    )
    return Status(201, IssuedKey.of(key, secret=secret))


@router.get("/keys", response=Page[Key], summary="List your API keys")
async def list_keys(request: ApiRequest, cursor: Cursor = None, limit: Limit = 100) -> Page[Key]:
    """Newest first."""
    rows = request.auth.api_keys.all()
    return await in_db(newest_first, rows, "created_at", cursor, limit, Key.of)


@router.delete("/keys/{key_id}", response={204: None}, summary="Revoke an API key")
async def revoke_key(request: ApiRequest, key_id: str) -> Status[None]:
    """It stops working at once, and the WebSockets opened with it close."""
    await in_db(keys.revoke_api_key, request.auth, key_id)
    return Status(204, None)
