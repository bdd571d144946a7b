"""E2B's filesystem service: all but the contents of files."""

import posixpath
import stat
from contextlib import closing, suppress
from typing import Annotated

from pydantic import Field

from guest.paths import HOME
from guest.users import UNCHECKED
from ide.e2b import rpc
from ide.e2b.http import Message, Request
from ide.e2b.rpc import Events, Json
from sandboxes.client import file_details, files, tree_watches
from sandboxes.client.calls import DEFAULT_USER
from sandboxes.client.file_details import Details
from sandboxes.errors import Invalid, Problem

# Of the extended attributes that hold a file's metadata.
METADATA = "user.e2b."

_TYPES = {stat.S_IFREG: "FILE_TYPE_FILE", stat.S_IFDIR: "FILE_TYPE_DIRECTORY"}
_EVENTS = {
    "created": "EVENT_TYPE_CREATE",
    "modified": "EVENT_TYPE_WRITE",
    "attributes": "EVENT_TYPE_CHMOD",
    "deleted": "EVENT_TYPE_REMOVE",
    "moved_away": "EVENT_TYPE_RENAME",
}

Path = Annotated[str, Field(max_length=4096)]


class _Place(Message):
    path: Path = ""


class _Move(Message):
    source: Path
    destination: Path


class _Listing(_Place):
    depth: int = Field(0, ge=0, lt=2**32)


class _Watch(_Place):
    recursive: bool = False
    include_entry: bool = False


class _Watcher(Message):
    watcher_id: str = Field(pattern=r"^[0-9a-f]{12}[01]/", max_length=8192)
    """It carries what a poll needs, since the next may reach another web process."""


def file_user(request: Request) -> str:
    """E2B's agent handles files as root, and gives what it makes to the user."""
    return rpc.unix_user(request) + UNCHECKED


def absolute(path: str, user: str) -> str:
    """E2B's relative paths start at the home of whoever asks."""
    user = user.removesuffix(UNCHECKED)
    home = {DEFAULT_USER: HOME, "root": "/root"}.get(user, f"/home/{user}")
    if path == "~" or path.startswith("~/"):
        path = path[1:].lstrip("/")
    return posixpath.join(home, path) if path else home


def _entry(details: Details) -> Json:
    is_link = stat.S_ISLNK(details.own_mode)
    other = "FILE_TYPE_SYMLINK" if is_link else "FILE_TYPE_UNSPECIFIED"
    return {
        "name": posixpath.basename(details.path) or "/",
        "path": details.path,
        "type": _TYPES.get(stat.S_IFMT(details.mode), other),
        "size": str(details.size),
        "mode": details.mode & 0o777,
        "permissions": stat.filemode(details.own_mode),
        "owner": details.owner,
        "group": details.group,
        "modifiedTime": f"{details.modified_at:%Y-%m-%dT%H:%M:%S.%f}Z",
        "metadata": details.attributes,
    } | ({"isSymlink": True, "symlinkTarget": details.target} if is_link else {})


async def _described(request: Request, path: str) -> Json:
    user = file_user(request)
    details = await file_details.describe(request.sandbox, absolute(path, user), METADATA, user)
    return {"entry": _entry(details)}


@rpc.unary(_Place)
async def describe(request: Request, body: _Place) -> Json:
    return await _described(request, body.path)


@rpc.unary(_Place)
async def make_directory(request: Request, body: _Place) -> Json:
    user = file_user(request)
    path = absolute(body.path, user)
    try:
        await files.make_directory(request.sandbox, path, user=user)
    except Problem as problem:
        # The SDKs take "it exists" for success.
        if problem.code == "file_exists":
            found = await files.status(request.sandbox, path, user=user)
            if "directory" not in (found.type, found.target_type):
                raise Invalid("not_a_directory", f"{path} exists, and is not a folder.") from None
        raise
    return await _described(request, path)


@rpc.unary(_Move)
async def move(request: Request, body: _Move) -> Json:
    user = file_user(request)
    source, destination = absolute(body.source, user), absolute(body.destination, user)
    await files.move(request.sandbox, source, destination, overwrite=True, user=user)
    return await _described(request, destination)


@rpc.unary(_Listing)
async def list_directory(request: Request, body: _Listing) -> Json:
    user = file_user(request)
    found = file_details.walk(
        request.sandbox, absolute(body.path, user), body.depth or 1, METADATA, user
    )
    return {"entries": [_entry(details) async for details in found]}


@rpc.unary(_Place)
async def remove(request: Request, body: _Place) -> Json:
    if not body.path:
        raise Invalid("invalid_path", "The path is empty. Name what to remove.")
    user = file_user(request)
    try:
        await files.delete(request.sandbox, absolute(body.path, user), recursive=True, user=user)
    except Problem as problem:
        if problem.code != "file_not_found":
            raise
    return {}


async def _event(request: Request, top: str, event: tree_watches.FileEvent, entry: bool) -> Json:
    if event.type == "overflow":
        detail = "Changes came faster than they were read, so some were lost. List the folder."
        raise Problem("events_lost", detail, 409)
    shown = {"name": posixpath.relpath(event.path, top), "type": _EVENTS[event.type]}
    if entry and event.type not in ("deleted", "moved_away"):
        with suppress(Problem):  # It may be gone again.
            return shown | await _described(request, event.path)
    return shown


async def _changes(request: Request, body: _Watch) -> Events:
    user = file_user(request)
    top = absolute(body.path, user)
    watch = await tree_watches.follow(
        request.sandbox, top, recursive=body.recursive, user=user, itemises=True
    )
    request.cleanup.enter_context(closing(watch))
    yield {"start": {}}
    async for event in watch.events():
        if isinstance(event, tree_watches.FileEvent):
            yield {"filesystem": await _event(request, top, event, body.include_entry)}
        else:
            yield {"keepalive": {}}


@rpc.streams_out(_Watch)
def watch(request: Request, body: _Watch) -> Events:
    return rpc.until_timeout(request, _changes(request, body))


@rpc.unary(_Watch)
async def create_watcher(request: Request, body: _Watch) -> Json:
    user = file_user(request)
    opened = await tree_watches.open_polled(
        request.sandbox,
        absolute(body.path, user),
        recursive=body.recursive,
        user=user,
        itemises=True,
    )
    return {"watcherId": f"{opened.id}{body.include_entry:d}{opened.path}"}


@rpc.unary(_Watcher)
async def poll_watcher(request: Request, body: _Watcher) -> Json:
    watch_id, entry, top = body.watcher_id[:12], body.watcher_id[12] == "1", body.watcher_id[13:]
    events = await tree_watches.poll(request.sandbox, watch_id)
    return {"events": [await _event(request, top, event, entry) for event in events]}


@rpc.unary(_Watcher)
async def remove_watcher(request: Request, body: _Watcher) -> Json:
    await tree_watches.close_polled(request.sandbox, body.watcher_id[:12])
    return {}
