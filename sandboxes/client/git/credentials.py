"""Which secret a remote gets. It reaches Git only as a variable, which a helper reads."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from urllib.parse import urlsplit

from sandboxes.secrets import Bound

_PORTS = {"http": 80, "https": 443}
_WELL_KNOWN = {
    "https://github.com": ("GITHUB_TOKEN", "GH_TOKEN"),
    "https://gitlab.com": ("GITLAB_TOKEN",),
}
_HELPER = (
    '!f() {{ [ "$1" = get ] || return 0; '
    'printf "username=%s\\npassword=%s\\n" "${{GIT_USERNAME:-x-access-token}}" "${name}"; }}; f'
)


@dataclass(frozen=True)
class Origin:
    scheme: str
    host: str
    port: int

    @classmethod
    def of(cls, url: str) -> "Origin | None":
        """None unless it is plainly HTTP or HTTPS."""
        try:
            parts = urlsplit(url)
            port = parts.port
        except ValueError:
            return None
        if parts.scheme not in _PORTS or not re.fullmatch(r"[\w.:-]+", parts.hostname or ""):
            return None
        return cls(parts.scheme, parts.hostname or "", port or _PORTS[parts.scheme])

    @property
    def address(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return host if self.port == _PORTS[self.scheme] else f"{host}:{self.port}"

    def __str__(self) -> str:
        return f"{self.scheme}://{self.address}"


def secret_for(
    origin: Origin, env: Mapping[str, str], bound: Sequence[Bound], cloned_from: str | None
) -> str | None:
    """The name of the variable whose value is meant for this origin, if there is one."""
    # The gateway puts a bound secret's value in only over HTTPS.
    if origin.scheme == "https":
        fitting = [secret.name for secret in bound if secret.goes_to(origin.host, origin.port)]
        if fitting := [name for name in fitting if re.fullmatch(r"\w+", name)]:
            return min(fitting, key=lambda name: not name.startswith(("GIT", "GH_")))
    names = list(_WELL_KNOWN.get(str(origin), ()))
    homes = env.get("GIT_HOST", "").replace(",", " ").split() or [cloned_from or ""]
    if origin in [Origin.of(home if "://" in home else f"https://{home}") for home in homes]:
        names.insert(0, "GIT_TOKEN")
    elsewhere = {secret.name for secret in bound}
    return next((name for name in names if env.get(name) and name not in elsewhere), None)


def options(origin: Origin, name: str) -> tuple[str, ...]:
    """For this origin alone, so that neither a redirect nor a submodule gets the secret."""
    key = f"credential.{origin}.helper"
    # The empty value drops the user's own helpers, of which `store` would write it to the disk.
    return "-c", f"{key}=", "-c", f"{key}={_HELPER.format(name=name)}"


def advice(origin: Origin, name: str | None) -> str:
    if name:
        return (
            f"{origin.address} refused the secret {name}. Check its value and what it may do, "
            "and set GIT_USERNAME if the host needs a user name."
        )
    if usual := _WELL_KNOWN.get(str(origin)):
        wanted = f"a secret named {usual[0]}"
    elif origin.scheme == "https":
        wanted = f"a secret named GIT_TOKEN that is bound to {origin.address}"
    else:
        wanted = f"a secret named GIT_TOKEN, and one named GIT_HOST with the value {origin}"
    return f"{origin.address} asks for a login. Give this sandbox {wanted}."
