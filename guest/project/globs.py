"""Glob patterns, as .gitignore reads them and as people type them."""

import re
from collections.abc import Sequence

from guest.protocol import StreamError

_MAX_ALTERNATIVES = 256
_TOKEN = re.compile(r"(?:^|(?<=/))\*\*+(?:/|$)|\*+|\[[!^]?\]?[^\]]*\]|\\.|.", re.S)
_BRACES = re.compile(r"\{([^{}]*,[^{}]*)\}")


def translate(pattern: str) -> str:
    """A regular expression for relative paths. With no slash, a pattern matches at any depth."""
    anywhere = "" if "/" in pattern else "(?:.*/)?"
    # Two stars are special only as a whole name.
    plain = re.sub(r"(?<=[^/*])\*+|\*+(?=[^/*])", "*", pattern.removeprefix("/"))
    return anywhere + "".join(map(_translate_token, _TOKEN.findall(plain)))


def _translate_token(token: str) -> str:
    if token.startswith("*"):
        return "(?:.*/)?" if token.endswith("/") else ".*" if len(token) > 1 else "[^/]*"
    if token == "?":
        return "[^/]"
    if token.startswith("[") and len(token) > 2:
        negated = token[1] in "!^"
        members = "".join(c if c == "-" else re.escape(c) for c in token[1 + negated : -1])
        return f"[{'^/' * negated}{members}]"
    return re.escape(token.removeprefix("\\") or token)


def any_of(patterns: Sequence[str]) -> re.Pattern[str] | None:
    """Matches what one of the patterns does, and all that is under it. `{a,b}` is either."""
    expressions = []
    for pattern in patterns:
        plain = pattern.removeprefix(".") if pattern.startswith("./") else pattern
        expression = "|".join(translate(each.rstrip("/")) for each in _expand(plain))
        try:
            re.compile(expression)
        except re.error as error:
            raise StreamError("invalid_pattern", f"{pattern} is not a glob: {error.msg}.") from None
        expressions.append(expression)
    return re.compile(f"(?:{'|'.join(expressions)})(?:/.*)?", re.S) if expressions else None


def _expand(pattern: str) -> list[str]:
    done, pending = [], [pattern]
    while pending:
        if not (braces := _BRACES.search(each := pending.pop())):
            done.append(each)
            continue
        before, after = each[: braces.start()], each[braces.end() :]
        pending += [before + choice + after for choice in braces[1].split(",")]
        if len(done) + len(pending) > _MAX_ALTERNATIVES:
            raise StreamError("invalid_pattern", f"{pattern} has too many alternatives.")
    return done


class IgnoreFile:
    """The rules of one .gitignore, for the paths under `folder`."""

    def __init__(self, folder: str, text: str) -> None:
        self._start = len(folder.rstrip("/")) + 1
        # Rules in a row that agree are one expression, and the last that matches wins.
        runs: list[tuple[bool, list[str]]] = []
        for line in text.removeprefix("\ufeff").splitlines():
            rule = re.sub(r"(?<!\\) +$", "", line)
            ignores, rule = not rule.startswith("!"), rule.removeprefix("!")
            if not rule.strip("/") or line.startswith("#"):
                continue
            # The look behind keeps `folder/*` from matching the folder with its slash.
            ending = "(?<!/)/" if rule.endswith("/") else "(?<!/)/?"
            expression = translate(rule.rstrip("/")) + ending
            if "[" in rule and not _compiles(expression):
                continue
            if not runs or runs[-1][0] != ignores:
                runs.append((ignores, []))
            runs[-1][1].append(expression)
        self._runs = [(ignores, re.compile("|".join(run), re.S)) for ignores, run in runs[::-1]]

    def verdict(self, path: str) -> bool | None:
        """Whether it is ignored, if a rule says. A folder's path ends in a slash."""
        for ignores, expression in self._runs:
            if expression.fullmatch(path, self._start):
                return ignores
        return None


def _compiles(expression: str) -> bool:
    try:
        re.compile(expression)
    except re.error:
        return False
    return True
