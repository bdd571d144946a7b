"""E2B's REST API for a sandbox's life."""

import asyncio
import hashlib
import math
from datetime import UTC, datetime
from typing import Annotated, Any
from urllib.parse import parse_qsl, unquote

from django.db import transaction
from pydantic import AwareDatetime, Field

from forkyard.config import MIB, config
from guest.tasks import run_in_background
from ide.api.sandbox_schemas import Env, Labels
from ide.e2b import credentials, lifecycle, network, paging, snapshots
from ide.e2b.credentials import own_sandbox
from ide.e2b.http import Answer, Message, Request, as_error, as_json, parse, unsupported
from ide.e2b.models import Profile
from sandboxes import access, actions, limits, operations, waiting
from sandboxes.db import in_db
from sandboxes.errors import Conflict, Invalid, Problem
from sandboxes.models import Operation, Sandbox, State, UsageSample

# The SDKs decide by this which features to use.
ENVD_VERSION = "0.6.4"
# The SDKs give up after a minute. If a starter's first build is slower, the next call waits for it.
_BUILD_PATIENCE_S = 45
_YEAR_S = 365 * 86_400
_NEVER = datetime(9999, 1, 1, tzinfo=UTC)

Timeout = Annotated[int, Field(ge=0, le=10 * _YEAR_S)]
Retention = Annotated[int, Field(ge=1, le=101 * _YEAR_S)]
UnixTime = Annotated[int, Field(ge=0, le=10**11)]


class _Timed(Message):
    timeout: Timeout = lifecycle.DEFAULT_TIMEOUT_S


class _Sized(_Timed):
    cpu_count: int | None = None
    memory_mb: int | None = Field(None, alias="memoryMB")


class _AutoResume(Message):
    enabled: bool = False


class _NewSandbox(_Sized):
    template: str = Field("base", alias="templateID", max_length=250)
    metadata: Labels | None = None
    env_vars: Env | None = None
    auto_pause: bool = False
    auto_pause_memory: bool = True
    auto_resume: _AutoResume | None = None
    paused_retention_seconds: Retention | None = None
    allows_internet: bool | None = Field(None, alias="allow_internet_access")
    settings: network.Settings | None = Field(None, alias="network")
    iam: dict[str, Any] | None = None
    volume_mounts: list[Any] | None = None


class _Connection(_Sized):
    memory: bool = True


class _NewTimeout(Message):
    timeout: Timeout


class _Pause(Message):
    memory: bool = True


class _Forks(_Timed):
    count: int = Field(1, ge=1, le=100)


class _NewRetention(Message):
    paused_retention_seconds: Retention | None


class _Filter(paging.Query):
    metadata: str = ""
    state: str = Field("running,paused", pattern=r"^(running|paused)(,(running|paused))*$")
    started_after: AwareDatetime | None = None
    template: str = ""


class _Period(Message):
    start: UnixTime = 0
    end: UnixTime = 10**11


def _described(sandbox: Sandbox, profile: Profile) -> dict[str, Any]:
    template, is_running = lifecycle.template_of(sandbox, profile), lifecycle.is_running(sandbox)
    end = lifecycle.ends_at(sandbox, profile) or (_NEVER if is_running else sandbox.updated_at)
    deleted_at = None if is_running else sandbox.expires_at
    return {
        "sandboxID": sandbox.id,
        "templateID": template,
        "alias": template,
        "clientID": "forkyard",
        "envdVersion": ENVD_VERSION,
        "domain": config().preview_domain,
        "state": "running" if is_running else "paused",
        "startedAt": sandbox.created_at.isoformat(),
        "endAt": end.isoformat(),
        "cpuCount": math.ceil(sandbox.cpus),
        "memoryMB": sandbox.memory_mb,
        "diskSizeMB": sandbox.disk_mb,
        "metadata": sandbox.labels,
        "pausedRetentionSeconds": profile.retention_s,
        "expiresAt": deleted_at and deleted_at.isoformat(),
        "allowInternetAccess": profile.allows_internet,
        "network": {"allowPublicTraffic": True} | profile.network,
        "lifecycle": {
            "onTimeout": "kill" if profile.on_timeout == Profile.Ending.KILL else "pause",
            "autoResume": profile.auto_resume,
        },
    }


