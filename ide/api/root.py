"""The REST API, assembled."""

import threading
from collections.abc import Callable
from importlib.metadata import version
from typing import Any

from django.http import HttpRequest, HttpResponse
from ninja import NinjaAPI
from ninja.openapi.schema import OpenAPISchema
from ninja.operation import Operation

from ide.admin import api as admin
from ide.api import (
    account,
    attempts,
    builds,
    changes,
    checkpoints,
    code,
    commands,
    desktop,
    editing,
    events,
    files,
    git,
    homes,
    keys,
    languages,
    network,
    previews,
    problems,
    processes,
    projects,
    run,
    runtimes,
    sandboxes,
    secrets,
    services,
    sharing,
    ssh,
    templates,
    terminals,
    trash,
    usage,
    watches,
    webhooks,
)
from ide.api.auth import ApiKey
from ide.classrooms import api as classrooms
from ide.embeds import api as embeds

DESCRIPTION = """\
Create Linux sandboxes, run commands in them, and fork them. Send an API key as
`Authorization: Bearer fy_...`. Errors are RFC 9457 problem documents with a stable `code`.
Using a paused, stopped or archived sandbox wakes it; reading its record does not.
`/limits` gives the rate and size limits. Past them the answer is 429, with `Retry-After`, or 413.
"""


class ForkyardApi(NinjaAPI):
    def get_openapi_operation_id(self, operation: Operation) -> str:
        return operation.view_func.__name__

    def get_openapi_schema(self, **options: Any) -> OpenAPISchema:
        schema = super().get_openapi_schema(**options)
        schema["components"]["schemas"]["Problem"] = problems.ProblemDocument.model_json_schema()
        error = {
            "description": "An error.",
            "content": {
                problems.CONTENT_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}
            },
        }
        for path in schema["paths"].values():
            for operation in path.values():
                operation["responses"]["default"] = error
        return schema


def _answered_once(view: Callable[..., HttpResponse]) -> Any:
    """Anyone may ask for the schema, and making it takes the whole process for a second."""
    lock, content = threading.Lock(), b""

    def answer(request: HttpRequest) -> HttpResponse:
        nonlocal content
        with lock:
            content = content or view(request).content
        return HttpResponse(content, content_type="application/json")

    return answer


api = ForkyardApi(
    title="Forkyard API",
    version=version("forkyard"),
    description=DESCRIPTION,
    urls_namespace="api",
    auth=ApiKey(),
    docs_url=None,
    docs_decorator=_answered_once,
)
problems.install(api)
for module in (
    sandboxes,
    runtimes,
    attempts,
    commands,
    processes,
    code,
    files,
    editing,
    watches,
    projects,
    trash,
    homes,
    git,
    languages,
    terminals,
    run,
    desktop,
    checkpoints,
    changes,
    network,
    previews,
    services,
    secrets,
    sharing,
    templates,
    builds,
    classrooms,
    embeds,
    usage,
    events,
    webhooks,
    keys,
    ssh,
    account,
    admin,
):
    api.add_router("", module.router)
