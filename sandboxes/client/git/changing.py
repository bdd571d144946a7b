"""Changing the index, the work tree and the branches."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from django.contrib.auth.models import User

from sandboxes.client.git import history, status
from sandboxes.client.git.running import Repository, git_line, pathspecs
from sandboxes.errors import Conflict, NotFound

_FROM_STDIN = ("--pathspec-from-file=-", "--pathspec-file-nul")
# For one command, so that each editor of a shared sandbox commits as themselves.
_IDENTIFY = """
git config user.name >/dev/null || export \\
  GIT_AUTHOR_NAME="${GIT_AUTHOR_NAME:-$FORKYARD_NAME}" \\
  GIT_COMMITTER_NAME="${GIT_COMMITTER_NAME:-$FORKYARD_NAME}"
export EMAIL="${EMAIL:-$FORKYARD_EMAIL}"
"""
# Or "stage all" in the home would commit ~/.ssh and the shell's history.
_SHIELD_HOME = """
[ "$(pwd -P)" != "$HOME" ] || grep -qsxF '/.*' .git/info/exclude || {
  mkdir -p .git/info && printf '%s\\n' '/.*' '!/.gitignore' '!/.gitattributes' '!/.github' \\
    '!/.devcontainer' '!/.editorconfig' >>.git/info/exclude
}
"""
# `git restore` would remove it, with all that is in it.
_FIRST_FOLDER = r"""
while IFS= read -rd '' name; do [ ! -d "./$name" ] || { printf '%s\0' "$name"; break; }; done
"""


async def as_author(repository: Repository, user: User, line: str, stdin: bytes = b"") -> None:
    """Where Git has no identity set, it is the acting user's."""
    identity = {
        "FORKYARD_NAME": user.get_full_name() or user.username,
        "FORKYARD_EMAIL": user.email or f"{user.username}@forkyard.invalid",
    }
    await replace(repository, env={**repository.env, **identity}).script(_IDENTIFY + line, stdin)


async def init(repository: Repository, folder: str) -> None:
    await repository.git("init", "--quiet", "--", folder)
    await Repository(repository.sandbox, folder).script(_SHIELD_HOME)


async def stage(repository: Repository, names: Sequence[str] | None) -> None:
    """None stands for every file, here and below."""
    await repository.git("add", "--all", *_FROM_STDIN, stdin=pathspecs(names or [""]))


async def unstage(repository: Repository, names: Sequence[str] | None) -> None:
    # Always with paths: a bare reset would also forget a merge that is under way.
    if names is None:
        files = [file for file in (await status.read(repository)).files if file.staged]
        names = [name for file in files for name in (file.path, file.old_path) if name]
        if len(files) >= status.MAX_FILES:
            names = [""]
    if names:
        await repository.git("reset", "--quiet", *_FROM_STDIN, stdin=pathspecs(names))


async def discard(repository: Repository, names: Sequence[str]) -> None:
    """Back to the staged version. A file that has none is deleted."""
    wanted = set(names)
    files = [file for file in (await status.read(repository)).files if file.path in wanted]
    if unknown := wanted - {file.path for file in files if file.unstaged}:
        raise NotFound("git_object_not_found", f"{min(unknown)} has no unstaged change.")
    # After `git add -N`, the index has a name and no content.
    promised = [file for file in files if file.unstaged in ("added", "renamed", "copied")]
    new = [file.path for file in files if file in promised or file.unstaged == "untracked"]
    tracked = wanted - set(new)
    tracked |= {file.old_path for file in promised if file.unstaged == "renamed" and file.old_path}
    if nested := [name for name in new if name.endswith("/")]:
        raise Conflict("file_exists", f"{nested[0]} is a repository. Delete it as a folder.")
    gone = "".join(f"{file.path}\0" for file in files if file.unstaged == "deleted")
    if gone and (taken := (await repository.script(_FIRST_FOLDER, gone.encode())).fields()):
        raise Conflict("file_exists", f"{taken[0]} is a folder now. Move that away first.")
    if promised:
        await unstage(repository, [file.path for file in promised])
    if tracked:
        await repository.git("restore", *_FROM_STDIN, stdin=pathspecs(tracked))
    if new:
        line = git_line("clean", "--force", "--quiet", "--")
        await repository.script(f"xargs -0 {line}", pathspecs(new))


async def commit(
    repository: Repository, user: User, message: str | None, amend: bool, everything: bool
) -> None:
    if everything:
        # Staging them would commit their markers.
        if (await repository.git("ls-files", "--unmerged", "-z")).fields():
            raise Conflict("merge_conflict", "There are conflicts. Resolve and stage each file.")
        await stage(repository, None)
    words = ["--file=-"]
    if message is None:  # What Git has prepared for a merge has comments in it.
        words = ["--no-edit", "--cleanup=whitespace" if amend else "--cleanup=strip"]
    line = git_line("commit", "--quiet", *words, *["--amend"] * amend)
    await as_author(repository, user, line, (message or "").encode())


async def create_branch(repository: Repository, name: str, start: str | None) -> None:
    await repository.git("switch", "--quiet", "--create", name, *([start] if start else []))


async def switch(repository: Repository, name: str) -> None:
    """A remote's branch stands for the local one of its name, which is made if need be."""
    branches = await history.branches(repository)
    local = {branch.name for branch in branches if not branch.is_remote}
    if name in local or name not in {branch.name for branch in branches}:
        await repository.git("switch", "--quiet", name)
    elif (short := name.partition("/")[2]) in local:
        await repository.git("switch", "--quiet", short)
    else:
        await repository.git("switch", "--quiet", "--track", name)


async def merge(repository: Repository, user: User, revision: str) -> None:
    await as_author(repository, user, git_line("merge", "--no-edit", revision))


async def resolve(repository: Repository, name: str, side: Literal["ours", "theirs"]) -> None:
    """Take one side's whole file, or its lack of one, and stage that."""
    files = (await status.read(repository)).files
    if not (conflict := next((file.conflict for file in files if file.path == name), None)):
        raise NotFound("git_object_not_found", f"{name} has no conflict.")
    mine, other = ("us", "them") if side == "ours" else ("them", "us")
    if conflict in ("both_deleted", f"deleted_by_{mine}", f"added_by_{other}"):
        await repository.git("rm", "--quiet", "--force", *_FROM_STDIN, stdin=pathspecs([name]))
    else:
        await repository.git("checkout", f"--{side}", *_FROM_STDIN, stdin=pathspecs([name]))
        await stage(repository, [name])


async def conclude(repository: Repository, user: User, how: Literal["continue", "abort"]) -> None:
    if not (operation := (await status.read(repository)).operation):
        raise Conflict("nothing_under_way", "No merge, rebase, cherry-pick or revert is under way.")
    await as_author(repository, user, git_line(operation, f"--{how}"))
