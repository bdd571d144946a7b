"""REST: hearing of changes to files."""

from typing import Annotated

from django.http import StreamingHttpResponse
from ninja import Query, Router
from pydantic import BaseModel

from ide.api import streaming
from ide.api.base import ApiRequest, running_sandbox
from ide.api.files import FolderQuery, UserQuery
from sandboxes.client import tree_watches
from sandboxes.client.calls import DEFAULT_USER
from sandboxes.models import Role

router = Router(tags=["Files"])

Recursive = Annotated[bool, Query(description="Its subfolders too, new ones included.")]


class Watching(BaseModel):
    type: str = "watching"


@router.get(
    "/sandboxes/{sandbox_id}/watch", summary="Watch a folder", openapi_extra=streaming.DOCUMENTATION
)
async def watch_folder(
    request: ApiRequest,
    sandbox_id: str,
    path: FolderQuery = ".",
    recursive: Recursive = True,
    user: UserQuery = DEFAULT_USER,
) -> StreamingHttpResponse:
    """After a line of the type `watching`, each has a `type`, a `path` and `is_directory`.

    The types are `created`, `modified`, `attributes`, `deleted`, `moved_away`, and `overflow` if
    some were lost. A `heartbeat` comes after 15 s of silence, and `error` once the folder goes.
    """
    sandbox = await running_sandbox(request, sandbox_id, Role.VIEWER)
    watch = await tree_watches.follow(sandbox, path, recursive=recursive, user=user)
    return streaming.event_lines(watch, Watching())
