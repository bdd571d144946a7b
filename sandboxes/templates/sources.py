"""What a build starts from. One of these is stored with each build."""

import re
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

from pydantic import BaseModel, Field, TypeAdapter

_PART = r"[a-z0-9]+(?:(?:[._]|__|-+)[a-z0-9]+)*"
_IMAGE = re.compile(
    rf"(?:[A-Za-z0-9.-]+(?::[0-9]{{1,5}})?/)?{_PART}(?:/{_PART})*"
    r"(?::\w[\w.-]{0,127})?(?:@sha256:[0-9a-f]{64})?",
    re.ASCII,
)


class Published(BaseModel):
    kind: Literal["sandbox"] = "sandbox"
    name: str
    exclude: list[str]
    keep: list[str]


class Commands(BaseModel):
    kind: Literal["commands"] = "commands"
    base: str
    commands: list[str]
    user: str


class Image(BaseModel):
    kind: Literal["image"] = "image"
    image: str
    tls_verify: bool = True
    login_secret: str | None = None


class Upload(BaseModel):
    kind: Literal["archive"] = "archive"


class Starter(BaseModel):
    kind: Literal["starter"] = "starter"


class Git(BaseModel):
    kind: Literal["git"] = "git"
    url: str
    ref: str | None = None


class Wait(BaseModel):
    """A new sandbox that needs nothing but its template."""

    kind: Literal["wait"] = "wait"


Source = Annotated[
    Published | Commands | Image | Upload | Starter | Git | Wait, Field(discriminator="kind")
]
_SOURCE = TypeAdapter[Source](Source)


def read(stored: Any) -> Source:
    return _SOURCE.validate_python(stored)


def checked_image(text: str) -> str:
    image = text.strip().removeprefix("docker://")
    if len(image) > 400 or not _IMAGE.fullmatch(image):
        raise ValueError("must name an image in a registry, such as alpine:3 or ghcr.io/org/app:1")
    # skopeo refuses a tag together with a digest, which decides anyway.
    return re.sub(r":[\w.-]+@", "@", image)


def checked_git_url(text: str) -> str:
    url = text.strip()
    parts = urlsplit(url)
    if parts.scheme == "ssh" or re.match(r"[\w.-]+@[\w.-]+:", url):
        raise ValueError("must be the repository's https:// address: a new sandbox has no SSH key")
    if parts.scheme not in ("https", "http", "git") or not parts.hostname or parts.port == 0:
        raise ValueError("must start with https://, http:// or git:// and a host")
    if not url.isprintable() or " " in url:
        raise ValueError("must have no spaces or control characters")
    if "@" in parts.netloc:
        raise ValueError(
            "must hold no login or token, which Git would write to the disk. Use secrets named "
            "GIT_TOKEN and GIT_USERNAME"
        )
    return url


def checked_ref(ref: str) -> str:
    if not re.fullmatch(r"[^\s~^:?*\[\\+-][^\s~^:?*\[\\]*", ref) or not ref.isprintable():
        raise ValueError("must be the name of a branch or a tag, or a commit's hash")
    return ref
