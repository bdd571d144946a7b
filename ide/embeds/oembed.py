"""oEmbed 1.0, in JSON, so that a site can turn an embed's address into its frame."""

import re
from urllib.parse import urlsplit

from django.http import HttpRequest, HttpResponse, JsonResponse, QueryDict
from django.views.decorators.http import require_safe

from forkyard.config import config
from ide.api.problems import problem_response
from ide.embeds import forks, options, sharing
from sandboxes.errors import NotFound, Problem


@require_safe
def oembed(request: HttpRequest) -> HttpResponse:
    try:
        response: HttpResponse = JsonResponse(_describe(request))
    except Problem as problem:
        response = problem_response(problem)
    response["Access-Control-Allow-Origin"] = "*"
    return response


def _describe(request: HttpRequest) -> dict[str, str | int]:
    if request.GET.get("format", "json") != "json":
        raise Problem("format_unsupported", "format must be json.", 501)
    url = request.GET.get("url", "")
    if not (found := re.match(rf"{re.escape(config().url)}/e/(\w+)/?(?:[?#]|$)", url)):
        raise NotFound("embed_not_found", f"url must be an embed's, as in {config().url}/e/ID.")
    embed = forks.public(found[1])
    if embed.is_draft or not embed.is_enabled:
        raise Problem("embed_off", "This embed is switched off, or is a draft.", 401)
    query = QueryDict(urlsplit(url).query)
    options.overridden(embed.options, query.dict())
    width = _at_most(request, "maxwidth", sharing.WIDTH)
    height = _at_most(request, "maxheight", sharing.HEIGHT)
    return {
        "version": "1.0",
        "type": "rich",
        "provider_name": "Forkyard",
        "provider_url": config().url,
        "title": embed.name,
        "html": sharing.iframe(embed, query.urlencode(), width, height),
        "width": width,
        "height": height,
    }


def _at_most(request: HttpRequest, name: str, usual: int) -> int:
    if not (text := request.GET.get(name)):
        return usual
    if not re.fullmatch(r"[1-9][0-9]{0,8}", text):
        raise Problem("invalid_request", f"{name} must be a number of pixels.", 400)
    return min(int(text), usual)
