"""Finding, and removing, what a published disk must not hold."""

import os
import re
import shutil
import stat
from collections.abc import Iterable, Iterator
from contextlib import suppress
from fnmatch import fnmatchcase

from guest import paths, users
from guest.files import placing
from guest.files.blocking import BlockingStream, in_thread
from guest.protocol import Message, Stream

MAX_LISTED = 200
_MAX_SETTINGS_BYTES = 1024 * 1024
_LOGIN_IN_URL = re.compile(rb"(?<=://)[^/\s@]*:[^/\s]*@|(?<=https://)[^/\s]+@|(?<=http://)[^/\s]+@")
_LOGIN_LINE = re.compile(
    rb"^.*(?:_auth(?:Token)?|npmAuth\w+|password|extraheader)\"?[ \t]*[=:].*\n?", re.M | re.I
)
KEPT, CHOSEN, LOGINS = "kept", "chosen", "logins"

# What remains of a pattern below some folder, and the reason that it gives.
_Rule = tuple[tuple[str, ...], str]


async def leave_out(stream: Stream, rules: list[list[str]], remove: bool) -> Message:
    """Each rule is an absolute pattern and a reason. The first that matches a path decides.

    `kept` spares a path, and `logins` takes only the passwords and tokens out of a file.
    """
    parsed = [(_parts(pattern), reason) for pattern, reason in rules]
    return await in_thread(stream, users.look_up("root"), _leave_out, parsed, remove)


def _parts(pattern: str) -> tuple[str, ...]:
    *folders, last = filter(None, paths.unspell(pattern).split("/"))
    return *folders, "*" if last == "**" else last


def _leave_out(stream: BlockingStream, rules: list[_Rule], remove: bool) -> Message:
    items, count = list[Message](), 0
    for path, reason in _matches(stream, rules):
        if reason == LOGINS and not _strip_logins(path, remove):
            continue
        if remove and reason != LOGINS:
            (shutil.rmtree if stat.S_ISDIR(os.lstat(path).st_mode) else os.unlink)(path)
        count += 1
        items.append({"path": paths.spell(path)[:200], "reason": reason})
        if len(items) > 2 * MAX_LISTED:
            items = _most_telling(items)
    return {"items": _most_telling(items), "count": count}


def _most_telling(items: list[Message]) -> list[Message]:
    return sorted(items, key=lambda item: (item["reason"] == "temporary", item["path"]))[
        :MAX_LISTED
    ]


def _matches(stream: BlockingStream, rules: list[_Rule]) -> Iterator[tuple[str, str]]:
    """Only folders under which some pattern could still match are entered."""
    folders = [("/", _expanded(rules))]
    while folders:
        stream.require_open()
        folder, live = folders.pop()
        entries = []
        with suppress(FileNotFoundError, NotADirectoryError):
            entries = list(os.scandir(folder))
        for entry in entries:
            if entry.path in paths.NOT_ON_DISK:
                continue
            below = _expanded(
                (parts if parts[0] == "**" else parts[1:], reason)
                for parts, reason in live
                if parts and (parts[0] == entry.name or fnmatchcase(entry.name, parts[0]))
            )
            reason = next((reason for parts, reason in below if not parts), None)
            if reason == KEPT:  # To keep a folder is not to ask for the credentials in it.
                below = [rule for rule in below if rule[0] and rule[1] != CHOSEN]
            if reason in (None, KEPT) and below and entry.is_dir(follow_symlinks=False):
                folders.append((entry.path, below))
            elif reason not in (None, KEPT):
                yield entry.path, str(reason)


def _expanded(rules: Iterable[_Rule]) -> list[_Rule]:
    """`**` may also stand for no folder at all."""
    found: dict[_Rule, None] = {}
    for parts, reason in rules:
        found[parts, reason] = None
        while len(parts) > 1 and parts[0] == "**":
            parts = parts[1:]
            found[parts, reason] = None
    return list(found)


def _strip_logins(path: str, remove: bool) -> bool:
    status = os.lstat(path)
    if not stat.S_ISREG(status.st_mode) or status.st_size > _MAX_SETTINGS_BYTES:
        return False
    with open(os.open(path, placing.FILE), "rb") as file:
        old = file.read(_MAX_SETTINGS_BYTES)
    new = _LOGIN_IN_URL.sub(b"", _LOGIN_LINE.sub(b"", old))
    if remove and new != old:
        with open(path, "wb") as file:
            file.write(new)
    return new != old
