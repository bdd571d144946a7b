"""Everything that a measure may use. A peer starts only when a measure asks for it."""

import tempfile
from contextlib import AbstractContextManager, ExitStack
from functools import cached_property
from importlib.metadata import version
from pathlib import Path

from bench import host
from bench.harness import say
from bench.systems import forkyard, jupyter, podman, s3
from bench.systems.base import Provider


class Rig:
    def __init__(self, undo: ExitStack, quick: bool) -> None:
        self._undo = undo
        self._quick = quick
        self._folder = undo.enter_context(host.scratch_folder())
        say("Starting Forkyard. The first start on a machine builds the base template.")
        self.forkyard = undo.enter_context(forkyard.running(self._folder))
        self.versions = {"Forkyard": self.forkyard.describe()}

    def rounds(self, usual: int) -> int:
        return max(usual // 10, 1) if self._quick else usual

    @cached_property
    def podman(self) -> podman.Podman:
        say("Importing the base template into podman")
        peer = self._undo.enter_context(podman.prepared(self._folder, self.forkyard.template_image))
        self.versions["podman"] = peer.describe()
        return peer

    @property
    def providers(self) -> tuple[Provider, Provider]:
        return self.forkyard, self.podman

    def new_jupyter(self) -> AbstractContextManager[jupyter.Jupyter]:
        """A fresh server each time, so that one measure's buffers do not burden it in the next."""
        names = ("jupyter_server", "terminado", "ipykernel")
        parts = ", ".join(f"{name} {version(name)}" for name in names)
        self.versions["JupyterLab"] = f"{version('jupyterlab')} ({parts})"
        return jupyter.running(self.new_folder())

    def new_s3(self, folder: Path) -> AbstractContextManager[s3.S3]:
        self.versions["S3 server"] = s3.describe()
        return s3.running(folder)

    def new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self._folder))
