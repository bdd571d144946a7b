"""Wraps Ninja's routes so that a wrong address or method is a problem document too."""

from collections.abc import Awaitable, Callable
from functools import wraps
from inspect import iscoroutinefunction
from typing import Any

from django.http import HttpRequest, HttpResponse, HttpResponseNotAllowed
from django.urls import URLPattern, include, path, re_path
from django.views.decorators.csrf import csrf_exempt

from ide.api.problems import problem_response
from ide.api.root import api
from sandboxes.errors import NotFound, Problem

View = Callable[..., Awaitable[HttpResponse]]


def _explaining_methods(view: View) -> View:
    @wraps(view)
    async def wrapper(request: HttpRequest, **arguments: Any) -> HttpResponse:
        response = await view(request, **arguments)
        if not isinstance(response, HttpResponseNotAllowed):
            return response
        detail = f"This route takes {response['Allow']}, not {request.method}."
        explained = problem_response(Problem("method_not_allowed", detail, 405))
        explained["Allow"] = response["Allow"]
        return explained

    return wrapper


@csrf_exempt
async def no_such_route(request: HttpRequest) -> HttpResponse:
    return problem_response(NotFound("route_not_found", "There is no such route. See /docs/api."))


_patterns, _app_name, _namespace = api.urls
_routes = [p for p in _patterns if isinstance(p, URLPattern)]
for _route in _routes:
    if _route.name == "api-root":
        _route.callback = no_such_route
    elif iscoroutinefunction(_route.callback):
        _route.callback = _explaining_methods(_route.callback)

urlpatterns = [
    path("", include((_routes, _app_name), _namespace)),
    re_path("", no_such_route),
]
