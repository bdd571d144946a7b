"""An open notebook: its cells and kernel, kept in step with its file."""

import asyncio
import errno
import os
import time
from contextlib import suppress

from guest import libc, paths
from guest.errors import from_os_error
from guest.notebooks import formats, specs
from guest.notebooks.cell_runs import CellRun
from guest.notebooks.cells import Cell, Cells, is_id, new_id
from guest.notebooks.kernel import Kernel
from guest.notebooks.outputs import Outputs, mapping
from guest.notebooks.storage import NotebookFile
from guest.protocol import Message, StreamError
from guest.tasks import run_in_background

# Between looks at the file, and so between a change and its save.
PACE_S = 0.4
# Saving a large notebook takes at most about this share of the time.
_SAVING_SHARE = 0.1
_UNWATCHED_PACE_S = 5
# Long enough for a tab that lost its connection to come back and restore the file.
DELETED_KEPT_S = 60
MAX_QUEUED = 10_000

_open: list["Notebook"] = []
_opening = asyncio.Lock()


class Notebook:
    def __init__(self, path: str, env: dict[str, str]) -> None:
        self.file = NotebookFile(path)
        self.env = env
        self.cells = Cells(self._note_edit)
        self.kernel = Kernel(self._choose_kernel, self.tell_viewers)
        self.viewers: set[asyncio.Event] = set()
        self.problem: StreamError | None = None
        self.notice: str | None = None
        self._parsed = formats.Parsed({})
        # Both count changes, to tell whether one came during a save.
        self._changes = self._saved_changes = 0
        self._last_edit = 0
        self._syncing = asyncio.Lock()
        self._stirred = asyncio.Event()

    @property
    def is_saved(self) -> bool:
        return self._changes == self._saved_changes

    @property
    def cell_runs(self) -> list[CellRun]:
        """The kernel may also be running code from the API."""
        runs = (self.kernel.running, *self.kernel.queue)
        return [run for run in runs if isinstance(run, CellRun)]

    def wanted_kernel(self) -> Message:
        metadata = mapping(self._parsed.document.get("metadata"))
        spec, info = (mapping(metadata.get(field)) for field in ("kernelspec", "language_info"))
        language = str(spec.get("language") or info.get("name") or "")
        name = str(spec.get("name") or "")
        shown = str(spec.get("display_name") or name)
        return {"name": name, "display_name": shown, "language": language}

    def tell_viewers(self) -> None:
        self._stirred.set()
        for viewer in self.viewers:
            viewer.set()

    def note_output(self) -> None:
        self._changes += 1
        self.tell_viewers()

    def run(self, cells: list[str]) -> None:
        if len(self.kernel.queue) + len(cells) > MAX_QUEUED:
            raise StreamError("queue_full", f"At most {MAX_QUEUED:,} cells can wait to run.")
        chosen = [cell for cell in self.cells.chosen(cells) if cell.is_code]
        self.clear_outputs([cell.id for cell in chosen if not cell.source.strip()])
        for cell in chosen:
            if cell.source.strip():
                self.kernel.submit(CellRun(self, cell))

    def clear_outputs(self, cells: list[str]) -> None:
        for cell in self.cells.chosen(cells):
            if isinstance(run := self.kernel.running, CellRun) and cell.outputs is run.outputs:
                cell.outputs.clear()
            elif cell.outputs.items or cell.execution_count:
                cell.outputs, cell.execution_count = Outputs(), None
                self.note_output()

    def drop_queue(self) -> None:
        self.kernel.drop([run for run in self.kernel.queue if isinstance(run, CellRun)])

    def interrupt(self) -> None:
        self.drop_queue()
        self.kernel.interrupt()

    def restart(self) -> None:
        self.kernel.stop()
        self.kernel.start()

    def set_kernel(self, name: str) -> None:
        spec = specs.find(self.env, name)
        self._set_metadata(kernelspec=spec.describe(), language_info={"name": spec.language})
        self._note_edit()
        self.restart()

    def record_kernel(self) -> None:
        """Called for a run, and not at the kernel's start, because opening changes nothing."""
        if (spec := self.kernel.spec) and self.kernel.state != "starting":
            if not self.wanted_kernel()["name"]:
                self._set_metadata(kernelspec=spec.describe())
            if info := mapping(self.kernel.info.get("language_info")):
                self._set_metadata(language_info=info)

    async def sync(self, *, patient: bool = True, overwrite: bool = False) -> None:
        """Take in a change on disk, and save. What goes wrong is left in `problem`."""
        async with self._syncing:
            before = (self.problem and self.problem.detail, self.is_saved, self.file.path)
            try:
                await self._sync(patient, overwrite)
                self.problem = None
            except BlockingIOError:
                pass
            except OSError as error:
                self.problem = from_os_error(error, os.path.basename(paths.spell(self.file.path)))
                if error.errno == errno.ENOENT:
                    self.problem = StreamError("deleted", "The notebook's file was deleted.")
            except StreamError as error:
                self.problem = error
            if before != (self.problem and self.problem.detail, self.is_saved, self.file.path):
                self.tell_viewers()

    async def _sync(self, patient: bool, overwrite: bool, tries: int = 3) -> None:
        self.file.follow_rename()
        if not overwrite and (parsed := await self.file.read_if_changed(patient)):
            try:
                await self._adopt(parsed)
            except BaseException:
                self.file.forget_version()
                raise
        if overwrite or not self.is_saved:
            changes = self._changes
            try:
                await self.file.write(self._document(), self._parsed.layout, overwrite)
            except StreamError as error:
                if error.code != "stale_file" or not tries:
                    raise
                await self._sync(patient, overwrite, tries - 1)
            else:
                self._saved_changes = changes
                if self._parsed.old_version:
                    self._parsed, self.notice = self._parsed._replace(old_version=None), None

    async def _adopt(self, parsed: formats.Parsed) -> None:
        self.notice = None
        if version := parsed.old_version:
            self.notice = f"This notebook is in format {version}. A change saves it in format 4."
        if self._last_edit > self._saved_changes:
            copy, copied = None, 0
            while copied != self._last_edit:  # More may be typed while it is written.
                copied = self._last_edit
                copy = await self.file.write_copy(self._document(), self._parsed.layout, copy)
            name = os.path.basename(paths.spell(str(copy)))
            self.notice = f"The file changed while you edited it. Your version is now {name}."
        busy = {run.cell for run in self.cell_runs}
        cells, keeps_outputs = [], False
        for fields, cell in self._match(parsed.document["cells"]):
            ran, source = (cell.outputs, cell.execution_count), cell.source
            is_ahead = cell.outputs is not cell.stored_outputs and not self.is_saved
            if cell.stored(with_id=False) | {"id": None} != fields | {"id": None}:
                cell.take(fields)
                # Outputs that the other program cannot have seen are not its to drop.
                if cell.is_code and (cell in busy or (is_ahead and cell.source == source)):
                    (cell.outputs, cell.execution_count), keeps_outputs = ran, True
            cells.append(cell)
        self._parsed = parsed._replace(document=parsed.document | {"cells": []})
        self.cells.reset(cells)
        self._last_edit, self._saved_changes = 0, self._changes - keeps_outputs
        self._drop_runs_of_lost_cells()
        self.tell_viewers()

    def _match(self, stored: list[Message]) -> list[tuple[Message, Cell]]:
        """Each cell of the file with the one that we have for it, by id or else by text."""
        claimed = {fields.get("id") for fields in stored if is_id(fields.get("id"))}
        by_source: dict[str, list[Cell]] = {}
        for cell in reversed(self.cells.items):
            if cell.id not in claimed and "id" not in cell.fields:
                by_source.setdefault(cell.source, []).append(cell)
        pairs = []
        for fields in stored:
            if is_id(cell_id := fields.get("id")) and cell_id in claimed:
                claimed.remove(cell_id)
                found = self.cells.find(fields["id"]) or Cell(fields["id"], fields)
            else:
                same = by_source.get(formats.joined(fields.get("source")) or "")
                found = same.pop() if same else Cell(new_id(), fields)
            pairs.append((fields, found))
        return pairs

    def _document(self) -> Message:
        with_ids = formats.has_ids(self._parsed.document)
        return self._parsed.document | {"cells": [it.stored(with_ids) for it in self.cells.items]}

    def _set_metadata(self, **fields: Message) -> None:
        document = self._parsed.document
        old = mapping(document.get("metadata"))
        new = {name: dict(sorted(it.items())) for name, it in fields.items() if old.get(name) != it}
        self._parsed = self._parsed._replace(document=document | {"metadata": old | new})

    def _note_edit(self) -> None:
        self.note_output()
        self._last_edit = self._changes
        self._drop_runs_of_lost_cells()

    def _drop_runs_of_lost_cells(self) -> None:
        waiting = (run for run in self.kernel.queue if isinstance(run, CellRun))
        self.kernel.drop([run for run in waiting if self.cells.find(run.cell.id) is not run.cell])

    def _choose_kernel(self) -> tuple[specs.Spec, str, dict[str, str]]:
        wanted = self.wanted_kernel()
        spec = specs.find(self.env, wanted["name"], wanted["language"])
        folder = paths.spell(os.path.dirname(self.file.path))
        return spec, folder, self.env | {"JPY_SESSION_NAME": self.file.path}

    @property
    def is_in_use(self) -> bool:
        return bool(self.viewers or self.kernel.running or self.kernel.queue)

    async def _keep(self) -> None:
        """Until nobody looks at it, it is saved, and its kernel holds nothing."""
        pause, used_at = PACE_S, time.monotonic()
        while True:
            await asyncio.sleep(pause)
            if self not in _open:
                return
            self._stirred.clear()
            started = time.monotonic()
            await self.sync()
            pause = min(max(PACE_S, (time.monotonic() - started) / _SAVING_SHARE), 10)
            if self.is_in_use or _opening.locked():
                used_at = started
            elif self.problem and self.problem.code == "deleted":
                if started - used_at > DELETED_KEPT_S:
                    self._close()
            elif self.is_saved and (
                self.kernel.state in ("off", "dead") or not self.kernel.has_run
            ):
                self._close()
            elif self.is_saved:
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._stirred.wait(), _UNWATCHED_PACE_S)

    def _close(self) -> None:
        if self in _open:
            _open.remove(self)
        self.kernel.stop()
        self.file.close()
        self.cells.reset([])
        self._saved_changes = self._changes
        libc.release_free_memory()


async def open_notebook(path: str, env: dict[str, str]) -> Notebook:
    """It stays open if the caller becomes a viewer, or runs something, before it next waits."""
    async with _opening:
        real = os.path.realpath(paths.resolve(path))  # noqa: ASYNC240
        for notebook in all_open():
            if notebook.file.path == real:
                await notebook.sync(patient=False)
                problem = notebook.problem and notebook.problem.code
                # Its cells may be the only copy. Otherwise this is a new file with an old name.
                if problem in (None, "deleted") or notebook.is_in_use or not notebook.is_saved:
                    notebook.env = env
                    return notebook
                notebook._close()
        notebook = Notebook(real, env)
        await notebook.sync(patient=False)
        if error := notebook.problem:
            if error.code == "deleted":
                raise from_os_error(OSError(errno.ENOENT, ""), path)
            raise error
        _open.append(notebook)
        run_in_background(notebook._keep())
        return notebook


def all_open() -> list[Notebook]:
    for notebook in _open:
        with suppress(OSError):
            notebook.file.follow_rename()
    return list(_open)


async def save_all() -> None:
    await asyncio.gather(*(notebook.sync() for notebook in _open))
