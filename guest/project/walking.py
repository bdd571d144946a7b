"""Finding a project's files. No link to a folder is followed."""

import os
import signal
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from guest import paths, pipes
from guest.files.entries import DRAFT_PREFIX
from guest.project import globs
from guest.project.forking import Allows

_NEVER = frozenset((".git", ".hg", ".svn"))
# Ignored even with no .gitignore, which a home seldom has.
_USUAL = "node_modules/\n__pycache__/\n.venv/\n.ipynb_checkpoints/\n"
_USUAL_IN_HOME = "".join(
    f"/{name}\n"
    for name in """
        .cache .local .npm .cargo .rustup .nvm .gradle .m2 .mozilla .ipython .config/chromium
        .*_history
    """.split()  # noqa: SIM905
)


class OutOfTime(Exception):
    pass


@contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    """Raises OutOfTime in the block, even from the middle of a regular expression."""

    def interrupt(*_: object) -> None:
        raise OutOfTime

    signal.signal(signal.SIGALRM, interrupt)
    signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)


def folder_of(path: str) -> str:
    """The path in its plain form. Raises unless it is a folder that can be listed."""
    os.scandir(path).close()
    return os.path.normpath(path)


def files(
    top: str, allows: Allows, include: Sequence[str], exclude: Sequence[str], ignored: bool
) -> Iterator[os.DirEntry[str]]:
    """Files and links to files, in order of name, each folder's own before its folders'."""
    wanted, unwanted = globs.any_of(include), globs.any_of(exclude)
    start = len(top.rstrip("/")) + 1
    pending = [(top, [] if ignored else _rules_above(top, allows))]
    while pending:
        folder, rules = pending.pop()
        found = []
        with suppress(OSError), os.scandir(folder) as scan:
            found = sorted(scan, key=lambda entry: entry.name)
        if not ignored:
            present = {entry.name for entry in found if entry.name.startswith(".git")}
            rules = _rules_in(folder, rules, allows) if present else rules
        below = []
        for entry in found:
            path, is_folder = entry.path, entry.is_dir(follow_symlinks=False)
            if entry.name in _NEVER or entry.name.startswith(DRAFT_PREFIX):
                continue
            if _is_ignored(f"{path}/" if is_folder else path, rules):
                continue
            if (unwanted and unwanted.fullmatch(path, start)) or not allows(path):
                continue
            if is_folder and path not in paths.NOT_ON_DISK:
                below.append((path, rules))
            elif _is_file(entry) and (not wanted or wanted.fullmatch(path, start)):
                yield entry
        pending += reversed(below)


def _is_file(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_file()
    except OSError:  # A loop of links.
        return False


def _is_ignored(path: str, rules: list[globs.IgnoreFile]) -> bool:
    for each in rules:
        if (verdict := each.verdict(path)) is not None:
            return verdict
    return False


def _rules_above(top: str, allows: Allows) -> list[globs.IgnoreFile]:
    rules = _usual_rules(top)
    names = top.split("/")
    above = ["/".join(names[:end]) or "/" for end in range(1, len(names))]
    if any(os.path.lexists(f"{folder}/.git") for folder in above):
        for folder in above:
            rules = _rules_in(folder, rules, allows)
    return rules


def _usual_rules(top: str) -> list[globs.IgnoreFile]:
    home = [globs.IgnoreFile(paths.HOME, _USUAL_IN_HOME)] if top == paths.HOME else []
    return [*home, globs.IgnoreFile("/", _USUAL)]


def _rules_in(folder: str, outer: list[globs.IgnoreFile], allows: Allows) -> list[globs.IgnoreFile]:
    """The innermost come first. A repository does not obey the one that it lies in."""
    rules = _usual_rules(folder) if os.path.lexists(f"{folder}/.git") else outer
    for name in (".git/info/exclude", ".gitignore"):
        path = os.path.join(folder, name)
        if allows(path) and (text := pipes.read_small_file(path)):
            rules = [globs.IgnoreFile(folder, text), *rules]
    return rules
