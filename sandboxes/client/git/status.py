"""Finding repositories, and what has changed in one."""

import posixpath
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from guest.paths import HOME
from sandboxes.client.calls import bad_reply
from sandboxes.client.git.running import Repository, git_line
from sandboxes.models import Sandbox

MAX_FILES = 5000
MAX_REPOSITORIES = 50

Change = Literal["added", "modified", "deleted", "renamed", "copied", "untracked"]
Conflict = Literal[
    "both_modified",
    "both_added",
    "both_deleted",
    "added_by_us",
    "added_by_them",
    "deleted_by_us",
    "deleted_by_them",
]
Operation = Literal["merge", "rebase", "cherry-pick", "revert"]

CHANGES: dict[str, Change] = {
    "A": "added",
    "M": "modified",
    "T": "modified",
    "D": "deleted",
    "R": "renamed",
    "C": "copied",
}
_CONFLICTS: dict[str, Conflict] = {
    "UU": "both_modified",
    "AA": "both_added",
    "DD": "both_deleted",
    "AU": "added_by_us",
    "UA": "added_by_them",
    "DU": "deleted_by_us",
    "UD": "deleted_by_them",
}
_OPERATIONS: dict[str, Operation] = {
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
    "MERGE_HEAD": "merge",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
}
_FIND = (
    f"find {HOME} -maxdepth 5 -name .git -prune -print0 "
    "-o '(' -name '.?*' -o -name node_modules ')' -prune 2>/dev/null; exit 0"
)
_STATUS = f"""
top=$(git rev-parse --show-toplevel) && dir=$(git rev-parse --absolute-git-dir) || exit
marker=
for each in {" ".join(_OPERATIONS)}; do [ -e "$dir/$each" ] && marker=$each && break; done
message=$(grep -v '^#' "$dir/MERGE_MSG" 2>/dev/null)
printf '%s\\0' "$top" "$dir" "$marker" "$message" "$(git remote)"
exec {git_line("status", "--porcelain=v2", "--branch", "--untracked-files=all", "-z")}
"""


class Answer(BaseModel):
    model_config = ConfigDict(json_schema_serialization_defaults_required=True)


class GitFile(Answer):
    path: str = Field(description="From the repository's top. A repository inside ends in `/`.")
    old_path: str | None = Field(default=None, description="What it was renamed or copied from.")
    staged: Change | None = None
    unstaged: Change | None = None
    conflict: Conflict | None = None


class GitStatus(Answer):
    repo: str = Field(description="The repository's top folder.")
    git_dir: str
    branch: str | None = Field(description="Null if HEAD is detached.")
    head: str | None = Field(description="Null before the first commit.")
    upstream: str | None = Field(description="Null if there is none, or it has been deleted.")
    ahead: int
    behind: int
    remotes: list[str]
    operation: Operation | None = Field(description="What has been begun and not finished.")
    message: str = Field(description="The commit message that Git has prepared for it.")
    files: list[GitFile]
    truncated: bool = Field(description=f"More than {MAX_FILES:,} files have changed.")


async def repositories(sandbox: Sandbox) -> list[str]:
    found = (await Repository(sandbox, "/").script(_FIND)).fields()
    return sorted(map(posixpath.dirname, found))[:MAX_REPOSITORIES]


async def read(repository: Repository) -> GitStatus:
    output = await repository.script(_STATUS)
    try:
        return _parsed(output.fields(), output.truncated)
    except (ValueError, KeyError, IndexError):
        raise bad_reply("Git's status had the wrong form") from None


def _parsed(fields: list[str], truncated: bool) -> GitStatus:
    top, git_dir, marker, message, remotes, *rest = fields
    records = iter(rest)
    headers: dict[str, str] = {}
    files: list[GitFile] = []
    for record in records:
        kind, _, details = record.partition(" ")
        if kind == "#":
            name, _, headers[name] = details.partition(" ")
        elif len(files) >= MAX_FILES * (2 if kind == "u" else 1):  # Git lists conflicts last.
            truncated = True
            if kind == "2":
                next(records, None)
        elif kind == "?":
            files.append(GitFile(path=details, unstaged="untracked"))
        elif kind == "u":
            files.append(GitFile(path=details.split(" ", 9)[9], conflict=_CONFLICTS[details[:2]]))
        else:
            is_moved = kind == "2"
            file = GitFile(
                path=details.split(" ", 7 + is_moved)[-1],
                old_path=next(records, None) if is_moved else None,
                staged=CHANGES.get(details[0]),
                unstaged=CHANGES.get(details[1]),
            )
            files.append(file)
    ahead, behind = (abs(int(count)) for count in headers.get("branch.ab", "0 0").split())
    branch, head = headers["branch.head"], headers["branch.oid"]
    return GitStatus(
        repo=top,
        git_dir=git_dir,
        branch=None if branch == "(detached)" else branch,
        head=None if head == "(initial)" else head,
        upstream=headers.get("branch.upstream") if "branch.ab" in headers else None,
        ahead=ahead,
        behind=behind,
        remotes=remotes.split(),
        operation=_OPERATIONS.get(marker),
        message=message.strip(),
        files=files,
        truncated=truncated,
    )
