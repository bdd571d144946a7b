"""Names for sandboxes whose owners gave none."""

import secrets

from sandboxes.models import MAX_NAME_LENGTH

_FIRST = "amber brisk calm coral dusky early gentle golden hazel keen lucid mellow quiet swift"
_SECOND = "birch brook cedar comet delta ember fjord grove harbor heron maple meadow otter summit"


def random_name() -> str:
    return f"{secrets.choice(_FIRST.split())}-{secrets.choice(_SECOND.split())}"


def numbered(stem: str, count: int, taken: set[str]) -> list[str]:
    """`count` names of the form `stem-N` that are not taken."""
    names: list[str] = []
    number = 0
    while len(names) < count:
        number += 1
        suffix = f"-{number}"
        name = stem[: MAX_NAME_LENGTH - len(suffix)] + suffix
        if name not in taken:
            names.append(name)
    return names
