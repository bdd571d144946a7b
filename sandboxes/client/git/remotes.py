"""Cloning, fetching, pulling and pushing."""

import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace

from django.contrib.auth.models import User

from sandboxes import environment, secrets
from sandboxes.client.git import changing, credentials, status
from sandboxes.client.git.running import Repository, git_line
from sandboxes.db import in_db
from sandboxes.errors import Conflict, NotFound, Problem

TIMEOUT_S = 900.0
_REFUSED = re.compile(
    "could not read (Username|Password)|Authentication failed|returned error: 40[13]|Access denied"
)
_SSH_REFUSED = re.compile(
    r"Permission denied \(|Host key verification failed|ssh: not found|cannot run ssh"
)
_UNREACHABLE = re.compile("Could not resolve host|Failed to connect|Connection (reset|refused)")


@asynccontextmanager
async def _reaching(
    repository: Repository, url: str
) -> AsyncIterator[tuple[Repository, tuple[str, ...]]]:
    """Gives the repository to use, and the options that offer `url` its secret."""
    sandbox, origin = repository.sandbox, credentials.Origin.of(url)
    env = await environment.fetch(sandbox)
    cloned_from = (sandbox.setup or {}).get("git_url")
    bound = await in_db(secrets.bound, sandbox)
    name = credentials.secret_for(origin, env, bound, cloned_from) if origin else None
    remote = replace(repository, timeout_s=TIMEOUT_S, hidden=(env[name],) if name else ())
    try:
        yield remote, credentials.options(origin, name) if origin and name else ()
    except Problem as problem:
        if problem.code != "git_failed":
            raise
        if origin and _REFUSED.search(problem.detail):
            raise Problem("git_login_failed", credentials.advice(origin, name), 403) from None
        if _SSH_REFUSED.search(problem.detail):
            advice = "Set up SSH in a terminal, or use the https:// address and a secret."
            raise Problem("git_login_failed", f"{problem.detail}\n{advice}", 403) from None
        if _UNREACHABLE.search(problem.detail):
            # Not 502: proxies replace such an answer, and clients take it for our own failure.
            advice = "Check the address, and the sandbox's network rules."
            raise Problem("remote_unreachable", f"{problem.detail}\n{advice}", 424) from None
        raise


async def _choose(
    repository: Repository, name: str | None, *, to_push: bool = False
) -> tuple[status.GitStatus, str, str]:
    """The status, and the remote's name and URL. The upstream's is the default, then `origin`."""
    now = await status.read(repository)
    if not now.remotes:
        raise Conflict("no_remote", "This repository has no remote. Add one first.")
    if name is None:
        tracked = [each for each in now.remotes if (now.upstream or "").startswith(f"{each}/")]
        name = next(each for each in (*tracked, "origin", *now.remotes) if each in now.remotes)
    elif name not in now.remotes:
        raise NotFound("git_object_not_found", f"This repository has no remote {name}.")
    url = await repository.git("remote", "get-url", *["--push"] * to_push, "--", name)
    return now, name, url.text.strip()


async def add(repository: Repository, name: str, url: str) -> None:
    await repository.git("remote", "add", "--", name, url)


async def clone(home: Repository, url: str, folder: str, branch: str | None) -> None:
    async with _reaching(home, url) as (remote, login):
        chosen = [f"--branch={branch}"] if branch else []
        await remote.git(*login, "clone", "--quiet", *chosen, "--", url, folder)


async def fetch(repository: Repository, name: str | None) -> None:
    _, name, url = await _choose(repository, name)
    async with _reaching(repository, url) as (remote, login):
        await remote.git(*login, "fetch", "--quiet", "--prune", "--", name)


async def pull(repository: Repository, user: User) -> None:
    """It merges, unless the user's settings say otherwise."""
    now, _, url = await _choose(repository, None)
    rule = f"^(pull\\.(rebase|ff)|branch\\.{re.escape(now.branch or '')}\\.rebase)$"
    async with _reaching(repository, url) as (remote, login):
        line = (
            f"{git_line('config', '--get-regexp', rule)} >/dev/null && how= || how=--no-rebase\n"
            f"{git_line(*login, 'pull', '--no-edit', '--no-stat')} $how"
        )
        await changing.as_author(remote, user, line)


async def push(repository: Repository, name: str | None) -> None:
    """To the branch of the same name, which becomes the upstream. Never by force."""
    now, name, url = await _choose(repository, name, to_push=True)
    if not (now.branch and now.head):
        raise Conflict("nothing_to_push", "Pushing needs a branch with at least one commit.")
    async with _reaching(repository, url) as (remote, login):
        await remote.git(*login, "push", "--set-upstream", "--", name, "HEAD")
