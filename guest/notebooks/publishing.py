"""Putting what a kernel publishes into the outputs of the run that caused it."""

from weakref import WeakValueDictionary

from guest.notebooks import exact_json, widgets
from guest.notebooks.channels import Received
from guest.notebooks.outputs import Outputs, error_output, mapping, rich_output

# A notebook with a much deeper output would not open again.
_MAX_DEPTH = 150


class Router:
    def __init__(self) -> None:
        self.outputs: WeakValueDictionary[str, Outputs] = WeakValueDictionary()
        """By request. A thread may print long after its cell, for as long as that is on show."""
        self._widgets = widgets.Widgets()

    def take(self, message: Received) -> None:
        kind, content = message.kind, message.content
        outputs = self.outputs.get(message.parent_id)
        if kind in ("display_data", "execute_result", "update_display_data"):
            self._display(message, outputs)
        elif kind in ("comm_open", "comm_msg"):
            for model_id in self._widgets.note(kind, content):
                text = self._widgets.progress_text(model_id) or ""
                self._update(model_id, {"data": {"text/plain": text}, "metadata": {}}, len(text))
        elif outputs is None:
            return
        elif kind == "clear_output":
            outputs.clear(wait=bool(content.get("wait")))
        elif kind == "error":
            fields = (content.get(field) for field in ("ename", "evalue", "traceback"))
            outputs.add(error_output(*fields), message.size)
        elif kind == "stream" and not message.size:
            outputs.add(rich_output("display_data", {}), 0)
        elif kind == "stream" and content.get("text"):
            name = "stderr" if content.get("name") == "stderr" else "stdout"
            outputs.write(name, str(content["text"]))

    def _display(self, message: Received, outputs: Outputs | None) -> None:
        is_update = message.kind == "update_display_data"
        output = rich_output("display_data" if is_update else message.kind, message.content)
        display_id = mapping(message.content.get("transient")).get("display_id")
        model_id = mapping(output["data"].get(widgets.VIEW)).get("model_id")
        if model_id and (text := self._widgets.progress_text(str(model_id))):
            output["data"], display_id = {"text/plain": text}, model_id
        display_id = str(display_id)[:200] if display_id else None
        size = 0 if exact_json.is_deeper_than(output, _MAX_DEPTH) else message.size
        if display_id and size:
            self._update(display_id, output, size)
        if outputs and not is_update:
            outputs.add(output, size, display_id)

    def _update(self, display_id: str, output: dict[str, object], size: int) -> None:
        for outputs in list(self.outputs.values()):
            outputs.update(display_id, output, size)
