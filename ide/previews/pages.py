"""The proxy's own answers: a page for a person, and a problem document for a program."""

from collections.abc import Iterable
from typing import Any

from django.http import HttpResponse
from django.template.loader import render_to_string

from ide.api.problems import problem_response
from ide.previews import headers
from ide.previews.visit import Visit
from ide.server.bodies import Send
from sandboxes.errors import Problem

# The page tries again by itself once the port is open.
_WORTH_WAITING_FOR = ("port_closed", "waking", "sandbox_not_running")
_TITLES = {
    "port_closed": "Nothing is listening on port {port}",
    "waking": "Waking the sandbox",
    "preview_private": "This preview is private",
    "cookie_refused": "Your browser refused this preview's cookie",
    "bad_answer": "Port {port} did not answer with a page",
}


async def answer(
    send: Send, response: HttpResponse, more: Iterable[tuple[bytes, bytes]] = ()
) -> None:
    response["Cache-Control"] = "no-store"
    response["Content-Length"] = len(response.content)
    sent = [(name.encode(), value.encode()) for name, value in response.items()]
    await send(
        {"type": "http.response.start", "status": response.status_code, "headers": [*sent, *more]}
    )
    await send({"type": "http.response.body", "body": response.content})


async def explain(send: Send, visit: Visit, problem: Problem, **context: Any) -> None:
    if visit.wants_a_page:
        context |= {
            "title": _TITLES.get(problem.code, "The preview is not available").format(
                port=visit.port
            ),
            "problem": problem,
            "port": visit.port,
            "waits": problem.code in _WORTH_WAITING_FOR and visit.method == "GET",
        }
        response = HttpResponse(render_to_string("preview.html", context), status=problem.status)
    else:
        response = problem_response(problem)
    # Tells the proxy's answers from the app's, which cannot send this header.
    response["Forkyard-Problem"] = problem.code
    await answer(send, response)


async def redirect(send: Send, location: str, cookie: bytes | None = None) -> None:
    response = HttpResponse(status=303, headers={"Location": location})
    response["Referrer-Policy"] = "no-referrer"
    attributes = b"; Path=/; HttpOnly" + headers.cookie_attributes()
    await answer(send, response, [(b"Set-Cookie", cookie + attributes)] if cookie else [])
