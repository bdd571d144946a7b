import asyncio

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views.decorators.http import require_safe

from ide.api.problems import problem_response
from sandboxes import health
from sandboxes.errors import Problem

_check: asyncio.Task[None] | None = None


@require_safe
async def healthz(request: HttpRequest) -> HttpResponse:
    # Anybody may ask, so all who ask at once share one check.
    global _check
    if _check is None or _check.done():
        _check = asyncio.create_task(health.check())
    try:
        await asyncio.shield(_check)
    except Problem as problem:
        return problem_response(problem)
    return JsonResponse({"status": "ok"})
