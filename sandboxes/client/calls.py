"""One operation on an agent: a stream through its host's gateway."""

import asyncio
from collections.abc import Awaitable
from typing import Any, Self, TypeVar
from weakref import WeakKeyDictionary

from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError

from forkyard.config import config
from guest.protocol import CHUNK, Link, Message, Stream, StreamError
from guest.protocol.dialer import Dialer
from guest.protocol.link import TRUNK_BACKLOG, TRUNK_STREAMS
from sandboxes import activity, gateways, revoking, tickets
from sandboxes.errors import Problem, Unavailable
from sandboxes.models import Host, Purpose, Role, Sandbox

T = TypeVar("T")

DEFAULT_USER = "user"
# A frozen agent is noticed much sooner, by the gateway. This bounds one that is alive but stuck.
PATIENCE_S = 120.0
GATEWAY_PATIENCE_S = 30.0
# Long enough for the supervisor to bring back a gateway that died.
GATEWAY_RETRY_S = 5.0
MAX_ANONYMOUS_CALLS = 128
_GATEWAY = "the gateway"

_STATUSES = {
    400: "bad_message",
    403: "permission_denied not_permitted role_required key_ended",
    404: "file_not_found terminal_not_found context_not_found window_not_found "
    "no_language_server no_formatter process_not_found watch_not_found",
    409: "file_exists directory_not_empty file_busy file_changed too_many_terminals "
    "context_exists context_busy too_many_contexts kernel_died "
    "no_desktop no_browser desktop_taken_over window_unresponsive browser_closed "
    "cannot_trash job_killed too_many_watches "
    "process_exited name_taken input_closed input_not_read no_pty "
    "too_many_processes cannot_start",
    412: "stale_file",
    413: "file_too_large too_large",
    422: "not_a_file is_a_directory not_a_directory invalid_path invalid_cwd unknown_user os_error "
    "binary_file too_many_documents "
    "invalid_pattern invalid_offset "
    "broken_notebook kernel_not_found not_a_tar damaged_tar off_screen launch_failed",
    424: "page_failed",
    429: "too_many_streams",
    502: "port_closed connection_reset desktop_failed",
    503: "document_ended",
    507: "disk_full",
}
_STATUS_OF = {code: status for status, codes in _STATUSES.items() for code in codes.split()}

_gateways = WeakKeyDictionary[asyncio.AbstractEventLoop, dict[tuple[str, bool], Dialer]]()
_open_to: dict[str, set[Stream]] = {}


class Reply(BaseModel):
    model_config = ConfigDict(
        frozen=True,
        allow_inf_nan=False,
        str_max_length=8192,
        json_schema_serialization_defaults_required=True,
    )


NOTHING = TypeAdapter(Reply)


class Call:
    """Each wait on the agent lasts at most `patience_s`; None is for calls that may sit idle."""

    def __init__(self, stream: Stream, patience_s: float | None) -> None:
        self.stream = stream
        self.patience_s = patience_s

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exc_info: object) -> None:
        self.stream.close()

    async def send(self, item: bytes | Message) -> None:
        if isinstance(item, bytes) and len(item) > CHUNK:
            await self._patiently(self.stream.send_chunked(item))
        else:
            await self._patiently(self.stream.send(item))

    async def receive(self, shape: TypeAdapter[T], *, hold_credit: bool = False) -> bytes | T:
        """The next bytes or message. The caller knows when to stop, so an end is an error."""
        item = await self._patiently(self.stream.receive(hold_credit=hold_credit))
        if item is None:
            raise bad_reply("it ended too soon")
        try:
            return item if isinstance(item, bytes) else shape.validate_python(item)
        except ValidationError:
            raise bad_reply("a message had the wrong form") from None

    async def read(self) -> bytes:
        """The next bytes of a connection, or none at its end."""
        while (item := await self._patiently(self.stream.receive())) is not None:
            if not isinstance(item, bytes):
                raise bad_reply("a message came in place of bytes")
            if item:
                return item
        return b""

    async def reply(self, shape: TypeAdapter[T]) -> T:
        if isinstance(item := await self.receive(shape), bytes):
            raise bad_reply("bytes came in place of a message")
        return item

    async def _patiently(self, step: Awaitable[T]) -> T:
        try:
            if self.patience_s is None:
                return await step
            async with asyncio.timeout(self.patience_s):
                return await step
        except TimeoutError:
            raise _unresponsive(f"No answer came in {self.patience_s:g} s.") from None
        except StreamError as error:
            raise as_problem(error) from None


