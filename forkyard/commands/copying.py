"""`cp`. As with `cp -r`, a destination that is a folder gets the source inside it."""

import os
import posixpath
import shlex
import stat
import sys
from argparse import Namespace

from forkyard.client import Forkyard, ForkyardError, NotFound, Sandbox
from forkyard.client.records import FileStatus
from forkyard.commands.output import print_json, write_all


def cp(client: Forkyard, options: Namespace) -> None:
    match _split(options.source), _split(options.destination):
        case (None, local), (str(name), remote):
            written = _upload(client.get(name), local, remote or ".", options)
        case (str(name), remote), (None, local):
            if options.exclude:
                raise ForkyardError("invalid_request", "--exclude is only for uploads.")
            written = _download(client.get(name), remote or ".", local, options.user)
        case _:
            detail = "Just one side must be SANDBOX:PATH. Write a local name with a colon as ./a:b."
            raise ForkyardError("invalid_request", detail)
    if options.json and options.destination != "-":
        print_json({"path": written})


def _split(argument: str) -> tuple[str | None, str]:
    name, colon, path = argument.partition(":")
    if not (name and colon) or "/" in name:
        return None, argument
    # No shell expands a tilde there, and relative paths start at the home anyway.
    return name, f".{path[1:]}" if path.partition("/")[0] == "~" else path


def _target(source: str, destination: str, destination_is_folder: bool) -> str:
    """`folder/.` stands for what is in it. So does `..`, which must not lead upwards here."""
    name = posixpath.basename(source.rstrip("/"))
    if name not in ("", ".", "..") and (destination_is_folder or destination.endswith("/")):
        return posixpath.join(destination, name)
    return destination


def _is_folder(status: FileStatus) -> bool:
    return "directory" in (status.type, status.target_type)


def _upload(sandbox: Sandbox, local: str, remote: str, options: Namespace) -> str:
    files, user = sandbox.files, options.user
    if local == "-":
        return files.write(remote, sys.stdin.buffer, user=user).path
    mode = os.stat(local).st_mode
    try:
        target = _target(local, remote, _is_folder(files.stat(remote, user=user)))
    except NotFound:
        target = _target(local, remote, False)
    if stat.S_ISDIR(mode):
        report = files.upload_folder(local, target, exclude=options.exclude, user=user)
        if report.skipped:
            causes = " ".join(f"{each.path}: {each.reason}" for each in report.skipped[:10])
            detail = f"All was copied but {report.skipped_count}. {causes}"
            raise ForkyardError("files_skipped", detail)
        return files.stat(target, user=user).path
    saved = files.upload(local, target, user=user)
    if mode & stat.S_IXUSR and not saved.mode & stat.S_IXUSR:
        sandbox.exec(f"chmod +x {shlex.quote(saved.path)}", user=user).check()
    return saved.path


def _download(sandbox: Sandbox, remote: str, local: str, user: str) -> str:
    files = sandbox.files
    if local == "-":
        with files.stream(remote, user=user) as chunks:
            for chunk in chunks:
                write_all(1, chunk)
        return local
    is_folder = _is_folder(files.stat(remote, user=user))
    # The name comes from what the user typed, never from the sandbox.
    target = _target(remote, local, os.path.isdir(local))
    if not is_folder:
        os.makedirs(os.path.dirname(target) or ".", exist_ok=True)
        files.download(remote, target, user=user)
    elif target != local and os.path.islink(target):
        # An earlier download may have left it there.
        raise ForkyardError("unsafe_path", f"A download does not follow the link {target}.")
    else:
        files.download_folder(remote, target, user=user)
    return os.path.abspath(target)
