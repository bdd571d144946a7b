"""`login`, `new`, `ls`, `fork` and `rm`."""

import getpass
import os
import sys
from argparse import Namespace
from contextlib import suppress
from datetime import UTC, datetime

from forkyard.client import Forkyard, NotConfigured, login
from forkyard.client.connection import given
from forkyard.commands.output import print_json, print_table, printable

LOCAL_URL = "http://localhost:8000"
# The forks of any other runtime always start from their disks, which needs no saying.
_MICROVMS = ("firecracker", "qemu")


def log_in(options: Namespace) -> None:
    url = login.checked_url(options.url or os.environ.get("FORKYARD_URL") or _last_url())
    key = login.checked_key(options.key or _ask_for_key(url))
    with Forkyard(url, key, retries=1) as client:
        user = client.me()
    path = login.save(login.Login(url, key))
    if options.json:
        print_json({"url": url, "username": user.username, "path": str(path)})
    else:
        print(f"Signed in to {url} as {printable(user.username)}. The key is in {path}.")


def _last_url() -> str:
    with suppress(NotConfigured):
        if saved := login.load():
            return saved.url
    return LOCAL_URL


def _ask_for_key(url: str) -> str:
    with suppress(EOFError):
        is_person = sys.stdin.isatty()
        if key := (getpass.getpass(f"API key for {url}: ") if is_person else input()):
            return key
    remedy = f"Make one at {url}/keys, or with `forkyard token NAME` on the server."
    raise NotConfigured("no_key", f"No API key was given. {remedy}")


def new(client: Forkyard, options: Namespace) -> None:
    sandbox = client.create(
        **given(
            name=options.name,
            template=options.template,
            runtime=options.runtime,
            git=given(url=options.git) or None,
            cpus=options.cpus,
            memory_mb=options.memory_mb,
            disk_mb=options.disk_mb,
            lifetime_s=options.lifetime,
            network=given(egress=options.egress, allow=options.allow) or None,
            labels=dict(options.label) or None,
            env=dict(options.env) or None,
        )
    )
    if options.json:
        print_json(sandbox.info.raw)
        return
    print(sandbox.id)
    if options.name and len(client.list(name=options.name, limit=2)) > 1:
        warning = f"Another is named {options.name!r} too, so call each by its id."
        print(f"forkyard: {warning}", file=sys.stderr)


def ls(client: Forkyard, options: Namespace) -> None:
    found = [each.info for each in client.list(labels=dict(options.label), state=options.state)]
    if options.json:
        print_json([info.raw for info in found])
    elif options.quiet:
        print("".join(f"{info.id}\n" for info in found), end="")
    else:
        rows = [["ID", "NAME", "STATE", "TEMPLATE", "RUNTIME", "AGE", "LABELS"]]
        for info in found:
            labels = ",".join(f"{name}={value}" for name, value in info.labels.items())
            age = _age(info.created_at)
            rows.append([info.id, info.name, info.state, info.template, info.runtime, age, labels])
        if all(info.runtime == "container" for info in found):
            rows = [row[:4] + row[5:] for row in rows]
        print_table(rows)


def _age(since: datetime) -> str:
    seconds = max(int((datetime.now(UTC) - since).total_seconds()), 0)
    for unit, length in (("d", 86_400), ("h", 3600), ("m", 60)):
        if seconds >= length:
            return f"{seconds // length}{unit}"
    return f"{seconds}s"


def fork(client: Forkyard, options: Namespace) -> None:
    source = client.get(options.sandbox)
    how = given(runtime=options.runtime, memory=False if options.no_memory else None)
    forks = source.forks(options.count, name=options.name, checkpoint=options.checkpoint, **how)
    if options.json:
        print_json([each.info.raw for each in forks])
        return
    print("\n".join(each.id for each in forks))
    for info in (each.info for each in forks if each.info.runtime in _MICROVMS):
        how_it_began = "kept its processes" if info.kept_processes else "started from its disk"
        why = f" {printable(info.problem['detail'])}" if info.problem else ""
        print(f"forkyard: {info.id} {how_it_began}.{why}", file=sys.stderr)


def rm(client: Forkyard, options: Namespace) -> None:
    # All are found first, so that a misspelt name deletes nothing.
    doomed = {sandbox.id: sandbox for sandbox in map(client.get, options.sandboxes)}
    for sandbox in doomed.values():
        sandbox.delete()
    if options.json:
        print_json({"deleted": list(doomed)})
