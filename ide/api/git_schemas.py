"""What the Git routes take and give."""

from typing import Annotated, Any, Literal

from ninja import Query
from pydantic import AfterValidator, BaseModel, Field

from ide.api.base import Body
from ide.api.files import Path
from sandboxes.templates.sources import checked_git_url, checked_ref

_REPO = "The repository's folder, or any folder in it."
_IN_REPO: dict[str, Any] = {
    "pattern": r"^[^\x00]+$",
    "max_length": 4096,
    "description": "From the repository's top.",
}
# One that began with a dash would be taken for an option.
_REVISION: dict[str, Any] = {"pattern": r"^[^-:\s\x00][^:\s\x00]*$", "max_length": 255}

RepoQuery = Annotated[str, Query(**_IN_REPO | {"description": _REPO})]
FileQuery = Annotated[str, Query(**_IN_REPO)]
SomeFileQuery = Annotated[str | None, Query(**_IN_REPO)]
RevisionQuery = Annotated[
    str | None, Query(**_REVISION, description="A commit, branch or tag, such as `HEAD~1`.")
]
File = Annotated[str, Field(**_IN_REPO)]
Revision = Annotated[str, Field(**_REVISION)]
RefName = Annotated[str, Field(max_length=255), AfterValidator(checked_ref)]
Url = Annotated[str, Field(max_length=2000), AfterValidator(checked_git_url)]


class InRepository(Body):
    repo: Path = Field(".", description=_REPO)


class SomeFiles(InRepository):
    paths: list[File] | None = Field(None, min_length=1, description="The default is all.")


class ChosenFiles(InRepository):
    paths: list[File] = Field(min_length=1)


class NewCommit(InRepository):
    message: str | None = Field(
        None, max_length=100_000, description="May be left out to amend, or to finish a merge."
    )
    amend: bool = Field(False, description="Replace the last commit.")
    all: bool = Field(False, description="Stage every change first, new files included.")


class NewBranch(InRepository):
    name: RefName
    start: Revision | None = Field(None, description="The default is `HEAD`.")


class ChosenBranch(InRepository):
    branch: RefName = Field(examples=["main"])


class Resolution(InRepository):
    path: File
    side: Literal["ours", "theirs"]


class NewRemote(InRepository):
    name: RefName = "origin"
    url: Url


class ChosenRemote(InRepository):
    remote: RefName | None = Field(None, description="The default is the upstream's, or `origin`.")


class NewRepository(Body):
    path: Path = Field(".", description="The folder is made if need be.")


class NewClone(Body):
    url: Url = Field(examples=["https://github.com/pallets/click.git"])
    path: Path | None = Field(None, description="The default is the repository's name.")
    branch: RefName | None = Field(None, description="Or a tag.")


class GitPatch(BaseModel):
    patch: str
    truncated: bool = Field(description="It was cut at 8 MiB.")