def _opened(request: Request, sandbox_id: str) -> dict[str, Any]:
    """With the tokens that let the caller into it."""
    sandbox = access.get_sandbox(request.user, sandbox_id)
    profile = credentials.grant(request, sandbox)
    return _described(sandbox, profile) | {
        "envdAccessToken": credentials.token("envd", sandbox.id, request.key_id),
        "trafficAccessToken": credentials.token("traffic", sandbox.id, request.key_id),
    }


def _new_profile(request: Request, body: _NewSandbox) -> Profile:
    ending = Profile.Ending.PAUSE if body.auto_pause_memory else Profile.Ending.STOP
    profile = Profile(
        template=snapshots.untagged(body.template),
        on_timeout=ending if body.auto_pause else Profile.Ending.KILL,
        auto_resume=bool(body.auto_resume and body.auto_resume.enabled),
        retention_s=body.paused_retention_seconds,
        network=body.settings.as_stored() if body.settings else {},
        allows_internet=body.allows_internet,
        key_ids=[request.key_id],
    )
    if key := request.header("idempotency-key"):
        profile.request_id = hashlib.sha256(f"{request.user.pk}:{key}".encode()).hexdigest()
        profile.request_digest = hashlib.sha256(request.body).hexdigest()
    return profile


@transaction.atomic
def _create(request: Request, body: _NewSandbox) -> tuple[Sandbox, list[Operation]]:
    user, profile = request.user, _new_profile(request, body)
    if profile.request_id:
        limits.lock_user(user)
        repeats = Profile.objects.filter(request_id=profile.request_id, sandbox__deleted_at=None)
        if earlier := repeats.first():
            if earlier.request_digest != profile.request_digest:
                raise Invalid("idempotency_key_reused", "This key went with a different request.")
            return earlier.sandbox, list(operations.pending(earlier.sandbox_id))
    template, env = snapshots.resolve(user, body.template)
    sandbox, starts = actions.create(
        user,
        template=template,
        env=env | (body.env_vars or {}),
        labels=body.metadata,
        size=limits.Wanted(body.cpu_count, body.memory_mb),
        network=(body.settings or parse(network.Settings, {})).as_rules(body.allows_internet),
        # A program written for E2B does not expect its untrusted code to be handed any.
        secret_names=[],
    )
    profile.sandbox_id = sandbox.id
    lifecycle.run_for(user, sandbox, profile, lifecycle.STARTING_S if starts else body.timeout)
    return sandbox, starts


async def create(request: Request) -> Answer:
    body = parse(_NewSandbox, request.body)
    if body.volume_mounts:
        raise unsupported("volumes", "Take a snapshot, or upload the files.")
    if body.iam:
        raise unsupported("workload identity (`iam`)")
    sandbox, starts = await in_db(_create, request, body)
    if starts:
        starting = run_in_background(lifecycle.begin(request.user, sandbox, starts, body.timeout))
        patience_s = _BUILD_PATIENCE_S if sandbox.needs_setup else None
        if (await asyncio.wait([starting], timeout=patience_s))[0]:
            starting.result()
    return as_json(await in_db(_opened, request, sandbox.id), 201)


async def connect(request: Request) -> Answer:
    body, sandbox = parse(_Connection, request.body), await in_db(own_sandbox, request)
    sizes = ((body.cpu_count, math.ceil(sandbox.cpus)), (body.memory_mb, sandbox.memory_mb))
    if any(wanted not in (None, actual) for wanted, actual in sizes):
        raise unsupported("resizing a sandbox", "Create a larger one from a snapshot.")
    was_running = lifecycle.is_running(sandbox)
    if (
        sandbox.state == State.PAUSED or (sandbox.has_memory and not was_running)
    ) and not body.memory:
        await waiting.finished([await in_db(actions.restart, request.user, sandbox)])
    await lifecycle.resume(request.user, sandbox, body.timeout)
    is_new = not was_running or request.arguments["verb"] == "resume"
    return as_json(await in_db(_opened, request, sandbox.id), 201 if is_new else 200)


async def describe(request: Request) -> Answer:
    sandbox = await in_db(own_sandbox, request)
    return as_json(_described(sandbox, await in_db(lifecycle.profile_of, sandbox)))


