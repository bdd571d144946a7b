"""The bodies and answers of the template and build routes."""

from datetime import datetime
from typing import Annotated, Literal, Self

from django.contrib.auth.models import User
from pydantic import AfterValidator, BaseModel, Field, StringConstraints, model_validator

from ide.api.base import Body
from ide.api.network_schemas import VARIABLE, DeclaredService, NewServices
from ide.api.sandbox_schemas import Env, SandboxProblem
from sandboxes import models
from sandboxes.client.calls import DEFAULT_USER
from sandboxes.templates import catalog, exclusions, sources

Description = Annotated[str, StringConstraints(strip_whitespace=True, max_length=300)]
Patterns = Annotated[
    list[Annotated[str, Field(max_length=500), AfterValidator(exclusions.checked_pattern)]],
    Field(max_length=100),
]
NAME_RULE = "must be up to 64 lower-case letters, digits, dots, - and _, such as my-app"


def checked_name(name: str) -> str:
    if not catalog.NAME.fullmatch(name):
        raise ValueError(NAME_RULE)
    return name


class Exclusions(Body):
    exclude: Patterns = Field(
        [], description="Also left out. A bare name matches all over the home."
    )
    keep: Patterns = Field([], description="Kept, though they would be left out.")


class FromSandbox(Exclusions):
    id: str = Field(max_length=64)
    services: bool = Field(True, description="Whether its services go with it.")


class FromImage(Body):
    name: Annotated[str, AfterValidator(sources.checked_image), Field(examples=["alpine:3"])]
    tls_verify: bool = Field(True, description="False also allows plain HTTP.")
    login_secret: str | None = Field(
        None, pattern=VARIABLE, description="A secret of yours that holds `user:password`."
    )


class FromCommands(Body):
    base: str = Field("base", max_length=250, description="The template to start from.")
    run: list[Annotated[str, Field(min_length=1, max_length=32_768)]] = Field(
        min_length=1, max_length=50, description="Shell text, each run with `set -e`."
    )
    user: str = Field(DEFAULT_USER, min_length=1, max_length=64)
    env: Env = Field({}, description="For the commands, and for the template's sandboxes.")
    services: NewServices = []


class NewBuild(Body):
    """Give one of `sandbox`, `image` and `commands`."""

    template: Annotated[str, AfterValidator(checked_name)] = Field(
        description="The name of a template of yours. It is made if it is new.", examples=["my-app"]
    )
    description: Description | None = None
    sandbox: FromSandbox | None = None
    image: FromImage | None = None
    commands: FromCommands | None = None

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if sum(each is not None for each in (self.sandbox, self.image, self.commands)) != 1:
            raise ValueError("must have exactly one of sandbox, image and commands")
        return self


class Sharing(Body):
    shared: bool = Field(description="Whether everyone on this server may use it.")


class TemplateChanges(Body):
    description: Description | None = None
    shared: bool | None = Field(None, description="Whether everyone on this server may use it.")


class Template(BaseModel):
    id: str
    name: str = Field(description="What you give as a new sandbox's `template`.")
    description: str
    owner: str | None = Field(description="Null if it is built in.")
    is_yours: bool
    shared: bool
    version: str | None = Field(description="Null until it is built. A starter is, at first use.")
    version_number: int | None

    @classmethod
    def of(cls, row: models.Template, user: User) -> Self:
        return cls(
            id=row.public_id,
            name=catalog.reference(row, user.pk),
            description=row.description,
            owner=row.owner.username if row.owner else None,
            is_yours=row.owner_id == user.pk,
            shared=row.is_shared,
            version=row.current_id,
            version_number=row.current.number if row.current else None,
        )


class TemplateVersion(BaseModel):
    id: str
    number: int
    size_bytes: int = Field(description="What it adds to the template that it lies on, if any.")
    env_names: list[str]
    services: list[DeclaredService]
    created_at: datetime

    @classmethod
    def of(cls, row: models.TemplateVersion) -> Self:
        return cls.model_validate(vars(row) | {"env_names": sorted(row.env)})


class Build(BaseModel):
    id: str
    template: str | None = Field(description="Null for the set-up of a new sandbox.")
    template_id: str | None
    source: sources.Source
    state: Literal["queued", "running", "succeeded", "failed"]
    step: str = Field(description="What it is doing now.")
    waits_for: str | None = Field(description="Another build, which must end first.")
    problem: SandboxProblem | None
    version_number: int | None = Field(description="What it made, while that is kept.")
    left_out: exclusions.LeftOut | None
    created_at: datetime
    finished_at: datetime | None

    @classmethod
    def of(cls, row: models.Build) -> Self:
        """Call this on a database thread."""
        version = row.version if row.version and not row.version.retired_at else None
        derived = {
            "template": row.template.name if row.template else None,
            "template_id": row.template.public_id if row.template else None,
            "waits_for": row.waits_for_id,
            "problem": row.failure,
            "version_number": version.number if version else None,
        }
        return cls.model_validate(vars(row) | derived)
