"""Running a notebook's cells."""

from typing import TYPE_CHECKING

from guest.notebooks import cells
from guest.notebooks.kernel import Run
from guest.notebooks.outputs import Outputs, mapping, rich_output
from guest.protocol import Message

if TYPE_CHECKING:
    from guest.notebooks.notebook import Notebook


class CellRun(Run):
    """Of the text that the cell had when it was queued."""

    allows_input = True

    def __init__(self, notebook: "Notebook", cell: cells.Cell) -> None:
        super().__init__(cell.source, Outputs(notebook.note_output))
        self.cell = cell
        self._notebook = notebook

    def on_begin(self) -> None:
        self.cell.outputs = self.outputs
        self._notebook.record_kernel()
        self.on_count()

    def on_count(self) -> None:
        if self.cell.outputs is self.outputs:
            self.cell.execution_count = self.execution_count
            self._notebook.note_output()

    def on_end(self, status: str, reply: Message) -> None:
        super().on_end(status, reply)
        if status == "dropped":
            return
        self.on_count()
        for payload in map(mapping, reply.get("payload") or []):
            self._obey(payload)
        tags = mapping(self.cell.fields.get("metadata")).get("tags")
        if status == "error" and not (isinstance(tags, list) and "raises-exception" in tags):
            self._notebook.drop_queue()

    def _obey(self, payload: Message) -> None:
        """IPython's `name?` and `%load` work through these."""
        notebook, text = self._notebook, str(payload.get("text", ""))
        if payload.get("source") == "page":
            output = rich_output("display_data", payload)
            self.outputs.add(output, len(str(output)))
        elif payload.get("source") == "set_next_input" and notebook.cells.find(self.cell.id):
            if payload.get("replace") and self.cell.source == self.code:
                notebook.cells.edit(self.cell.id, notebook.cells.get(self.cell.id).source, text)
            else:
                new = {"id": cells.new_id(), "cell_type": "code", "source": text}
                notebook.cells.insert(self.cell.id, [new])
