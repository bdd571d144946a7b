"""Turns a generated request towards real things, and keeps its work small."""

import random
import re
import secrets

from tests.ssh.support import new_public_key

# How often a generated text gives way to a real one. The rest tries the made-up value.
REAL = 0.8
PATHS = ["notes.txt", "main.py", "folder", "app/a", "missing", "app", "~", "/dev/null", "/root"]
TIMES = ["2099-03-29T02:30", "2099-01-01T00:00Z", "0001-01-01T00:00", "9999-12-31T23:59-12:00"]
TEXTS = {
    "path": PATHS,
    "git.path": ["a", "a", "new", "elsewhere"],
    "paths": ["a", "new", "."],
    "source": PATHS,
    "file": ["main.py", "a"],
    "cwd": ["folder", "/tmp", "notes.txt"],
    "user": ["user", "user", "root", "nobody"],
    "repo": ["app", "app", "merging"],
    "branch": ["topic", "main"],
    "start": ["HEAD"],
    "revision": ["HEAD", "topic"],
    "remote": ["origin"],
    "kernel": ["python"],
    "context": ["real"],
    "runtime": ["container"],
    "least_runtime": ["container"],
    "template": ["base"],
    "builds.template": ["made-up"],
    "git.name": ["made-up"],
    "base": ["base"],
    "query": ["a", "(", "TODO"],
    "old_text": ["a", "TODO", ":"],
    "key": ["Enter", "ctrl+a"],
    "hold": ["shift"],
    "cursor": [""],
    "etag": [None],
    "edit.path": ["notes.txt"],
    "reset.path": ["main.py", "notes.txt", "missing"],
    "members.name": ["Student"],
    "time_zone": ["Europe/Paris", "Pacific/Kiritimati"],
    **dict.fromkeys(("due_at", "extended_to", "at"), TIMES),
}
MADE = {
    "checkpoint": "checkpoints",
    "since": "checkpoints",
    "embeds.since": "embeds",
    "sandbox": "sandboxes",
    "sandbox.id": "sandboxes",
    "sandboxes": "attempts",
    "id": "trash",
    "token": "link-tokens",
    "memberships.code": "codes",
    "members": "members",
    "submission": "submissions",
}
# Rules that the schema gives only in words, with the least that each choice needs.
ONE_OF = {
    "builds": {"sandbox": {"id": ""}, "image": {"name": ""}, "commands": {"run": ["true"]}},
    "attempts": {"command": "touch changed", "commands": ["false", "echo >notes.txt"]},
}
# Parts of a path under which a field's name means something else.
AREAS = ("git", "builds", "edit", "memberships", "members", "reset", "embeds")
SHEET = b"Name,Username,Email,Loops\nStudent,student,student@example.org,\n"
WAITS = re.compile(r"timeout_s|wait.*_s|seconds")


def kinds_in(path):
    """For `/keys/{key_id}`, {"key_id": "keys"}."""
    return {name: kind for kind, name in re.findall(r"([\w-]+)/\{(\w+)\}", path)}


def steer(case, world):
    dice = random.Random(
        repr([case.path, case.path_parameters, case.query, case.headers, case.body])
    )
    for name, kind in kinds_in(case.path).items():
        if dice.random() < 0.9:
            case.path_parameters[name] = world[kind]
    area = next((part for part in AREAS if part in case.path.split("/")), "")
    case.query = _steered(dict(case.query or {}), "", area, dice, world)
    if (case.headers or {}).get("Idempotency-Key") is not None and dice.random() < REAL:
        case.headers["Idempotency-Key"] = secrets.token_hex(8)
    if isinstance(case.body, dict):
        if (choices := ONE_OF.get(case.path.rpartition("/")[2])) and dice.random() < REAL:
            given = {name: case.body.pop(name, None) or least for name, least in choices.items()}
            case.body.update([dice.choice(list(given.items()))])
        case.body = _steered(case.body, "", area, dice, world)
    elif re.search("/(roster|gradebook)", case.path) and dice.random() < REAL:
        case.body = SHEET + (case.body if isinstance(case.body, bytes) else b"")


def keep_quick(case):
    """Has the server refuse what would pack a whole template, or build the tools for images."""
    if case.path.endswith("/builds/archive"):
        case.query["template"] = "not a name"
    elif case.path.endswith("/archive") and case.method == "POST":
        case.path_parameters["sandbox_id"] = "missing"
    elif case.path.endswith("/builds") and isinstance(case.body, dict):
        case.body.pop("image", None)


def _steered(value, parent, name, dice, world):
    match value:
        case dict():
            return {key: _steered(item, name, key, dice, world) for key, item in value.items()}
        case list() if name == "commands" and len(value) > 2:
            return _steered(value[:2], parent, name, dice, world)
        case list():
            return [_steered(item, parent, name, dice, world) for item in value]
        case bool():
            return value
        case int() | float() | str() if WAITS.fullmatch(name) and 0.2 < _number(value) <= 86_400:
            return 2 if name == "timeout_s" else 0.2
        case int() if name == "count" and 2 < value <= 100:
            return 2
        case str():
            return _text(value, parent, name, dice, world)
    return value


def _number(value):
    """In a query it may already be text."""
    try:
        return float(value)
    except (ValueError, OverflowError):
        return 0


def _text(value, parent, name, dice, world):
    is_real = dice.random() < REAL
    # Besides the namespace, because some hosts look names up through a local daemon.
    if name == "url" and (is_real or re.search(r"[:@]", value)):
        return f"https://fuzz.invalid/{dice.choice(['origin.git', value])}"
    if (parent, name) == ("image", "name"):
        return f"fuzz.invalid/{'app' if is_real else value}"
    if not is_real:
        return value
    if name == "public_key":
        return new_public_key()
    if kind := MADE.get(f"{parent}.{name}") or MADE.get(name):
        return world[kind]
    return dice.choice(TEXTS.get(f"{parent}.{name}") or TEXTS.get(name, [value]))
