"""REST: the runtimes that a sandbox can have."""

from ninja import Router

from ide.api.base import ApiRequest
from ide.api.paging import Page
from sandboxes import runtimes
from sandboxes.db import in_db

router = Router(tags=["Sandboxes"])


@router.get("/runtimes", response=Page[runtimes.Runtime], summary="List the runtimes")
async def list_runtimes(request: ApiRequest) -> Page[runtimes.Runtime]:
    """All of them, least isolated first, with whether this server can run each."""
    return Page(items=await in_db(runtimes.offered, request.auth), next_cursor=None)
