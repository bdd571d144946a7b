"""REST: the caller's own account, and, for admins, users and invitations."""

from datetime import datetime
from typing import Self

from django.contrib.auth import models as auth
from ninja import Router, Status
from pydantic import BaseModel, Field

from ide.accounts import invitations, links, models, users
from ide.api.base import ApiRequest, Body
from ide.api.idempotency import idempotent
from ide.api.paging import Cursor, Limit, Page, newest_first
from sandboxes.db import in_db

router = Router(tags=["People"])

SHOWN_ONCE = "It works once. Only a hash is kept, so pass it on now."


class User(BaseModel):
    username: str
    email: str | None
    admin: bool
    active: bool
    has_password: bool
    created_at: datetime
    last_signed_in_at: datetime | None = Field(description="In a browser. API keys do not count.")

    @classmethod
    def of(cls, row: auth.User) -> Self:
        return cls(
            username=row.username,
            email=row.email or None,
            admin=row.is_superuser,
            active=row.is_active,
            has_password=row.has_usable_password(),
            created_at=row.date_joined,
            last_signed_in_at=row.last_login,
        )


class UserChanges(Body):
    active: bool = Field(description="False signs them out and suspends their API keys.")


class SignInLink(BaseModel):
    url: str = Field(description=SHOWN_ONCE)
    expires_at: datetime


class NewInvitation(Body):
    note: str = Field(
        "", max_length=models.NAME_LENGTH, description="Whom it is for. Only admins see this."
    )
    admin: bool = Field(False, description="Whether the new user is an admin.")


class Invitation(BaseModel):
    id: str
    note: str
    admin: bool
    created_by: str
    created_at: datetime
    expires_at: datetime

    @classmethod
    def of(cls, row: models.Invitation, **extra: str) -> Self:
        return cls.model_validate(vars(row) | {"created_by": row.created_by.username} | extra)


class IssuedInvitation(Invitation):
    url: str = Field(description=SHOWN_ONCE)


PLAIN_INVITATION = NewInvitation.model_validate({})


@router.get("/me", response=User, summary="Read your account")
async def get_me(request: ApiRequest) -> User:
    """Whom the API key or session belongs to."""
    return User.of(request.auth)


@router.get("/users", response=Page[User], summary="List users")
async def list_users(request: ApiRequest, cursor: Cursor = None, limit: Limit = 100) -> Page[User]:
    """Admins only. Newest first."""
    rows = users.everyone(request.auth)
    return await in_db(newest_first, rows, "date_joined", cursor, limit, User.of)


@router.patch("/users/{username}", response=User, summary="Deactivate or reactivate a user")
async def update_user(request: ApiRequest, username: str, body: UserChanges) -> User:
    """Admins only. Deactivating a user also stops their sandboxes."""
    return User.of(await in_db(users.set_active, request.auth, username, active=body.active))


@router.post(
    "/users/{username}/sign-in-link", response={201: SignInLink}, summary="Issue a sign-in link"
)
@idempotent
async def create_sign_in_link(request: ApiRequest, username: str) -> Status[SignInLink]:
    """Admins only. The link signs the user in, and lets them replace a forgotten password.

    It voids any earlier link for that user.
    """
    link, url = await in_db(links.issue_sign_in_link, request.auth, username)
    return Status(201, SignInLink(url=url, expires_at=link.expires_at))


@router.post("/invitations", response={201: IssuedInvitation}, summary="Invite somebody")
@idempotent
async def create_invitation(
    request: ApiRequest, body: NewInvitation = PLAIN_INVITATION
) -> Status[IssuedInvitation]:
    """Admins only. Whoever opens the link chooses a username and a password."""
    row, url = await in_db(invitations.invite, request.auth, note=body.note, admin=body.admin)
    return Status(201, IssuedInvitation.of(row, url=url))


@router.get("/invitations", response=Page[Invitation], summary="List open invitations")
async def list_invitations(
    request: ApiRequest, cursor: Cursor = None, limit: Limit = 100
) -> Page[Invitation]:
    """Admins only. Newest first."""
    rows = invitations.pending(request.auth)
    return await in_db(newest_first, rows, "created_at", cursor, limit, Invitation.of)


@router.delete("/invitations/{invitation_id}", response={204: None}, summary="Revoke an invitation")
async def revoke_invitation(request: ApiRequest, invitation_id: str) -> Status[None]:
    """Admins only."""
    await in_db(invitations.revoke, request.auth, invitation_id)
    return Status(204, None)
