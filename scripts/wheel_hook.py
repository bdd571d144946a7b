"""Puts the built front end and the templates into a wheel."""

import runpy
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


# How many type arguments the base class takes depends on the version of hatchling.
class WheelHook(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            return
        runpy.run_path(str(Path(self.root, "scripts/frontend.py")))["build"]()
        build_data["force_include"]["templates"] = "forkyard/templates"
