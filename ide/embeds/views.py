"""The app's own pages about embeds. No site can frame these."""

from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import cache_control, never_cache
from django.views.decorators.http import require_safe

from ide.accounts.sessions import SignedInRequest
from ide.embeds import copying, forks
from sandboxes.errors import NotFound, Problem


@require_safe
@login_required
def embeds(request: SignedInRequest) -> HttpResponse:
    if hasattr(request.user, "supervision"):
        return redirect("classrooms")
    return render(request, "embeds/list.html")


@require_safe
@never_cache
def open_embed(request: HttpRequest, embed_id: str) -> HttpResponse:
    """Copying takes a click, or any site could spend its visitors' quotas."""
    try:
        embed = forks.enabled(forks.public(embed_id))
    except Problem as problem:
        is_gone = isinstance(problem, NotFound)
        heading = "This embed is gone" if is_gone else "This embed is switched off"
        context = {"heading": heading, "problem": problem}
        return render(request, "embeds/closed.html", context, status=problem.status)
    ticket = request.GET.get("fork", "")
    has_ended = bool(ticket) and copying.fork_for(embed, ticket) is None
    offer = {"embed": embed, "ticket": "" if has_ended else ticket, "has_ended": has_ended}
    return render(request, "embeds/open.html", offer)


@require_safe
@cache_control(public=True, max_age=86_400)
def badge(request: HttpRequest) -> HttpResponse:
    return render(request, "embeds/badge.svg", content_type="image/svg+xml")
