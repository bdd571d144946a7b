"""Every REST error is an RFC 9457 problem document."""

import logging
from http import HTTPStatus
from typing import Any

from django.core.exceptions import SuspiciousOperation
from django.db import DataError, OperationalError
from django.http import HttpRequest, HttpResponse, JsonResponse
from ninja import NinjaAPI
from ninja.errors import HttpError, ValidationError
from pydantic import BaseModel, Field

from sandboxes.errors import Invalid, Problem, Unavailable

logger = logging.getLogger(__name__)

CONTENT_TYPE = "application/problem+json"
# Django logs each 5xx as an error. Any user can cause these, by stopping or overloading a sandbox.
_OF_A_SANDBOX = ("sandbox_unreachable", "sandbox_unresponsive", "port_closed", "connection_reset")


class ProblemDocument(BaseModel):
    type: str = "about:blank"
    title: str
    status: int
    detail: str = Field(description="What happened and what to do.")
    code: str = Field(description="A stable name for the cause.")


def problem_response(problem: Problem) -> HttpResponse:
    document = ProblemDocument(
        title=HTTPStatus(problem.status).phrase,
        status=problem.status,
        detail=problem.detail,
        code=problem.code,
    )
    members = document.model_dump() | problem.extra
    response = JsonResponse(members, status=problem.status, content_type=CONTENT_TYPE)
    if problem.status == HTTPStatus.UNAUTHORIZED:
        response["WWW-Authenticate"] = "Bearer"
    if problem.status == HTTPStatus.TOO_MANY_REQUESTS:
        response["Retry-After"] = problem.extra.get("retry_after_s", 1)
    if problem.code in _OF_A_SANDBOX:
        vars(response)["_has_been_logged"] = True
    return response


def as_problem(error: BaseException) -> Problem:
    match error:
        case Problem():
            return error
        case ValidationError():
            return Invalid("invalid_request", " ".join(_describe(e) for e in error.errors[:5]))
        case HttpError(status_code=400):
            # Ninja raises this, from the parser's error, for a body that it cannot read.
            cause = error.__cause__ or error
            if isinstance(cause, Problem | SuspiciousOperation):
                return as_problem(cause)
            return Problem("malformed_json", f"The body is not valid JSON: {cause}.", 400)
        case SuspiciousOperation():
            return Problem("bad_request", str(error), 400)
        case DataError():
            logger.warning("The database refused a value: %s", error)
            return Invalid("invalid_request", "A value is too long or too large to be stored.")
        case OperationalError():
            logger.error("The database failed: %s", error)
            return Unavailable("database_down", "The database is not answering. Try again shortly.")
    logger.error("Unexpected error", exc_info=error)
    return Problem("internal_error", "The server hit an unexpected error. Its log has the details.")


def _describe(error: dict[str, Any]) -> str:
    source, *path = error["loc"]
    # A model's location starts with the name of the view's parameter, which callers never see.
    is_nested = source == "body" or (len(path) > 1 and isinstance(path[1], str))
    field = ".".join(str(part)[:80] for part in (path[1:] if is_nested else path))
    field = field.encode(errors="backslashreplace").decode()
    if error["type"] == "extra_forbidden":
        return f"{field}: there is no such field."
    if error["type"] in ("model_type", "model_attributes_type"):
        return f"{field or 'The body'} must be a JSON object."
    message = str(error["msg"]).removeprefix("Value error, ").rstrip(".")
    return f"{field or 'body'}: {message[:1].lower()}{message[1:]}."


def install(api: NinjaAPI) -> None:
    def handle(request: HttpRequest, error: Any) -> HttpResponse:
        return problem_response(as_problem(error))

    for kind in (Exception, HttpError, ValidationError):
        api.add_exception_handler(kind, handle)
