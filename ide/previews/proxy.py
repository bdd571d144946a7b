"""The ASGI application behind every preview's origin."""

import asyncio
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.http import HttpResponse

from guest.tasks import race
from ide.api import rates
from ide.e2b import traffic
from ide.previews import access, entering, pages
from ide.previews.access import Admission, NotAdmitted
from ide.previews.exchange import Exchange
from ide.previews.visit import OWN_PATH, Visit
from ide.server.bodies import Receive, Scope, Send
from sandboxes import previews, waiting
from sandboxes.client import ports, services
from sandboxes.db import in_db
from sandboxes.errors import Conflict, NotFound, Problem, Unavailable
from sandboxes.models import Activity, Purpose, Sandbox, State

READY = f"{OWN_PATH}ready"
RECHECK_EVERY_S = 2
# After this a person gets a page that says what is going on.
SHOW_WAKING_AFTER_S = 2
# Half of what a guest's link carries, so that visitors cannot lock its owner out.
MAX_AT_ONCE = 256
# A dev server sends each module by itself.
READER_REQUESTS_PER_MINUTE = 3000

_ABOUT_THE_REQUEST = {
    *("port_closed", "waking", "sandbox_not_running", "bad_answer", "connection_reset"),
    *("bad_request", "route_not_found", "too_many_requests", "preview_private", "sandbox_gone"),
    "rate_limited",
}

_under_way = Counter[str]()


async def serve(scope: Scope, receive: Receive, send: Send) -> None:
    visit, admission, refusal = Visit(scope), None, NotAdmitted()
    try:
        if visit.path == entering.ENTER:
            await entering.enter(send, visit)
            return
        try:
            admission = await in_db(access.admit, visit)
        except NotAdmitted as error:
            refusal = error
        is_navigation = visit.wants_a_page and visit.method == "GET"
        has_token = bool(visit.parameter(access.TOKEN_PARAMETER))
        if visit.path == entering.ENTERED:
            await entering.finish(send, visit, is_admitted=admission is not None)
        elif admission is None and is_navigation and not has_token:
            await pages.redirect(send, entering.door(visit))
        elif admission is None:
            raise refusal
        elif is_navigation and has_token:
            await entering.enter_with_token(send, visit, admission)
        elif visit.path == READY:
            with _counted(visit.sandbox_id):
                await _say_whether_ready(send, visit, admission.sandbox)
        elif visit.path.startswith(OWN_PATH):
            raise NotFound("route_not_found", f"Paths below {OWN_PATH} are Forkyard's own.")
        else:
            with _counted(visit.sandbox_id):
                await _relay(visit, admission, receive, send)
    except Problem as problem:
        hints: dict[str, Any] = {}
        if admission and not admission.is_owner:
            problem = _for_a_stranger(problem)
        elif admission and problem.code == "port_closed" and visit.wants_a_page:
            hints = await _hints(admission.sandbox)
        await pages.explain(send, visit, problem, **hints)


async def _relay(visit: Visit, admission: Admission, receive: Receive, send: Send) -> None:
    if admission.sandbox.purpose == Purpose.EMBED:
        rates.spend(f"previews {admission.sandbox.id}", READER_REQUESTS_PER_MINUTE)
    sandbox = await _awake(visit, admission)
    with await ports.connect(sandbox, visit.port) as call:
        exchange = Exchange(visit, admission, call, receive, send)
        try:
            await race(exchange.pass_answer(), exchange.pass_request(), _while_admitted(visit))
        except Problem:
            # Too late for a page. The server cuts an unfinished answer short.
            if not exchange.has_answered:
                raise


async def _while_admitted(visit: Visit) -> None:
    while True:
        await asyncio.sleep(RECHECK_EVERY_S)
        await in_db(access.admit, visit)


async def _awake(visit: Visit, admission: Admission) -> Sandbox:
    sandbox = admission.sandbox
    # A page's WebSocket that keeps reconnecting is an open tab, and that is not use.
    if (visit.is_upgrade and visit.header("origin")) or visit.header("forkyard-wake") == "false":
        return _require_running(sandbox)
    if admission.e2b.is_paused and not admission.is_owner:
        return await traffic.wake(admission.owner, sandbox, admission.e2b)
    waking = waiting.wake(admission.owner, sandbox, Activity.PREVIEW)
    if sandbox.state == State.RUNNING or not (visit.wants_a_page and visit.method == "GET"):
        return await waking
    try:
        return await asyncio.wait_for(waking, SHOW_WAKING_AFTER_S)
    except TimeoutError:
        raise Unavailable("waking", "It was asleep, and is starting again.") from None


def _require_running(sandbox: Sandbox) -> Sandbox:
    if sandbox.state != State.RUNNING:
        raise Conflict("sandbox_not_running", "The sandbox is asleep. Reload the page to wake it.")
    return sandbox


async def _say_whether_ready(send: Send, visit: Visit, sandbox: Sandbox) -> None:
    """The proxy's pages poll this. It neither wakes the sandbox nor touches the app."""
    state = "asleep" if sandbox.state != State.STARTING else "waking"
    if sandbox.state == State.RUNNING:
        is_open = any(found.port == visit.port for found in await ports.list_open(sandbox))
        state = "open" if is_open else "closed"
    elif sandbox.state == State.FAILED:
        state = "failed"
    await pages.answer(send, HttpResponse(state, content_type="text/plain"))


@contextmanager
def _counted(sandbox_id: str) -> Iterator[None]:
    if _under_way[sandbox_id] >= MAX_AT_ONCE:
        detail = f"This sandbox is already serving {MAX_AT_ONCE} requests. Try again shortly."
        raise Problem("too_many_requests", detail, 429)
    _under_way[sandbox_id] += 1
    try:
        yield
    finally:
        _under_way[sandbox_id] -= 1
        if not _under_way[sandbox_id]:
            del _under_way[sandbox_id]


def _for_a_stranger(problem: Problem) -> Problem:
    """The owner's quotas and the host's troubles are no visitor's business."""
    if problem.code in _ABOUT_THE_REQUEST:
        return problem
    return Unavailable("sandbox_unavailable", "The sandbox cannot answer just now.")


async def _hints(sandbox: Sandbox) -> dict[str, Any]:
    """For the owner: the ports that are open, and the services that have ended."""
    try:
        found, runs = await ports.list_open(sandbox), await services.runs(sandbox)
    except Problem:
        return {}
    return {
        "is_owner": True,
        "open_ports": [(each, previews.origin(sandbox.id, each.port)) for each in found[:8]],
        "ended": {name: run for name, run in runs.items() if not run.terminal_id},
    }
