"""What authors send and get."""

from datetime import date, datetime
from typing import Annotated, Any, Literal, Self

from django.utils import timezone
from pydantic import BaseModel, ConfigDict, Field

from ide.api.base import Body
from ide.api.sandbox_schemas import Name
from ide.api.template_schemas import Patterns
from ide.embeds import forks, models, sharing, showing
from ide.embeds.options import Options, Origin, Theme, View
from sandboxes.templates.exclusions import Omission

Id = Annotated[str, Field(max_length=64)]
_COLUMNS = {"enabled": "is_enabled", "draft": "is_draft"}


class _Settings(Options):
    origins: list[Origin] = Field(
        ["*"],
        max_length=50,
        description="The sites that may frame it, such as `https://*.example.org`. `*` is any.",
    )
    max_forks: int = Field(50, ge=1, le=10_000, description="At once.")
    daily_forks: int = Field(2000, ge=1, le=1_000_000, description="In a day, by UTC.")
    enabled: bool = Field(True, description="False ends every reader's fork, and hides the code.")

    def columns(self, **dump: Any) -> dict[str, Any]:
        return {_COLUMNS.get(name, name): value for name, value in self.model_dump(**dump).items()}


class NewEmbed(_Settings):
    sandbox: Id
    name: Name | None = Field(None, description="The default is the sandbox's.")
    exclude: Patterns = Field([], description="Left out, besides credentials and histories.")
    keep: Patterns = Field([], description="Kept, though they would be left out.")
    draft: bool = Field(False, description="To look over. No other site can frame it yet.")


class EmbedChanges(_Settings):
    name: Name = "embed"
    draft: Literal[False] = Field(False, description="Publishes a draft.")


class Republication(Body):
    sandbox: Id | None = Field(None, description="The default is the one that it came from.")
    exclude: Patterns | None = Field(None, description="The default is as last time.")
    keep: Patterns | None = Field(None, description="The default is as last time.")
    draft: Id | None = Field(None, description="Take this draft's disk instead, and delete it.")
    with_options: bool | None = Field(None, description="Take the draft's file, view and so on.")


class EmbedDay(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    date: date
    forks: int
    refused: int = Field(description="By a limit, or because the server was full.")
    copies: int = Field(description="That signed-in readers kept.")


class EmbedUsage(BaseModel):
    running: int
    days: list[EmbedDay] = Field(description="Of the last 90, those with any use, newest first.")


class EmbedDisk(BaseModel):
    """All of it is public, with every package that was installed."""

    folder: str = Field(description="The project's.")
    size_bytes: int = Field(description="Beyond its template's.")
    paths: list[str] = Field(description="The files in the project and the home, less packages.")
    has_more_paths: bool
    shown: list[str] = Field(description="Those that a page can show with no sandbox running.")
    left_out: list[Omission]
    exclude: list[str]
    keep: list[str]
    variables: list[str] = Field(description="The names of its template's. Readers get these.")
    services: list[str] = Field(description="The commands that start with each fork.")
    changed: list[str] = Field(description="Those of `shown` that read otherwise in `since`.")

    @classmethod
    def of(cls, disk: models.Disk, since: models.Disk | None) -> Self:
        version = disk.template.current
        assert version
        derived = {
            "size_bytes": version.size_bytes,
            "shown": showing.names(disk),
            "changed": showing.changed(disk, since) if since else [],
            "variables": sorted(version.env),
            "services": [service["command"] for service in version.services],
        }
        return cls.model_validate(vars(disk) | derived)


class Embed(BaseModel):
    id: str
    url: str
    html: str = Field(description="The line to paste.")
    script: str = Field(description="The line that makes a page's code blocks runnable.")
    badge: str = Field(description="Markdown for an Open in Forkyard link.")
    name: str
    sandbox: str | None = Field(description="Where its disk came from, while that exists.")
    file: str | None
    lines: str | None
    view: View
    theme: Theme
    command: str | None
    port: int | None
    path: str
    origins: list[str]
    max_forks: int
    daily_forks: int
    enabled: bool
    draft: bool
    running: int
    forks_today: int
    refused_today: int
    published_at: datetime
    created_at: datetime

    @classmethod
    def of(cls, row: models.Embed) -> Self:
        """Call this on a database thread."""
        today = row.days.filter(date=timezone.now().date()).first()
        derived = {
            "url": row.url,
            "html": sharing.iframe(row),
            "script": sharing.script(row),
            "badge": sharing.badge(row),
            "sandbox": row.disk.source_id,
            "running": forks.running().filter(embed=row).count(),
            "forks_today": today.forks if today else 0,
            "refused_today": today.refused if today else 0,
            "published_at": row.disk.created_at,
            **{name: getattr(row, column) for name, column in _COLUMNS.items()},
        }
        return cls.model_validate(
            vars(row) | Options.model_validate({}).model_dump() | row.options | derived
        )