def _listed(request: Request, wanted: _Filter) -> list[paging.Row]:
    """Only those made through E2B, so that a script that kills all it finds spares the rest."""
    # Python's SDK quotes each name and value once more than JavaScript's does.
    labels = [(unquote(name), unquote(value)) for name, value in parse_qsl(wanted.metadata)]
    made = Profile.objects.filter(is_adopted=False, sandbox__deleted_at=None)
    rows = []
    for profile in made.filter(sandbox__owner=request.user).select_related(
        "sandbox__template_version__template"
    ):
        sandbox, shown = profile.sandbox, _described(profile.sandbox, profile)
        if (
            shown["state"] in wanted.state
            and snapshots.untagged(wanted.template) in ("", shown["templateID"])
            and all(sandbox.labels.get(name) == value for name, value in labels)
            and sandbox.created_at >= (wanted.started_after or sandbox.created_at)
            and not lifecycle.has_expired(sandbox)
        ):
            rows.append((sandbox.created_at, sandbox.id, shown))
    return rows


async def list_all(request: Request) -> Answer:
    # The first version of the route knows neither pauses nor pages.
    defaults = {} if request.arguments["version"] else {"state": "running", "limit": "1000"}
    wanted = parse(_Filter, defaults | request.query)
    return paging.page(await in_db(_listed, request, wanted), wanted)


async def kill(request: Request) -> Answer:
    deletion = await in_db(lambda: actions.delete(request.user, own_sandbox(request)))
    await waiting.finished([deletion])
    return Answer()


async def set_timeout(request: Request) -> Answer:
    timeout_s = parse(_NewTimeout, request.body).timeout
    await in_db(lambda: lifecycle.set_timeout(request.user, own_sandbox(request), timeout_s))
    return Answer()


async def pause(request: Request) -> Answer:
    keeps_memory, sandbox = parse(_Pause, request.body).memory, await in_db(own_sandbox, request)
    operation = await in_db(lifecycle.pause, request.user, sandbox, keeps_memory=keeps_memory)
    if operation is None:
        raise Conflict("sandbox_paused", "The sandbox is already paused.")
    await waiting.finished([operation])
    return Answer()


async def set_retention(request: Request) -> Answer:
    seconds = parse(_NewRetention, request.body).paused_retention_seconds
    await in_db(lambda: lifecycle.set_retention(request.user, own_sandbox(request), seconds))
    return Answer()


async def set_network(request: Request) -> Answer:
    body, sandbox = parse(network.EgressUpdate, request.body), await in_db(own_sandbox, request)
    settings = body.as_rules(body.allows_internet), body.as_stored(), body.allows_internet
    await in_db(lifecycle.set_egress, request.user, sandbox, *settings)
    return Answer()


async def fork(request: Request) -> Answer:
    body, source = parse(_Forks, request.body), await in_db(own_sandbox, request)

    async def outcome(start: Operation) -> dict[str, Any]:
        try:
            await lifecycle.begin(request.user, start.sandbox, [start], body.timeout)
            return {"sandbox": await in_db(_opened, request, start.sandbox_id)}
        except Problem as problem:
            return {"error": {"code": as_error(problem).status, "message": problem.detail}}

    starts = await in_db(lifecycle.fork, request.user, source, body.count, request.key_id)
    return as_json(await asyncio.gather(*map(outcome, starts)), 201)


def _metrics(request: Request, period: _Period) -> list[dict[str, Any]]:
    sandbox = own_sandbox(request)
    bounds = [datetime.fromtimestamp(time, UTC) for time in (period.start, period.end + 1)]
    return [
        {
            "timestamp": sample.at.isoformat(),
            "timestampUnix": int(sample.at.timestamp()),
            "cpuCount": math.ceil(sandbox.cpus),
            "cpuUsedPct": min(round(100 * sample.cpus / sandbox.cpus, 2), 100),
            "memUsed": sample.memory_bytes,
            "memTotal": sandbox.memory_mb * MIB,
            "memCache": 0,  # Required, and not sampled.
            "diskUsed": sample.disk_bytes,
            "diskTotal": sandbox.disk_mb * MIB,
        }
        for sample in UsageSample.objects.filter(sandbox=sandbox, at__range=bounds).order_by("at")
    ]


async def metrics(request: Request) -> Answer:
    return as_json(await in_db(_metrics, request, parse(_Period, request.query)))
