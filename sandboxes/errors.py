"""Failures that a caller can act on. Each surface turns them into its own kind of answer."""


class Problem(Exception):
    """`code` is stable and meant for programs. `detail` says what happened and what to do."""

    status = 500

    def __init__(self, code: str, detail: str, status: int | None = None) -> None:
        super().__init__(detail)
        self.code = code
        self.detail = detail
        self.extra: dict[str, int] = {}
        """Further members of its problem document."""
        if status is not None:
            self.status = status


class NotFound(Problem):
    status = 404


class Conflict(Problem):
    status = 409


class Invalid(Problem):
    status = 422


class Unavailable(Problem):
    status = 503


class OutOfSpace(Problem):
    status = 507


def pool_full() -> OutOfSpace:
    return OutOfSpace(
        "pool_full",
        "The server's storage is nearly full. Delete sandboxes or checkpoints that you no longer "
        "need, or ask an admin to free space.",
    )
