"""What a page with runnable code blocks asks for, besides the frame."""

from django.http import HttpRequest, HttpResponse
from django.views.decorators.cache import cache_control, never_cache
from django.views.decorators.gzip import gzip_page
from django.views.decorators.http import conditional_page, require_safe

from forkyard.config import config
from ide.api.problems import problem_response
from ide.embeds import forks, options
from ide.embeds.models import Embed
from ide.templatetags.assets import MANIFEST
from sandboxes.errors import Problem

_SCRIPT = MANIFEST.with_name("embed.js")
_FOR_ANY_SITE = {"Access-Control-Allow-Origin": "*", "Cross-Origin-Resource-Policy": "cross-origin"}


@require_safe
@cache_control(public=True, max_age=3600)
@gzip_page
@conditional_page
def script(request: HttpRequest) -> HttpResponse:
    kind = "text/javascript; charset=utf-8"
    return HttpResponse(_SCRIPT.read_bytes(), kind, headers=_FOR_ANY_SITE)


@require_safe
@never_cache
def access(request: HttpRequest, embed_id: str) -> HttpResponse:
    """Says why the asking site cannot frame an embed, since its browser will not tell it."""
    try:
        _require_allowed(forks.enabled(forks.public(embed_id)), request.headers.get("Origin"))
        response = HttpResponse()
    except Problem as problem:
        response = problem_response(problem)
    for name, value in _FOR_ANY_SITE.items():
        response[name] = value
    return response


def _require_allowed(embed: Embed, origin: str | None) -> None:
    if origin in (None, config().url):
        return
    if origin == "null":
        detail = "Code runs only in a page that is served over HTTP, not opened as a file."
    elif embed.is_draft:
        detail = "This embed is a draft. Its author has not published it."
    elif any(options.covers(allowed, str(origin)) for allowed in embed.origins):
        return
    else:
        detail = f"This site may not run this code. Its author can add {origin} to Allowed sites."
    raise Problem("wrong_origin", detail, 403)
