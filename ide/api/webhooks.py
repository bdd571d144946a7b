"""REST: webhooks."""

from datetime import datetime
from typing import Annotated, Literal, Self

from ninja import Router, Status
from pydantic import AfterValidator, BaseModel, Field

from ide.api.base import ApiRequest, Body
from ide.api.events import TYPE_PATTERN
from ide.api.idempotency import idempotent
from ide.api.paging import Cursor, Limit, Page, newest_first
from sandboxes import models, webhooks
from sandboxes.db import in_db
from sandboxes.feed import Event

router = Router(tags=["Events"])

ONE = "/webhooks/{webhook_id}"


def _reachable(url: str) -> str:
    webhooks.destination(url)
    return url


class NewWebhook(Body):
    url: Annotated[str, Field(max_length=2000), AfterValidator(_reachable)]
    events: list[Annotated[str, Field(pattern=TYPE_PATTERN)]] = Field(
        ["*"], min_length=1, max_length=50, description="Types, each of which may end in `*`."
    )


class Webhook(BaseModel):
    id: str
    url: str
    events: list[str]
    created_at: datetime

    @classmethod
    def of(cls, row: models.Webhook, **extra: str) -> Self:
        return cls.model_validate(vars(row) | extra)


class IssuedWebhook(Webhook):
    secret: str = Field(description="For checking signatures. It is shown only now.")


class Delivery(BaseModel):
    id: str = Field(description="Its `webhook-id` header, which is the same on each attempt.")
    event: Event
    state: Literal["pending", "delivered", "failed"]
    attempts: int
    status: int | None = Field(description="Of the last answer.")
    error: str | None = Field(description="Why the last attempt failed.")
    next_attempt_at: datetime | None

    @classmethod
    def of(cls, row: models.Delivery) -> Self:
        return cls(
            id=row.id,
            event=Event.of(row.event),
            state="pending" if row.due_at else "delivered" if row.delivered_at else "failed",
            attempts=row.attempts,
            status=row.status,
            error=row.error or None,
            next_attempt_at=row.due_at,
        )


@router.post("/webhooks", response={201: IssuedWebhook}, summary="Add a webhook")
@idempotent
async def create_webhook(request: ApiRequest, body: NewWebhook) -> Status[IssuedWebhook]:
    """Each event is posted to it, signed as Standard Webhooks says, until it answers 2xx."""
    row = await in_db(webhooks.create, request.auth, body.url, body.events)
    return Status(201, IssuedWebhook.of(row, secret=webhooks.secret_of(row)))


@router.get("/webhooks", response=Page[Webhook], summary="List your webhooks")
async def list_webhooks(
    request: ApiRequest, cursor: Cursor = None, limit: Limit = 100
) -> Page[Webhook]:
    rows = request.auth.webhooks.all()
    return await in_db(newest_first, rows, "created_at", cursor, limit, Webhook.of)


@router.delete(ONE, response={204: None}, summary="Delete a webhook")
async def delete_webhook(request: ApiRequest, webhook_id: str) -> Status[None]:
    await in_db(webhooks.delete, request.auth, webhook_id)
    return Status(204, None)


@router.post(f"{ONE}/ping", response={202: Delivery}, summary="Try a webhook")
@idempotent
async def ping_webhook(request: ApiRequest, webhook_id: str) -> Status[Delivery]:
    """Sends it a `webhook.ping` event, whatever its `events` are."""
    return Status(202, Delivery.of(await in_db(webhooks.ping, request.auth, webhook_id)))


@router.get(f"{ONE}/deliveries", response=Page[Delivery], summary="List a webhook's deliveries")
async def list_deliveries(
    request: ApiRequest, webhook_id: str, cursor: Cursor = None, limit: Limit = 100
) -> Page[Delivery]:
    """Those of the last week, newest first."""
    webhook = await in_db(webhooks.find, request.auth, webhook_id)
    rows = webhook.deliveries.select_related("event")
    return await in_db(newest_first, rows, "created_at", cursor, limit, Delivery.of)


@router.post(
    ONE + "/deliveries/{delivery_id}/retry", response={202: Delivery}, summary="Send an event again"
)
async def retry_delivery(
    request: ApiRequest, webhook_id: str, delivery_id: str
) -> Status[Delivery]:
    """Its attempts start over, whatever its state."""
    row = await in_db(webhooks.redeliver, request.auth, webhook_id, delivery_id)
    return Status(202, Delivery.of(row))
