"""The built-in templates other than `base`. Each is a layer over it, built at its first use."""

import io
import tarfile
import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from forkyard.config import TEMPLATES_DIR
from sandboxes.models import Template
from sandboxes.templates import versions
from workers.builds.packing import LAYER_LABEL
from workers.images import cache

_RECIPES = TEMPLATES_DIR / "sandboxes"
_FILE = "starter.toml"


@dataclass(frozen=True)
class Starter:
    name: str
    description: str
    commands: list[str]
    title: str | None = None
    """Shown while it is built, in place of commands that are too long to read."""
    listed: bool = True
    services: list[dict[str, Any]] = field(default_factory=list)

    @classmethod
    def named(cls, name: str) -> "Starter":
        (recipe,) = (path for path in _RECIPES.glob(f"*/{_FILE}") if path.parent.name == name)
        return cls(name=name, **tomllib.loads(recipe.read_text()))

    def hash_over(self, base_version: str) -> str:
        texts = [f"{name}\n{path.read_text()}" for name, path in self._files()]
        return cache.key(LAYER_LABEL, base_version, repr((self.commands, self.services)), *texts)

    def home(self) -> bytes:
        """The files that it puts in the home, as a tar."""
        packed = io.BytesIO()
        with tarfile.open(fileobj=packed, mode="w") as archive:
            for name, path in self._files():
                member, content = tarfile.TarInfo(name), path.read_bytes()
                member.size, member.mtime = len(content), path.stat().st_mtime
                archive.addfile(member, io.BytesIO(content))
        return packed.getvalue()

    def _files(self) -> list[tuple[str, Path]]:
        home = _RECIPES / self.name / "home"
        paths = (p for p in home.rglob("*") if p.is_file() and "__pycache__" not in p.parts)
        return sorted((str(path.relative_to(home)), path) for path in paths)


def register(base_version: str) -> None:
    """List them all. One whose recipe or base has changed is built again at its next use."""
    for recipe in _RECIPES.glob(f"*/{_FILE}"):
        starter = Starter.named(recipe.parent.name)
        fields = {"description": starter.description, "is_listed": starter.listed}
        template, _ = Template.objects.update_or_create(fields, owner=None, name=starter.name)
        if template.current and template.current.recipe_hash != starter.hash_over(base_version):
            versions.retire(template.versions.all())
            template.current = None
            template.save()
