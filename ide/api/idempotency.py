"""Idempotency-Key: a repeated creating call gets the first call's answer."""

import asyncio
import base64
import hashlib
import re
from collections.abc import Awaitable, Callable, Coroutine
from datetime import timedelta
from functools import wraps
from typing import Any, TypeVar

from cryptography.fernet import Fernet
from django.contrib.auth.models import User
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.utils.crypto import salted_hmac
from ninja.decorators import decorate_view
from ninja.utils import contribute_operation_callback

from ide.api.auth import caller
from ide.api.models import IdempotencyRecord
from ide.api.problems import CONTENT_TYPE, as_problem, problem_response
from sandboxes.db import in_db
from sandboxes.errors import Conflict, Invalid
from sandboxes.scopes import anonymous_fork_of, scope_of

F = TypeVar("F", bound=Callable[..., Any])
View = Callable[..., Awaitable[HttpResponse]]

HEADER = "Idempotency-Key"
KEPT_FOR = timedelta(days=1)
MAX_KEPT_BYTES = 256 * 1024
LOOK_AGAIN_S = 0.1
# A call renews its claim while it runs, so an older one belongs to a web process that died.
RENEW_EVERY_S = 5
ABANDONED_AFTER = timedelta(seconds=60)
# These come after sandboxes were made or desktop actions done, so trying again would repeat them.
_FINAL_FAILURE = re.compile(rb'"host_error"|"still_working"|"actions_done": [1-9]')

_under_way: set[asyncio.Task[HttpResponse | None]] = set()


def idempotent(route: F) -> F:
    """Goes below `@router.post`."""
    contribute_operation_callback(route, _document)
    return decorate_view(_once_per_key)(route)


def _document(operation: Any) -> None:
    parameter = {
        "in": "header",
        "name": HEADER,
        "required": False,
        "schema": {"type": "string", "maxLength": 255},
        "description": "Repeat a call with the same key within a day to get its first answer.",
    }
    operation.openapi_extra = {**(operation.openapi_extra or {}), "parameters": [parameter]}


def _once_per_key(view: View) -> View:
    @wraps(view)
    async def wrapper(request: HttpRequest, **path: Any) -> HttpResponse:
        if not request.headers.get(HEADER):
            return await view(request, **path)
        try:
            user = await caller(request)
            if anonymous_fork_of(user):  # Readers store nothing, and all have the same id.
                return await view(request, **path)
            keyed = _KeyedCall(request, user, lambda: view(request, **path))
            # A repeat that only waits for the first call ends when its caller leaves.
            while (response := await _outliving_caller(keyed.answer())) is None:  # noqa: ASYNC110
                await asyncio.sleep(LOOK_AGAIN_S)
            return response
        except Exception as error:
            return problem_response(as_problem(error))

    return wrapper


async def _outliving_caller(work: Coroutine[Any, Any, HttpResponse | None]) -> HttpResponse | None:
    """Callers retry because a connection dropped, so the first call must outlive its own."""
    task = asyncio.create_task(work)
    _under_way.add(task)
    task.add_done_callback(_under_way.discard)
    return await asyncio.shield(task)


class _KeyedCall:
    def __init__(
        self, request: HttpRequest, user: User, run: Callable[[], Awaitable[HttpResponse]]
    ) -> None:
        if len(request.headers[HEADER]) > 255:
            raise Invalid("invalid_request", f"{HEADER} must have at most 255 characters.")
        # A replay skips the route's own checks, so a sandbox's key has answers of its own.
        scope = scope_of(user)
        holder = f"{user.pk}/{scope.sandbox_id}" if scope else user.pk
        key = f"{holder}:{request.headers[HEADER]}"
        self._id = salted_hmac("idempotency.id", key, algorithm="sha256").hexdigest()
        asked = f"{request.get_full_path()}\n".encode() + request.body
        self._fingerprint = hashlib.sha256(asked).hexdigest()
        # An answer may hold a new API key, so it is stored under a key that only the caller has.
        seal = salted_hmac("idempotency.seal", key, algorithm="sha256").digest()
        self._cipher = Fernet(base64.urlsafe_b64encode(seal))
        self._run = run

    async def answer(self) -> HttpResponse | None:
        """None while an earlier call with this key is under way."""
        if not (earlier := await in_db(_claim, self._id, self._fingerprint)):
            return await self._run_and_keep()
        if earlier.fingerprint != self._fingerprint:
            raise Invalid("idempotency_key_reused", f"This {HEADER} went with a different request.")
        if earlier.status is None:
            return None
        if not earlier.sealed_body:
            raise Conflict("answer_not_kept", "The call ran, but its answer was too large to keep.")
        return HttpResponse(
            self._cipher.decrypt(bytes(earlier.sealed_body)),
            status=earlier.status,
            content_type="application/json" if earlier.status < 300 else CONTENT_TYPE,
            headers={"Idempotent-Replayed": "true"},
        )

    async def _run_and_keep(self) -> HttpResponse:
        record = IdempotencyRecord.objects.filter(pk=self._id)
        running = asyncio.ensure_future(self._run())
        while not (await asyncio.wait([running], timeout=RENEW_EVERY_S))[0]:
            await in_db(record.update, created_at=timezone.now())
        response = running.result()
        if response.status_code < 300 or _FINAL_FAILURE.search(response.content):
            is_small = len(response.content) <= MAX_KEPT_BYTES
            sealed = self._cipher.encrypt(response.content) if is_small else b""
            await in_db(record.update, status=response.status_code, sealed_body=sealed)
        else:
            await in_db(record.delete)
        return response


def _claim(record_id: str, fingerprint: str) -> IdempotencyRecord | None:
    """None if this call is the first with its key, else the earlier call's record."""
    now = timezone.now()
    IdempotencyRecord.objects.filter(
        Q(created_at__lt=now - KEPT_FOR)
        | Q(pk=record_id, status=None, created_at__lt=now - ABANDONED_AFTER)
    ).delete()
    record, is_new = IdempotencyRecord.objects.get_or_create(
        pk=record_id, defaults={"fingerprint": fingerprint}
    )
    return None if is_new else record
