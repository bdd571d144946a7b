"""A notebook's cells, and the changes to their order and kind that can be undone."""

import os
import re
from collections import deque
from collections.abc import Callable
from typing import Any

from guest.notebooks import formats
from guest.notebooks.outputs import Outputs, count_in, mapping
from guest.protocol import Message, StreamError

MAX_UNDO = 100
TYPES = ("code", "markdown", "raw")

_ID = re.compile(r"[A-Za-z0-9_-]{1,64}")


def is_id(value: Any) -> bool:
    return isinstance(value, str) and bool(_ID.fullmatch(value))


def new_id() -> str:
    return os.urandom(4).hex()


class Cell:
    """`fields` are as in the file, and stand wherever nothing here has replaced them."""

    def __init__(self, cell_id: str, fields: Message) -> None:
        self.id = cell_id
        self.take(fields)

    def take(self, fields: Message) -> None:
        self.fields = fields
        self.source = self.stored_source = formats.joined(fields.get("source")) or ""
        self.execution_count = count_in(fields)
        stored = fields.get("outputs") or [] if self.is_code else []
        self.outputs = self.stored_outputs = Outputs(items=[*map(formats.shown_output, stored)])

    @property
    def is_code(self) -> bool:
        return bool(self.fields["cell_type"] == "code")

    def stored(self, with_id: bool) -> Message:
        fields = dict(self.fields)
        if self.source != self.stored_source:
            fields["source"] = formats.lines(self.source)
        if self.outputs is not self.stored_outputs and self.is_code:
            fields["execution_count"] = self.execution_count
            items = (item for item in self.outputs.items if item.get("text") != "")
            fields["outputs"] = [*map(formats.stored_output, items)]
        if with_id and "id" not in fields:
            fields = dict(sorted((fields | {"id": self.id}).items()))
        return fields

    def shown(self) -> Message:
        attachments = mapping(self.fields.get("attachments"))
        return {
            "id": self.id,
            "cell_type": self.fields["cell_type"],
            "source": self.source,
            "metadata": mapping(self.fields.get("metadata")),
            "attachments": {name: formats.shown_bundle(each) for name, each in attachments.items()},
            "execution_count": self.execution_count,
            "outputs": list(self.outputs.items),
        }

    def remade(self, cell_id: str, source: str, cell_type: str | None = None) -> "Cell":
        """A copy, with no outputs unless it is an exact one."""
        fields: Message = self.stored(with_id=False) | {"source": formats.lines(source)}
        if cell_id != self.id:
            fields.pop("id", None)
        if cell_type or source != self.source:
            fields = formats.retyped(fields, cell_type or fields["cell_type"])
        return Cell(cell_id, fields)


# The cells as they were, and whether the change since then left their text alone.
_Step = tuple[list[Cell], bool]


