"""What `get_host` needs of the preview proxy: open ports, traffic tokens, and pauses that hold."""

from django.contrib.auth.models import User

from guest.network import OWN_PORTS
from ide.e2b import credentials, lifecycle
from ide.e2b.models import Profile
from sandboxes import waiting
from sandboxes.models import Sandbox, State

TOKEN_HEADER = credentials.HEADERS["traffic"]


def is_public(profile: Profile, port: int) -> bool:
    return profile.network.get("allowPublicTraffic", True) and port not in OWN_PORTS


def holds_token(sandbox: Sandbox, port: int, token: str) -> bool:
    return bool(
        token and port not in OWN_PORTS and credentials.holder("traffic", sandbox.id, token)
    )


def masked_host(profile: Profile, port: int) -> str:
    """Empty if the app is to see the preview's own."""
    return str(profile.network.get("maskRequestHost", "")).replace("${PORT}", str(port))


def is_up(sandbox: Sandbox) -> bool:
    return sandbox.state == State.RUNNING and not sandbox.may_be_leaving


async def wake(user: User, sandbox: Sandbox, profile: Profile) -> Sandbox:
    """Any use wakes a sandbox that is just asleep, but ends a pause only with `auto_resume`."""
    if not profile.is_paused or is_up(sandbox):
        return await waiting.wake(user, sandbox)
    if not profile.auto_resume:
        raise credentials.not_running()
    return await lifecycle.resume(
        user, sandbox, max(profile.timeout_s, lifecycle.DEFAULT_TIMEOUT_S)
    )
