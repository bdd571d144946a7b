"""Short-lived proof that the web app has let a caller into one sandbox. Needs no Django."""

import hmac
import time

# Long enough for the clocks of two machines to differ a little.
LIFETIME_S = 60


class InvalidTicket(Exception):
    pass


def issue(secret_key: str, sandbox_id: str, lifetime_s: int = LIFETIME_S) -> str:
    claim = f"{sandbox_id}.{int(time.time()) + lifetime_s}"
    return f"{claim}.{_signature(secret_key, claim)}"


def redeem(secret_key: str, ticket: object) -> str:
    """Return the id of the sandbox that the ticket opens."""
    if not isinstance(ticket, str) or not ticket.isascii():
        raise InvalidTicket("The request has no ticket.")
    claim, _, signature = ticket.rpartition(".")
    if not hmac.compare_digest(signature, _signature(secret_key, claim)):
        raise InvalidTicket("The ticket was not signed with this gateway's secret key.")
    sandbox_id, _, expires_at = claim.rpartition(".")
    if int(expires_at) < time.time():
        raise InvalidTicket("The ticket has expired. Check the clocks of the web app and the host.")
    return sandbox_id


def _signature(secret_key: str, claim: str) -> str:
    return hmac.digest(secret_key.encode(), f"gateway ticket {claim}".encode(), "sha256").hex()
