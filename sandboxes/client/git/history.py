"""Reading commits, branches, and the versions of a file."""

from datetime import UTC, datetime

from pydantic import Field

from guest.files.entries import LATEST_TIME
from sandboxes.client.git.running import MAX_OUTPUT, Output, Repository, git_line, literal
from sandboxes.client.git.status import CHANGES, MAX_FILES, Answer, Change
from sandboxes.errors import Problem

MAX_BRANCHES = 2000
_LOG_FIELDS = ("%H", "%P", "%an", "%ae", "%at", "%B")
_BRANCH_FIELDS = ("%(refname)", "%(objectname)", "%(HEAD)", "%(upstream:short)", "%(symref)")


class GitCommit(Answer):
    id: str
    parents: list[str]
    author: str
    email: str
    authored_at: datetime
    message: str


class CommittedFile(Answer):
    path: str
    old_path: str | None
    change: Change


class GitBranch(Answer):
    name: str = Field(examples=["main", "origin/main"])
    head: str
    is_current: bool
    is_remote: bool
    upstream: str | None


def _records(output: Output, width: int) -> list[list[str]]:
    fields = output.fields()
    return [fields[start : start + width] for start in range(0, len(fields) - width + 1, width)]


async def log(
    repository: Repository, revision: str | None, path: str | None, skip: int, limit: int
) -> list[GitCommit]:
    line = git_line(
        *("log", "-z", "--no-show-signature", f"--format={'%x00'.join(_LOG_FIELDS)}"),
        *(f"--skip={skip}", f"--max-count={limit}"),
        # A repository with no commit yet has an empty log.
        *((revision,) if revision else ("--ignore-missing", "HEAD")),
        *("--", *([literal(path)] if path else [])),
    )
    return [
        GitCommit(
            id=commit,
            parents=parents.split(),
            author=author,
            email=email,
            authored_at=_time(time),
            message=message.strip(),
        )
        for commit, parents, author, email, time, message in _records(
            await repository.script(line), len(_LOG_FIELDS)
        )[:limit]
    ]


def _time(seconds: str) -> datetime:
    return datetime.fromtimestamp(
        min(int(seconds[:20]), LATEST_TIME) if seconds.isdecimal() else 0, UTC
    )


async def committed_files(repository: Repository, revision: str) -> list[CommittedFile]:
    """Against the commit's first parent."""
    options = ("-1", "-z", "--format=", "--name-status", "-M", "-m", "--first-parent", "--root")
    output = await repository.git("log", "--no-show-signature", *options, revision, "--")
    fields, files = iter(output.fields()), list[CommittedFile]()
    for letters in fields:
        change = CHANGES.get(letters[:1], "modified")
        old_path = next(fields, None) if change in ("renamed", "copied") else None
        if (path := next(fields, None)) is None or len(files) == MAX_FILES:
            break
        files.append(CommittedFile(path=path, old_path=old_path, change=change))
    return files


async def branches(repository: Repository) -> list[GitBranch]:
    """Local ones first, and of each kind the most recent first."""
    output = await repository.git(
        *("for-each-ref", "--sort=-committerdate", f"--count={MAX_BRANCHES}"),
        *(f"--format={'%00'.join(_BRANCH_FIELDS)}%00", "refs/heads", "refs/remotes"),
    )
    found = [
        GitBranch(
            name=ref.split("/", 2)[-1],
            head=head,
            is_current=mark == "*",
            is_remote=ref.strip().startswith("refs/remotes/"),
            upstream=upstream or None,
        )
        for ref, head, mark, upstream, target in _records(output, len(_BRANCH_FIELDS))
        if not target
    ]
    return sorted(found[:MAX_BRANCHES], key=lambda branch: branch.is_remote)


async def content(repository: Repository, path: str, revision: str | None) -> bytes:
    """With no revision, the staged version."""
    output = await repository.git("cat-file", "blob", f"{revision or ':0'}:{path}")
    if output.truncated:
        raise Problem("file_too_large", f"That version has more than {MAX_OUTPUT} bytes.", 413)
    return output.data


async def patch(
    repository: Repository, staged: bool, revision: str | None, path: str | None
) -> Output:
    return await repository.git(
        *("diff", "--no-ext-diff", "--no-color", *["--cached"] * staged),
        *([revision] if revision else []),
        *("--", *([literal(path)] if path else [])),
    )
