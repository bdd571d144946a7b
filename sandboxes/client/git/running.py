"""Running Git in a repository, and turning its complaints into problems."""

import re
import shlex
from collections.abc import Iterable, Mapping
from contextlib import closing
from dataclasses import dataclass, field

from guest import paths
from sandboxes.client import commands
from sandboxes.errors import Problem
from sandboxes.models import Sandbox

MAX_OUTPUT = 8 * 1024 * 1024
LOCAL_TIMEOUT_S = 120.0
_NO_GIT = 97
_SETTINGS = {
    # Messages are recognised in English, and nobody is there to answer a prompt.
    "LANGUAGE": "en",
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_EDITOR": "true",
    # A page's reads must not take the lock from a command in a terminal.
    "GIT_OPTIONAL_LOCKS": "0",
}
_LOGIN_IN_URL = re.compile(r"(?<=://)[^/\s@]+@")
# What Git says, and the status, code and advice for it. The first that matches counts.
_FAILURES = (
    ("No space left on device", 507, "disk_full", "The sandbox's disk is full."),
    ("not a git repository", 404, "not_a_repository", "That folder is in no Git repository."),
    (r"\.lock': File exists", 409, "git_busy", "Another Git command is running. Try again."),
    (
        "CONFLICT|unmerged files|unresolved conflict|resolve your current index|needs merge",
        409,
        "merge_conflict",
        "There are conflicts. Resolve and stage each file, then commit, or abort.",
    ),
    (
        "would be overwritten by|You have unstaged changes",
        409,
        "uncommitted_changes",
        "That would overwrite changes that are not committed. Commit or discard them first.",
    ),
    (
        r"\((fetch first|non-fast-forward)\)",
        409,
        "push_rejected",
        "The remote has commits that you do not. Pull first.",
    ),
    ("no(thing| changes)( added)? to commit", 409, "nothing_to_commit", "Nothing is staged."),
    ("no tracking information", 409, "no_upstream", "This branch has no upstream. Push it first."),
    ("cannot switch branch while", 409, "git_busy", "Finish or abort the merge or rebase first."),
    ("already exists", 409, "already_exists", ""),
    (
        "did not match any|invalid reference|unknown revision|bad revision|bad object|"
        "invalid object name|does not exist|but not in|not at stage 0",
        404,
        "git_object_not_found",
        "",
    ),
)


@dataclass(frozen=True)
class Output:
    data: bytes
    truncated: bool

    @property
    def text(self) -> str:
        return self.data.decode(errors="replace")

    def fields(self) -> list[str]:
        """What ends in a NUL, spelled as the API spells paths."""
        return paths.spell(self.data.decode(errors="surrogateescape")).split("\0")[:-1]


@dataclass(frozen=True)
class Repository:
    sandbox: Sandbox
    folder: str
    env: Mapping[str, str] = field(default_factory=dict)
    timeout_s: float = LOCAL_TIMEOUT_S
    hidden: tuple[str, ...] = ()
    """Values that no message may show."""

    async def git(self, *arguments: str, stdin: bytes = b"") -> Output:
        return await self.script(git_line(*arguments), stdin)

    async def script(self, text: str, stdin: bytes = b"") -> Output:
        command = commands.Command(
            f"command -v git >/dev/null || exit {_NO_GIT}\n{text}",
            cwd=self.folder,
            env={**_SETTINGS, **self.env},
            stdin=stdin,
            timeout_s=self.timeout_s,
        )
        written = {"stdout": bytearray(), "stderr": bytearray()}
        _, execution = await commands.start(self.sandbox, command, MAX_OUTPUT)
        with closing(execution):
            async for item in execution.chunks():
                if isinstance(item, tuple):
                    written[item[0]] += item[1]
        assert isinstance(item, commands.CommandExit)
        if item.timed_out:
            raise Problem("git_timed_out", f"Git did not finish in {self.timeout_s:g} s.", 424)
        if item.exit_code == _NO_GIT:
            raise Problem("git_missing", "Git is not installed in this sandbox.", 409)
        if item.exit_code:
            said = (written["stdout"][-20_000:] + written["stderr"]).decode(errors="replace")
            raise self._failure(said, item.exit_code)
        return Output(bytes(written["stdout"]), item.truncated)

    def _failure(self, said: str, exit_code: int) -> Problem:
        for value in self.hidden:
            said = said.replace(value, "[secret]")
        lines = [line for line in said[-20_000:].splitlines() if line and line[:5] != "hint:"]
        said = without_logins("\n".join(lines))
        words = re.sub(r"(?m)^(fatal|error): ", "", said)[-2000:] or f"Git exited with {exit_code}."
        for pattern, status, code, advice in _FAILURES:
            if re.search(pattern, said):
                return Problem(code, advice or words, status)
        return Problem("git_failed", words, 422)


def git_line(*arguments: str) -> str:
    options = ("-c", "core.quotePath=false", "-c", "color.ui=false")
    return shlex.join(("git", *options, *map(paths.unspell, arguments)))


def literal(path: str) -> str:
    """A pathspec from the repository's top, in which no character is special."""
    return f":(top,literal){path}"


def pathspecs(names: Iterable[str]) -> bytes:
    specs = "".join(f"{literal(name)}\0" for name in names)
    return paths.unspell(specs).encode(errors="surrogateescape")


def without_logins(text: str) -> str:
    return _LOGIN_IN_URL.sub("", text)