class Cells:
    """The list is replaced and never changed, so an old one is a complete undo step."""

    def __init__(self, on_change: Callable[[], None]) -> None:
        self.items: list[Cell] = []
        self.undone: deque[_Step] = deque(maxlen=MAX_UNDO)
        self.done: deque[_Step] = deque(maxlen=MAX_UNDO)
        self._by_id: dict[str, Cell] = {}
        self._on_change = on_change

    def reset(self, items: list[Cell]) -> None:
        if items != self.items:
            self.done.clear()
            self.undone.clear()
        self._set(items)

    def find(self, cell_id: str) -> Cell | None:
        return self._by_id.get(cell_id)

    def get(self, cell_id: str) -> Cell:
        if not (cell := self.find(cell_id)):
            raise StreamError("cell_not_found", "The cell is no longer in the notebook.")
        return cell

    def chosen(self, ids: list[str]) -> list[Cell]:
        """In the notebook's order."""
        wanted = {self.get(cell_id) for cell_id in ids}
        return [cell for cell in self.items if cell in wanted]

    def edit(self, cell: str, base: str, source: str) -> None:
        found = self.get(cell)
        if found.source not in (base, source):
            raise StreamError("stale_cell", "The cell was changed elsewhere.")
        if found.source != source:
            found.source = source
            self.undone.clear()  # What could be redone has the text from before this.
            self._on_change()

    def attach(self, cell: str, name: str, mime: str, data: str) -> None:
        found = self.get(cell)
        if found.is_code:
            raise StreamError("bad_request", "A code cell cannot have attachments.")
        attachments = mapping(found.fields.get("attachments")) | {name: {mime: data}}
        # A new object, because that is how viewers tell that the cell has changed.
        found.fields = found.fields | {"attachments": attachments}
        self._on_change()

    def insert(self, after: str | None, cells: list[Message]) -> None:
        self._check_new([each.get("id") for each in cells])
        self._change(self._placed(self.items, [*map(self._make, cells)], after))

    def delete(self, cells: list[str]) -> None:
        self._change(self._without(self.chosen(cells)))

    def move(self, cells: list[str], after: str | None) -> None:
        moved = self.chosen(cells)
        if after not in cells:
            self._change(self._placed(self._without(moved), moved, after))

    def set_type(self, cells: list[str], cell_type: str) -> None:
        _check_type(cell_type)
        changed = {cell for cell in self.chosen(cells) if cell.fields["cell_type"] != cell_type}
        self._change(
            [it.remade(it.id, it.source, cell_type) if it in changed else it for it in self.items]
        )

    def split(self, cell: str, at: int, new: str) -> None:
        old = self.get(cell)
        self._check_new([new])
        before, after = old.source[:at].removesuffix("\n"), old.source[at:].removeprefix("\n")
        index = self.items.index(old)
        halves = [old.remade(old.id, before), old.remade(new, after)]
        self._change([*self.items[:index], *halves, *self.items[index + 1 :]], keeps_text=False)

    def merge(self, cells: list[str]) -> None:
        if len(old := self.chosen(cells)) < 2:
            return
        new = old[0].remade(old[0].id, "\n\n".join(cell.source for cell in old))
        pictures = [mapping(cell.fields.get("attachments")) for cell in old]
        if any(pictures) and not new.is_code:
            new.fields["attachments"] = {name: it for each in pictures for name, it in each.items()}
        items = [new if cell is old[0] else cell for cell in self._without(old[1:])]
        self._change(items, keeps_text=False)

    def undo(self) -> None:
        self._step(self.done, self.undone)

    def redo(self) -> None:
        self._step(self.undone, self.done)

    def _step(self, source: deque[_Step], target: deque[_Step]) -> None:
        if not source:
            return
        items, keeps_text = source[-1]
        if (
            source is self.done
            and not keeps_text
            and any(it.source != it.stored_source for it in {*self.items} - {*items})
        ):
            source.clear()
            detail = "A split or merge cannot be undone once its cells have been edited."
            raise StreamError("cannot_undo", detail)
        source.pop()
        target.append((self.items, keeps_text))
        for cell in items if keeps_text else ():
            # What was typed after a change of type outlasts the undoing of that change.
            cell.source = (self.find(cell.id) or cell).source
        self._set(items)
        self._on_change()

    def _change(self, items: list[Cell], keeps_text: bool = True) -> None:
        if items != self.items:
            self.done.append((self.items, keeps_text))
            self.undone.clear()
            self._set(items)
            self._on_change()

    def _set(self, items: list[Cell]) -> None:
        self.items, self._by_id = items, {cell.id: cell for cell in items}

    def _without(self, cells: list[Cell]) -> list[Cell]:
        gone = set(cells)
        return [cell for cell in self.items if cell not in gone]

    def _placed(self, items: list[Cell], cells: list[Cell], after: str | None) -> list[Cell]:
        index = 0 if after is None else items.index(self.get(after)) + 1
        return [*items[:index], *cells, *items[index:]]

    def _make(self, wanted: Message) -> Cell:
        if "copy_of" not in wanted:
            if not isinstance(source := wanted.get("source", ""), str):
                raise StreamError("bad_request", "A cell's source must be text.")
            return Cell(
                wanted["id"], formats.new_cell(_check_type(wanted.get("cell_type")), source)
            )
        lists = (self.items, *(items for items, _ in (*reversed(self.done), *self.undone)))
        for cell in (cell for items in lists for cell in items):
            if cell.id == wanted["copy_of"]:
                return cell.remade(wanted["id"], cell.source)
        raise StreamError("cell_not_found", "The cell to copy is no longer in the notebook.")

    def _check_new(self, ids: list[Any]) -> None:
        if not all(map(is_id, ids)):
            raise StreamError("bad_request", "A cell's id is 1 to 64 letters, digits, - or _.")
        if len(set(ids)) < len(ids) or self._by_id.keys() & ids:
            raise StreamError("cell_exists", "The notebook already has a cell with that id.")


def _check_type(cell_type: Any) -> str:
    if cell_type not in TYPES:
        raise StreamError("bad_request", f"A cell's type is one of {', '.join(TYPES)}.")
    return str(cell_type)
