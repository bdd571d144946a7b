"""The difference between two texts, in bounded time. When time is short it is only coarser."""

import time

from diff_match_patch import diff_match_patch

DELETE, KEEP, INSERT = -1, 0, 1
Change = tuple[int, str]

_PATIENCE_S = 0.3
# Above this, the library's tidying up takes time that its deadline does not bound.
_SMALL = 2000
# pycrdt walks the text to find each.
_MAX_CHANGES = 4000


def between(old: str, new: str) -> list[Change]:
    differ, deadline = diff_match_patch(), time.time() + _PATIENCE_S
    differ.Diff_Timeout = 0  # Turns off a shortcut that is quadratic in repetitive text.
    *coded, lines = differ.diff_linesToChars(old, new)
    by_line = differ.diff_main(*coded, False, deadline)
    differ.diff_charsToLines(by_line, lines)
    changes: list[Change] = []
    for kind, text in by_line:
        if kind != INSERT or not changes or changes[-1][0] != DELETE:
            changes.append((kind, text))
            continue
        removed = changes.pop()[1]
        if max(len(removed), len(text)) > _SMALL or time.time() > deadline:
            changes += _replacing_the_middle(removed, text)
        else:
            fine = differ.diff_main(removed, text, False, deadline)
            # Letters that two different words happen to share are no place to anchor an edit.
            differ.diff_cleanupSemantic(fine)
            changes += fine
    return changes if len(changes) <= _MAX_CHANGES else _replacing_the_middle(old, new)


def _replacing_the_middle(old: str, new: str) -> list[Change]:
    start = old[: diff_match_patch().diff_commonPrefix(old, new)]
    old, new = old.removeprefix(start), new.removeprefix(start)
    end = old[len(old) - diff_match_patch().diff_commonSuffix(old, new) :]
    old, new = old.removesuffix(end), new.removesuffix(end)
    return [(KEEP, start), (DELETE, old), (INSERT, new), (KEEP, end)]
