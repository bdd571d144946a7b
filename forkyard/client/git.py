"""`sandbox.git`: the everyday calls. `sandbox.request` reaches the rest."""

from typing import Any, Literal

from forkyard.client.connection import Call, given
from forkyard.client.modes import Mode, Remote, either
from forkyard.client.records import GitCommit, GitPatch, GitStatus


class Git(Remote[Mode]):
    """`repo` is the repository's folder, or any folder in it."""

    async def _do(
        self, action: str, repeat: Literal["with_key", "never"] = "with_key", **body: Any
    ) -> GitStatus:
        call = Call("POST", f"{self._path}/{action}", given(**body), repeat=repeat, takes_s=None)
        return GitStatus(await self._connection.json(call))

    @either
    async def init(self, path: str = ".") -> GitStatus:
        return await self._do("init", "never", path=path)

    @either
    async def clone(
        self, url: str, path: str | None = None, *, branch: str | None = None
    ) -> GitStatus:
        return await self._do("clone", url=url, path=path, branch=branch)

    @either
    async def status(self, repo: str = ".") -> GitStatus:
        call = Call("GET", f"{self._path}/status", query={"repo": repo})
        return GitStatus(await self._connection.json(call))

    @either
    async def diff(
        self, repo: str = ".", *, staged: bool = False, revision: str | None = None
    ) -> GitPatch:
        query = {"repo": repo, "staged": staged, "revision": revision}
        return GitPatch(await self._connection.json(Call("GET", f"{self._path}/diff", query=query)))

    @either
    async def log(self, repo: str = ".", *, limit: int | None = 50) -> list[GitCommit]:
        commits = await self._connection.items(f"{self._path}/log", limit, repo=repo)
        return list(map(GitCommit, commits))

    @either
    async def commit(self, message: str, repo: str = ".", *, stage_all: bool = False) -> GitStatus:
        return await self._do("commit", repo=repo, message=message, all=stage_all)

    @either
    async def branch(self, name: str, repo: str = ".") -> GitStatus:
        """Makes it, and switches to it."""
        return await self._do("branches", repo=repo, name=name)

    @either
    async def pull(self, repo: str = ".") -> GitStatus:
        return await self._do("pull", "never", repo=repo)

    @either
    async def push(self, repo: str = ".") -> GitStatus:
        return await self._do("push", "never", repo=repo)
