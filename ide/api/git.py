"""REST: Git. A call that changes a repository answers with its new status."""

from typing import Annotated

from django.http import HttpResponse
from ninja import Query, Router, Status

from guest.paths import HOME
from ide.api import git_schemas as schemas
from ide.api.base import ApiRequest, running_sandbox
from ide.api.files import RAW_BYTES
from ide.api.git_schemas import FileQuery, RepoQuery, RevisionQuery, SomeFileQuery
from ide.api.idempotency import idempotent
from ide.api.paging import Cursor, Limit, Page
from sandboxes.client.git import changing, history, remotes, status
from sandboxes.client.git.history import CommittedFile, GitBranch, GitCommit
from sandboxes.client.git.running import Repository
from sandboxes.client.git.status import GitStatus
from sandboxes.errors import Invalid
from sandboxes.models import Role
from sandboxes.templates.setups import repository_name

router = Router(tags=["Git"])

GIT = "/sandboxes/{sandbox_id}/git"


async def _open(request: ApiRequest, sandbox_id: str, folder: str) -> Repository:
    # Even reading is for editors: a repository's settings can name programs for Git to run.
    return Repository(await running_sandbox(request, sandbox_id, Role.EDITOR), folder)


@router.get(f"{GIT}/repositories", response=Page[str], summary="Find repositories")
async def list_repositories(request: ApiRequest, sandbox_id: str) -> Page[str]:
    """The home, and folders up to four deep in it, less hidden ones and `node_modules`."""
    home = await _open(request, sandbox_id, HOME)
    return Page(items=await status.repositories(home.sandbox), next_cursor=None)


@router.post(f"{GIT}/init", response={201: GitStatus}, summary="Start a repository")
async def git_init(
    request: ApiRequest, sandbox_id: str, body: schemas.NewRepository
) -> Status[GitStatus]:
    """In the home itself, hidden files and folders at the top are excluded, as they hold logins."""
    home = await _open(request, sandbox_id, HOME)
    await changing.init(home, body.path)
    return Status(201, await status.read(Repository(home.sandbox, body.path)))


@router.post(f"{GIT}/clone", response={201: GitStatus}, summary="Clone a repository")
@idempotent
async def git_clone(
    request: ApiRequest, sandbox_id: str, body: schemas.NewClone
) -> Status[GitStatus]:
    """A login comes from the sandbox's secrets, as it does to fetch, pull and push."""
    home = await _open(request, sandbox_id, HOME)
    folder = body.path or repository_name(body.url)
    await remotes.clone(home, body.url, folder, body.branch)
    return Status(201, await status.read(Repository(home.sandbox, folder)))


@router.get(f"{GIT}/status", response=GitStatus, summary="Show the branch and what has changed")
async def git_status(request: ApiRequest, sandbox_id: str, repo: RepoQuery = ".") -> GitStatus:
    return await status.read(await _open(request, sandbox_id, repo))


@router.get(f"{GIT}/diff", response=schemas.GitPatch, summary="Show changes as a patch")
async def git_diff(
    request: ApiRequest,
    sandbox_id: str,
    repo: RepoQuery = ".",
    staged: Annotated[bool, Query(description="The staged changes, not the others.")] = False,
    revision: RevisionQuery = None,
    path: SomeFileQuery = None,
) -> schemas.GitPatch:
    """As `git diff` does, so untracked files are not in it."""
    output = await history.patch(await _open(request, sandbox_id, repo), staged, revision, path)
    return schemas.GitPatch(patch=output.text, truncated=output.truncated)


@router.get(
    f"{GIT}/file",
    summary="Download a version of a file",
    openapi_extra={"responses": {200: {"description": "The file.", "content": RAW_BYTES}}},
)
async def git_file(
    request: ApiRequest,
    sandbox_id: str,
    path: FileQuery,
    repo: RepoQuery = ".",
    revision: RevisionQuery = None,
) -> HttpResponse:
    """With no revision, the staged version. It may have 8 MiB."""
    content = await history.content(await _open(request, sandbox_id, repo), path, revision)
    headers = {"Content-Disposition": "attachment", "Content-Security-Policy": "sandbox"}
    return HttpResponse(content, content_type="application/octet-stream", headers=headers)


@router.get(f"{GIT}/log", response=Page[GitCommit], summary="List commits")
async def git_log(
    request: ApiRequest,
    sandbox_id: str,
    repo: RepoQuery = ".",
    revision: RevisionQuery = None,
    path: SomeFileQuery = None,
    cursor: Cursor = None,
    limit: Limit = 50,
) -> Page[GitCommit]:
    """Newest first."""
    repository = await _open(request, sandbox_id, repo)
    if cursor and not (cursor.isdecimal() and len(cursor) < 10):
        raise Invalid("invalid_cursor", "cursor must be a `next_cursor` of this list.")
    skip = int(cursor or 0)
    commits = await history.log(repository, revision, path, skip, limit + 1)
    more = len(commits) > limit
    return Page(items=commits[:limit], next_cursor=str(skip + limit) if more else None)


@router.get(f"{GIT}/log/files", response=Page[CommittedFile], summary="List a commit's files")
async def git_committed_files(
    request: ApiRequest, sandbox_id: str, repo: RepoQuery = ".", revision: RevisionQuery = None
) -> Page[CommittedFile]:
    """The first 5,000 that differ from its first parent."""
    files = await history.committed_files(
        await _open(request, sandbox_id, repo), revision or "HEAD"
    )
    return Page(items=files, next_cursor=None)


