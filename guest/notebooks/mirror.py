"""What one viewer has been told, and the messages that would bring it up to date.

Sending differences rather than events means that nothing queues for a slow viewer.
"""

from collections.abc import Iterator
from typing import NamedTuple

from guest import paths
from guest.notebooks.cell_runs import CellRun
from guest.notebooks.cells import Cell
from guest.notebooks.notebook import Notebook
from guest.protocol import Message


class _Told(NamedTuple):
    fields: Message
    source: str
    execution_count: int | None
    outputs: list[Message]

    @classmethod
    def of(cls, cell: Cell) -> "_Told":
        return cls(cell.fields, cell.source, cell.execution_count, list(cell.outputs.items))


class Mirror:
    def __init__(self, notebook: Notebook) -> None:
        self._notebook = notebook
        self._order: list[Cell] | None = None
        self._cells: dict[str, _Told] = {}
        self._status: Message = {}

    def news(self) -> Iterator[Message]:
        cells, told = self._notebook.cells.items, self._cells
        whole = [it for it in cells if it.id not in told or told[it.id].fields is not it.fields]
        if whole or cells != self._order:
            told |= {cell.id: _Told.of(cell) for cell in whole}
            self._order, self._cells = cells, {cell.id: told[cell.id] for cell in cells}
            yield {"type": "cells", "order": [*self._cells], "cells": [*map(Cell.shown, whole)]}
        for cell in cells:
            if changes := _changes(self._cells[cell.id], cell):
                self._cells[cell.id] = _Told.of(cell)
                yield {"type": "cell", "id": cell.id, **changes}
        if (status := _status(self._notebook)) != self._status:
            self._status = status
            yield status


def _changes(told: _Told, cell: Cell) -> Message:
    changes: Message = {}
    if told.source != cell.source:
        changes["source"] = cell.source
    if told.execution_count != cell.execution_count:
        changes["execution_count"] = cell.execution_count
    if told.outputs != cell.outputs.items:
        changes["outputs"] = _output_changes(told.outputs, cell.outputs.items)
    return changes


def _output_changes(old: list[Message], new: list[Message]) -> Message:
    replaced, tails = {}, {}
    for index, output in enumerate(new):
        before = old[index] if index < len(old) else {}
        if before == output:
            continue
        if "text" in before and before["name"] == output.get("name"):
            whole_lines = before["text"][: before["text"].rfind("\n") + 1]
            if output["text"].startswith(whole_lines):
                tails[index] = output["text"][len(whole_lines) :]
                continue
        replaced[index] = output
    return {"length": len(new), "set": replaced, "tails": tails}


def _status(notebook: Notebook) -> Message:
    kernel, problem = notebook.kernel, notebook.problem
    is_current = kernel.spec and kernel.state in ("idle", "busy")
    described = kernel.spec.describe() if kernel.spec and is_current else notebook.wanted_kernel()
    running = kernel.running.cell.id if isinstance(kernel.running, CellRun) else None
    question = kernel.question and {
        "cell": running,
        "prompt": str(kernel.question.get("prompt", "")),
        "password": bool(kernel.question.get("password")),
    }
    return {
        "type": "status",
        "path": paths.spell(notebook.file.path),
        "kernel": {**described, "state": kernel.state, "problem": kernel.problem},
        "running": running,
        "queued": [run.cell.id for run in kernel.queue if isinstance(run, CellRun)],
        "input": question or None,
        "saved": notebook.is_saved,
        "problem": problem and {"code": problem.code, "detail": problem.detail},
        "notice": notebook.notice,
        "can_undo": bool(notebook.cells.done),
        "can_redo": bool(notebook.cells.undone),
    }
