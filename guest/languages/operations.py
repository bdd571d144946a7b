"""The agent's side. Programs are looked for, and run, as the user."""

import json
import os
import shlex

from guest import paths, processes, streaming, users
from guest.files.identity import as_user
from guest.languages import formatters
from guest.languages.servers import SERVERS
from guest.protocol import Message, Stream, StreamError


async def find(stream: Stream, path: str, user: str, env: dict[str, str]) -> Message:
    account = users.look_up(user)
    file = _plain(path)
    suffix = os.path.splitext(file)[1]
    for name, server in SERVERS.items():
        if language := server.languages.get(suffix):
            root = await as_user(account, server.root, file)
            command = await as_user(
                account, server.command, root or paths.HOME, _path(account, env)
            )
            found = {
                "name": name,
                "language": language,
                "root": root and paths.spell(root),
                "installed": command is not None,
                "install": server.install,
            }
            return {"server": found}
    return {"server": None}


async def serve(stream: Stream, name: str, root: str, user: str, env: dict[str, str]) -> Message:
    if not (server := SERVERS.get(name)):
        raise StreamError("no_language_server", f"The servers are {', '.join(SERVERS)}.")
    account, folder = users.look_up(user), _plain(root)
    if not (command := await as_user(account, server.command, folder, _path(account, env))):
        raise StreamError("no_language_server", f"{name} is not installed. Run: {server.install}")
    minded = [*processes.own_python("guest.languages"), name, folder, *command]
    return await streaming.run(stream, f"exec {shlex.join(minded)}", user, root, env, None)


async def format_text(stream: Stream, path: str, user: str, env: dict[str, str]) -> Message:
    account, file = users.look_up(user), _plain(path)
    command, folder = await as_user(account, formatters.choose, file, _path(account, env))
    await stream.send({"name": os.path.basename(command[0])})
    cwd = paths.spell(folder)
    return await streaming.run(stream, f"exec {shlex.join(command)}", user, cwd, env, None)


async def rename(stream: Stream, user: str, old_name: str) -> Message:
    """The edits come as JSON data, since they may not fit in a request."""
    from guest.languages import renaming

    data = bytearray()
    while isinstance(piece := await stream.receive(), bytes):
        data += piece
    if not stream.complete:
        raise StreamError("closed", "The other side closed the stream.")
    account = users.look_up(user)
    await as_user(account, renaming.apply, account, old_name, json.loads(data))
    return {}


def _path(account: users.User, env: dict[str, str]) -> str:
    return (account.environment() | env)["PATH"]


def _plain(path: str) -> str:
    return os.path.normpath(paths.resolve(path))
