"""What publishing leaves out. In a pattern, `*` stays within a name and `**` is any folders."""

from collections.abc import Sequence
from typing import Literal

from pydantic import Field, TypeAdapter

from guest.files.entries import DRAFT_PREFIX
from guest.paths import HOME
from sandboxes.client.calls import Reply

# As a pattern to keep, it leaves nothing out.
EVERYTHING = "/**/*"

Reason = Literal["credentials", "logins", "history", "temporary", "chosen"]

_IN_HOMES: dict[Reason, str] = {
    "credentials": """
        .ssh .gnupg .aws .azure .kube .netrc .git-credentials .pypirc .pgpass .my.cnf .vault-token
        .password-store .pki .mozilla .docker/config.json .cargo/credentials* .gem/credentials
        .m2/settings*.xml .gradle/gradle.properties .terraform.d/credentials* .huggingface/token
        .config/gh .config/glab-cli .config/gcloud .config/rclone .config/git/credentials
        .config/chromium .config/google-chrome .config/containers/auth.json .config/github-copilot
        .local/share/keyrings .local/share/python_keyring .local/share/jupyter/runtime
        .cache/huggingface/*token* .claude.json .claude/.credentials.json .codex/auth.json
        **/.env **/.env.local **/.env.*.local **/.envrc
    """,
    "logins": """
        **/.git/config **/.git/modules/**/config **/.npmrc **/.yarnrc.yml .gitconfig
        .config/git/config .config/pip/pip.conf .pip/pip.conf
    """,
    "history": """
        .*_history .*-history .history .lesshst .viminfo .wget-hsts .ipython/*/history.sqlite
        .local/share/fish/fish_history .local/share/Trash .local/state/nvim .local/state/lesshst
        .claude/projects .claude/history.jsonl .codex/sessions .codex/history.jsonl
        .cache/chromium .cache/sessions .cache/thumbnails .local/share/recently-used.xbel
        **/.git/logs **/.git/FETCH_HEAD
    """,
    "temporary": f"""
        .cache/pip .cache/uv .npm/_cacache .npm/_logs .sudo_as_admin_successful **/{DRAFT_PREFIX}*
        .dbus
    """,
}
_ELSEWHERE: dict[Reason, str] = {
    "credentials": "/etc/ssh/ssh_host_*_key /etc/apt/auth.conf /etc/apt/auth.conf.d/*",
    "logins": "/etc/pip.conf /etc/gitconfig /etc/apt/sources.list /etc/apt/sources.list.d/*",
    "temporary": """
        /tmp/* /var/tmp/* /var/cache/apt/*.bin /var/cache/apt/archives/*.deb /var/lib/apt/lists/*_*
    """,
}


class Omission(Reply):
    path: str
    reason: Reason = Field(description="For `logins` the file stays, less its passwords.")


class LeftOut(Reply):
    items: list[Omission] = Field(max_length=200, description="The first 200.")
    count: int = Field(ge=0)


LEFT_OUT = TypeAdapter(LeftOut)


def for_publishing(exclude: Sequence[str], keep: Sequence[str]) -> list[tuple[str, str]]:
    if EVERYTHING in keep:  # Matching it would walk the whole disk, to the same end.
        return []
    chosen = [(_absolute(pattern), "chosen") for pattern in exclude]
    return [*((_absolute(pattern), "kept") for pattern in keep), *chosen, *_usual()]


def for_building() -> list[tuple[str, str]]:
    """A build has no secrets, and what its commands wrote is meant to be there."""
    return [rule for rule in _usual() if rule[1] == "temporary"]


def checked_pattern(text: str) -> str:
    pattern = text.strip().removeprefix("~/").removeprefix("./")
    if not pattern.strip("/") or {".", ".."} & set(pattern.split("/")) or pattern.startswith("!"):
        raise ValueError("must be a path or a pattern, with no `..` in it and no `!` before it")
    # `~/notes` is the one in the home, unlike `notes`.
    return pattern if pattern == text.strip() else f"{HOME}/{pattern}"


def _absolute(pattern: str) -> str:
    """As in .gitignore, a bare name matches at any depth."""
    if pattern.startswith("/"):
        return pattern
    return f"{HOME}/{pattern}" if "/" in pattern.rstrip("/") else f"{HOME}/**/{pattern}"


def _usual() -> list[tuple[str, str]]:
    places = (("/home/*/", _IN_HOMES), ("/root/", _IN_HOMES), ("", _ELSEWHERE))
    return [
        (folder + pattern, reason)
        for folder, table in places
        for reason, patterns in table.items()
        for pattern in patterns.split()
    ]