async def open_call(
    sandbox: Sandbox, op: str, patience_s: float | None = PATIENCE_S, **fields: Any
) -> Call:
    is_anonymous = sandbox.purpose == Purpose.EMBED
    link = await link_to(sandbox.host, is_anonymous)
    ticket = tickets.issue(config().secret_key, sandbox.id)
    # Whatever a route forgets to check, the agent then refuses.
    if Role.EDITOR not in sandbox.roles:
        fields["within"] = {"folder": sandbox.project_folder}
        if fields.get("user", DEFAULT_USER) != DEFAULT_USER:
            raise Problem("role_required", f"A viewer reads only as `{DEFAULT_USER}`.", 403)
    others = _anonymous_calls(sandbox.id) if is_anonymous else set()
    try:
        stream = link.open({"op": op, "ticket": ticket, **fields})
    except StreamError as error:
        raise as_problem(error) from None
    others.add(stream)
    if patience_s is not None:
        activity.note_call(sandbox.id, lambda: not stream.closed)
        revoking.end_with_access(sandbox, stream)
    return Call(stream, patience_s)


async def link_to(host: Host, is_anonymous: bool = False) -> Link:
    try:
        return await _gateway(host.gateway_url, is_anonymous).link()
    except OSError:
        raise _gateway_unreachable() from None


def _gateway_unreachable() -> Problem:
    detail = "The gateway of the sandbox's host is down or cut off. Try again shortly."
    return Unavailable("gateway_unreachable", detail)


async def ask(sandbox: Sandbox, op: str, shape: TypeAdapter[T], **fields: Any) -> T:
    """An operation with one reply."""
    with await open_call(sandbox, op, **fields) as call:
        return await call.reply(shape)


def bad_reply(reason: str) -> Problem:
    detail = f"The sandbox's agent gave a bad answer: {reason}. Restart the sandbox."
    return Problem("agent_error", detail, 502)


def _unresponsive(detail: str) -> Problem:
    advice = "The sandbox may be overloaded. If this lasts, restart it: its disk is kept."
    return Unavailable("sandbox_unresponsive", f"{detail} {advice}")


def as_problem(error: StreamError) -> Problem:
    if status := _STATUS_OF.get(error.code):
        return Problem(error.code, error.detail, status)
    if error.code == "unresponsive" and _GATEWAY in error.detail:
        return _gateway_unreachable()
    if error.code == "unresponsive":
        return _unresponsive(error.detail)
    if error.code in ("link_lost", "unreachable"):
        return Unavailable("sandbox_unreachable", f"{error.detail} The sandbox may have stopped.")
    return bad_reply(error.detail.rstrip("."))


def _anonymous_calls(sandbox_id: str) -> set[Stream]:
    """Those that are open. Raises if there is no room for one more."""
    for fork_id, streams in list(_open_to.items()):
        if fork_id == sandbox_id:
            streams -= {stream for stream in streams if stream.closed}
        elif all(stream.closed for stream in streams):
            del _open_to[fork_id]
    if len(streams := _open_to.setdefault(sandbox_id, set())) >= MAX_ANONYMOUS_CALLS:
        detail = f"A reader's fork can have {MAX_ANONYMOUS_CALLS} calls open. Try again shortly."
        raise Problem("too_many_streams", detail, 429)
    return streams


def _gateway(url: str, is_anonymous: bool) -> Dialer:
    """Anonymous forks have a link of their own, so that they cannot fill everyone's."""
    dialers, key = _gateways.setdefault(asyncio.get_running_loop(), {}), (url, is_anonymous)
    if key not in dialers:
        dialers[key] = Dialer(url, new_link, GATEWAY_RETRY_S, gateways.connect)
    return dialers[key]


def new_link() -> Link:
    return Link(
        dialer=True,
        peer=_GATEWAY,
        patience=GATEWAY_PATIENCE_S,
        max_streams=TRUNK_STREAMS,
        max_backlog=TRUNK_BACKLOG,
    )
