"""REST: the caller's secrets."""

from datetime import datetime
from typing import Annotated, Self

from ninja import Path, Router, Status
from pydantic import AfterValidator, BaseModel, Field

from ide.api.base import ApiRequest, Body
from ide.api.network_schemas import VARIABLE
from ide.api.paging import Page
from sandboxes import models, secrets
from sandboxes.db import in_db
from sandboxes.network import rules

router = Router(tags=["Secrets"])

Name = Annotated[str, Path(pattern=VARIABLE, description="The variable that it is given as.")]


def _bindable(text: str) -> str:
    rule = rules.parse(text)
    if not isinstance(rule.target, str) or rule.target.count(".") < 2 * rule.target.count("*"):
        raise ValueError("must be a name such as api.example.org, or a wildcard like *.example.org")
    return str(rule)


BoundHost = Annotated[str, Field(max_length=300), AfterValidator(_bindable)]


class SecretChanges(Body):
    """A field that you leave out stays as it is."""

    value: str | None = Field(None, min_length=1, max_length=32_000, examples=["s3cr3t"])
    hosts: list[BoundHost] | None = Field(
        None,
        max_length=32,
        description="If any, sandboxes see a placeholder, which is replaced in the headers of "
        "HTTPS requests to these hosts.",
    )
    default: bool | None = Field(None, description="Give it to new sandboxes that name no secrets.")


class Secret(BaseModel):
    name: str
    hosts: list[str]
    placeholder: str | None = Field(description="What sandboxes see, if it is bound to hosts.")
    default: bool
    updated_at: datetime

    @classmethod
    def of(cls, row: models.Secret) -> Self:
        derived = {"placeholder": row.placeholder if row.hosts else None, "default": row.is_default}
        return cls.model_validate(vars(row) | derived)


@router.get("/secrets", response=Page[Secret], summary="List your secrets")
async def list_secrets(request: ApiRequest) -> Page[Secret]:
    """In order of name, on one page. The values are never sent back."""
    rows = request.auth.secrets.order_by("name")
    return Page(items=await in_db(lambda: list(map(Secret.of, rows))), next_cursor=None)


@router.put("/secrets/{name}", response={200: Secret, 201: Secret}, summary="Save a secret")
async def put_secret(request: ApiRequest, name: Name, body: SecretChanges) -> Status[Secret]:
    """A sandbox gets the secrets that its `secrets` names. New processes see a new value."""
    row, is_new = await in_db(secrets.put, request.auth, name, body.value, body.hosts, body.default)
    return Status(201 if is_new else 200, Secret.of(row))


@router.delete("/secrets/{name}", response={204: None}, summary="Delete a secret")
async def delete_secret(request: ApiRequest, name: Name) -> Status[None]:
    """Its placeholder stops working at once. Processes that have its value keep it."""
    await in_db(secrets.delete, request.auth, name)
    return Status(204, None)
