"""The only pages that another site may frame. They read no cookie and start no sandbox."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.clickjacking import xframe_options_exempt
from django.views.decorators.gzip import gzip_page
from django.views.decorators.http import require_safe

from forkyard.config import config
from ide.api import rates
from ide.embeds import addresses, forks, options, showing
from ide.embeds.models import Embed
from ide.workbench.views import notebook_frame_for
from sandboxes.errors import Problem

_VIEWS_PER_MINUTE = 3000
# When a reader chooses another file.
_KEPT_OPTIONS = [name for name in options.Options.model_fields if name not in ("file", "lines")]


@require_safe
@gzip_page
@xframe_options_exempt
def page(request: HttpRequest, embed_id: str) -> HttpResponse:
    embed = None
    try:
        rates.spend(f"pages {addresses.key_of(request)}", _VIEWS_PER_MINUTE)
        embed = forks.public(embed_id)
        context = _context(request, forks.enabled(embed))
        response = render(request, "embeds/frame.html", context)
    except Problem as problem:
        refusal = {"code": problem.code, "detail": problem.detail}
        context = {"settings": {"origins": _origins_of(embed), "refusal": refusal}}
        response = render(request, "embeds/unavailable.html", context, status=problem.status)
    ancestors = " ".join(["'self'", *_origins_of(embed)])
    response["Content-Security-Policy"] = f"frame-ancestors {ancestors}"
    response["Cache-Control"] = "no-store"
    return response


def _origins_of(embed: Embed | None) -> list[str]:
    # A page that framed an embed should be able to say that it is gone.
    return embed.framed_by if embed else ["*"]


def _context(request: HttpRequest, embed: Embed) -> dict[str, Any]:
    query = request.GET.dict()
    # Only for the host API, and so not an option that an author can store.
    is_unseen = query.get("view") == "none"
    chosen = options.overridden(embed.options, query | ({"view": ""} if is_unseen else {}))
    files = showing.names(embed.disk)
    file = showing.chosen(embed.disk, chosen, files)
    excerpt = showing.excerpt(embed.disk, file, chosen.lines) if file and not is_unseen else None
    return {
        "embed": embed,
        "app_url": config().url,
        "page_url": config().url + request.get_full_path(),
        "excerpt": excerpt,
        "files": files,
        "kept_options": {name: query[name] for name in _KEPT_OPTIONS if name in query},
        "settings": {
            **chosen.model_dump(),
            "view": "none" if is_unseen else chosen.view,
            "id": embed.id,
            "origins": embed.framed_by,
            "folder": embed.disk.folder,
            "file": file,
        },
    }


@require_safe
@xframe_options_exempt
def notebook_frame(request: HttpRequest, embed_id: str) -> HttpResponse:
    """A browser checks every ancestor, so the workbench's own would be refused here."""
    try:
        return notebook_frame_for(request, forks.enabled(forks.public(embed_id)).framed_by)
    except Problem as problem:
        return HttpResponse(problem.detail, "text/plain", problem.status)
