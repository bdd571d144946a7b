"""What the client raises."""

from typing import Any


class ForkyardError(Exception):
    """`code` is stable and meant for programs. `detail` says what happened and what to do.

    `status` is None unless the server sent one, and `problem` is its whole problem document.
    """

    def __init__(
        self,
        code: str,
        detail: str,
        status: int | None = None,
        problem: dict[str, Any] | None = None,
    ) -> None:
        super().__init__(code, detail, status, problem)
        self.code = code
        self.detail = detail
        self.status = status
        self.problem = problem or {}

    def __str__(self) -> str:
        return f"{self.detail} ({self.code})"


class NotConfigured(ForkyardError):
    """There is no usable URL or key."""


class ConnectionFailed(ForkyardError):
    """No whole answer came. The call may or may not have taken effect."""


class CommandFailed(ForkyardError):
    """From `check()`. `problem` holds the result."""


class InvalidSignature(ForkyardError):
    """A webhook that must not be trusted."""


class Invalid(ForkyardError):
    """400 or 422."""


class Unauthorized(ForkyardError):
    """401."""


class Forbidden(ForkyardError):
    """403."""


class NotFound(ForkyardError):
    """404."""


class Conflict(ForkyardError):
    """409 or 412."""


class TooLarge(ForkyardError):
    """413."""


class RateLimited(ForkyardError):
    """429, once the retries are used up."""

    retry_after_s: float | None = None


class ServerError(ForkyardError):
    """5xx."""


_BY_STATUS: dict[int, type[ForkyardError]] = {
    400: Invalid,
    401: Unauthorized,
    403: Forbidden,
    404: NotFound,
    409: Conflict,
    412: Conflict,
    413: TooLarge,
    422: Invalid,
    429: RateLimited,
}


def from_problem(status: int, problem: dict[str, Any]) -> ForkyardError:
    kind = ServerError if status >= 500 else _BY_STATUS.get(status, ForkyardError)
    return kind(problem["code"], problem["detail"], status, problem)