@router.post(f"{GIT}/stage", response=GitStatus, summary="Stage changes")
async def git_stage(request: ApiRequest, sandbox_id: str, body: schemas.SomeFiles) -> GitStatus:
    """This also marks a conflict as resolved."""
    await changing.stage(repository := await _open(request, sandbox_id, body.repo), body.paths)
    return await status.read(repository)


@router.post(f"{GIT}/unstage", response=GitStatus, summary="Unstage changes")
async def git_unstage(request: ApiRequest, sandbox_id: str, body: schemas.SomeFiles) -> GitStatus:
    await changing.unstage(repository := await _open(request, sandbox_id, body.repo), body.paths)
    return await status.read(repository)


@router.post(f"{GIT}/discard", response=GitStatus, summary="Discard unstaged changes")
async def git_discard(request: ApiRequest, sandbox_id: str, body: schemas.ChosenFiles) -> GitStatus:
    """Each file goes back to its staged version, and an untracked one is deleted. For good."""
    await changing.discard(repository := await _open(request, sandbox_id, body.repo), body.paths)
    return await status.read(repository)


@router.post(f"{GIT}/commit", response={201: GitStatus}, summary="Commit")
@idempotent
async def git_commit(
    request: ApiRequest, sandbox_id: str, body: schemas.NewCommit
) -> Status[GitStatus]:
    """Hooks run. If Git has no identity set, the caller's name and address are used."""
    repository = await _open(request, sandbox_id, body.repo)
    await changing.commit(repository, request.auth, body.message, body.amend, body.all)
    return Status(201, await status.read(repository))


@router.get(f"{GIT}/branches", response=Page[GitBranch], summary="List branches")
async def git_branches(
    request: ApiRequest, sandbox_id: str, repo: RepoQuery = "."
) -> Page[GitBranch]:
    """Local ones and then the remotes', each with the most recent first."""
    branches = await history.branches(await _open(request, sandbox_id, repo))
    return Page(items=branches, next_cursor=None)


@router.post(f"{GIT}/branches", response={201: GitStatus}, summary="Make a branch and switch to it")
@idempotent
async def git_create_branch(
    request: ApiRequest, sandbox_id: str, body: schemas.NewBranch
) -> Status[GitStatus]:
    repository = await _open(request, sandbox_id, body.repo)
    await changing.create_branch(repository, body.name, body.start)
    return Status(201, await status.read(repository))


@router.post(f"{GIT}/switch", response=GitStatus, summary="Switch branch")
async def git_switch(request: ApiRequest, sandbox_id: str, body: schemas.ChosenBranch) -> GitStatus:
    """A remote's branch, such as `origin/topic`, gets a local one that tracks it."""
    await changing.switch(repository := await _open(request, sandbox_id, body.repo), body.branch)
    return await status.read(repository)


@router.post(f"{GIT}/merge", response=GitStatus, summary="Merge a branch into this one")
async def git_merge(request: ApiRequest, sandbox_id: str, body: schemas.ChosenBranch) -> GitStatus:
    """After 409 `merge_conflict` the merge is under way, and the status lists the files."""
    repository = await _open(request, sandbox_id, body.repo)
    await changing.merge(repository, request.auth, body.branch)
    return await status.read(repository)


@router.post(f"{GIT}/resolve", response=GitStatus, summary="Resolve a conflict with one side")
async def git_resolve(request: ApiRequest, sandbox_id: str, body: schemas.Resolution) -> GitStatus:
    """Takes that side's whole file, or deletes it if that side has none, and stages it."""
    repository = await _open(request, sandbox_id, body.repo)
    await changing.resolve(repository, body.path, body.side)
    return await status.read(repository)


@router.post(f"{GIT}/continue", response=GitStatus, summary="Continue a merge or rebase")
async def git_continue(
    request: ApiRequest, sandbox_id: str, body: schemas.InRepository
) -> GitStatus:
    repository = await _open(request, sandbox_id, body.repo)
    await changing.conclude(repository, request.auth, "continue")
    return await status.read(repository)


@router.post(f"{GIT}/abort", response=GitStatus, summary="Abort a merge or rebase")
async def git_abort(request: ApiRequest, sandbox_id: str, body: schemas.InRepository) -> GitStatus:
    repository = await _open(request, sandbox_id, body.repo)
    await changing.conclude(repository, request.auth, "abort")
    return await status.read(repository)


@router.post(f"{GIT}/remotes", response={201: GitStatus}, summary="Add a remote")
@idempotent
async def git_add_remote(
    request: ApiRequest, sandbox_id: str, body: schemas.NewRemote
) -> Status[GitStatus]:
    repository = await _open(request, sandbox_id, body.repo)
    await remotes.add(repository, body.name, body.url)
    return Status(201, await status.read(repository))


@router.post(f"{GIT}/fetch", response=GitStatus, summary="Fetch")
async def git_fetch(request: ApiRequest, sandbox_id: str, body: schemas.ChosenRemote) -> GitStatus:
    await remotes.fetch(repository := await _open(request, sandbox_id, body.repo), body.remote)
    return await status.read(repository)


@router.post(f"{GIT}/pull", response=GitStatus, summary="Pull")
async def git_pull(request: ApiRequest, sandbox_id: str, body: schemas.InRepository) -> GitStatus:
    """From the upstream. It merges, unless Git's settings say to rebase."""
    await remotes.pull(repository := await _open(request, sandbox_id, body.repo), request.auth)
    return await status.read(repository)


@router.post(f"{GIT}/push", response=GitStatus, summary="Push")
async def git_push(request: ApiRequest, sandbox_id: str, body: schemas.ChosenRemote) -> GitStatus:
    """To the branch of the same name, which becomes the upstream. Never by force."""
    await remotes.push(repository := await _open(request, sandbox_id, body.repo), body.remote)
    return await status.read(repository)
