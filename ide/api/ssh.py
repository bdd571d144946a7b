"""REST: the caller's SSH keys, and where to connect with them."""

import asyncio
from datetime import datetime
from typing import Self
from urllib.parse import urlsplit

from ninja import Router, Status
from pydantic import BaseModel, Field

from forkyard import ssh_port
from forkyard.config import config
from ide.accounts import models, ssh_keys
from ide.api.base import ApiRequest, Body
from ide.api.idempotency import idempotent
from ide.api.paging import Cursor, Limit, Page, newest_first
from ide.ssh import host_key
from sandboxes.db import in_db
from sandboxes.errors import Unavailable

router = Router(tags=["SSH"])


class NewSshKey(Body):
    public_key: str = Field(
        max_length=20_000,
        description="The contents of a `.pub` file: Ed25519, ECDSA, or RSA of 2048 bits or more.",
        examples=["ssh-ed25519 AAAA... ada@laptop"],
    )
    name: str = Field(
        "", max_length=models.NAME_LENGTH, description="The default is the key's comment."
    )


class SshKey(BaseModel):
    id: str
    name: str
    public_key: str
    fingerprint: str = Field(description="As `ssh-keygen -l` shows it.")
    created_at: datetime
    last_used_at: datetime | None = Field(description="Null if never used.")

    @classmethod
    def of(cls, row: models.SshKey) -> Self:
        return cls.model_validate(vars(row) | {"fingerprint": row.digest})


class SshEndpoint(BaseModel):
    host: str
    port: int
    host_key: str = Field(description="For `known_hosts`, after the host's name.")
    fingerprint: str = Field(description="Of the host key, as `ssh` shows it at first contact.")


@router.get("/ssh", response=SshEndpoint, summary="Find the SSH endpoint")
async def get_ssh_endpoint(request: ApiRequest) -> SshEndpoint:
    """Connect with `ssh -p PORT SANDBOX@HOST`, where `SANDBOX` is an id or a name."""
    return await asyncio.to_thread(_endpoint)


def _endpoint() -> SshEndpoint:
    settings = config()
    if not settings.ssh_enabled:
        raise Unavailable("ssh_off", "SSH is turned off on this server.")
    if not (port := ssh_port.current()):
        raise Unavailable(
            "ssh_unavailable", "The server is not listening for SSH. Its log has the reason."
        )
    host, port = settings.ssh_address or (str(urlsplit(settings.url).hostname), port)
    key = host_key.public()
    return SshEndpoint(host=host, port=port, host_key=key.text, fingerprint=key.fingerprint)


@router.post("/ssh-keys", response={201: SshKey}, summary="Add an SSH key")
@idempotent
async def add_ssh_key(request: ApiRequest, body: NewSshKey) -> Status[SshKey]:
    """It opens every sandbox that you own or may edit."""
    key = await in_db(ssh_keys.add, request.auth, body.public_key, body.name)
    return Status(201, SshKey.of(key))


@router.get("/ssh-keys", response=Page[SshKey], summary="List your SSH keys")
async def list_ssh_keys(
    request: ApiRequest, cursor: Cursor = None, limit: Limit = 100
) -> Page[SshKey]:
    """Newest first."""
    rows = request.auth.ssh_keys.all()
    return await in_db(newest_first, rows, "created_at", cursor, limit, SshKey.of)


@router.delete("/ssh-keys/{ssh_key_id}", response={204: None}, summary="Delete an SSH key")
async def delete_ssh_key(request: ApiRequest, ssh_key_id: str) -> Status[None]:
    """The connections that were opened with it close."""
    await in_db(ssh_keys.delete, request.auth, ssh_key_id)
    return Status(204, None)
