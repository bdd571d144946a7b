"""Text in place of widgets. A widget's own text never changes, which is no use for progress."""

import re

from guest.notebooks.outputs import mapping
from guest.protocol import Message

VIEW = "application/vnd.jupyter.widget-view+json"

_MAX_MODELS = 5000
_MAX_DEPTH = 6
_BAR_WIDTH = 24
_FIELDS = ("_model_name", "children", "description", "value", "min", "max")


class Widgets:
    def __init__(self) -> None:
        self._models: dict[str, Message] = {}
        # For each model, the progress displays that it is a part of.
        self._shown_in: dict[str, set[str]] = {}

    def note(self, kind: str, content: Message) -> set[str]:
        """Take a comm message. Returns the models whose text should be shown again."""
        model_id = str(content.get("comm_id"))
        state = mapping(mapping(content.get("data")).get("state"))
        if kind == "comm_open" and "_model_name" in state:
            if len(self._models) >= _MAX_MODELS:
                oldest = next(iter(self._models))
                del self._models[oldest]
                self._shown_in.pop(oldest, None)
            self._models[model_id] = {}
        if model_id in self._models:
            self._models[model_id] |= {field: state[field] for field in _FIELDS if field in state}
        return set(self._shown_in.get(model_id, ()))

    def progress_text(self, model_id: str) -> str | None:
        """None unless the widget holds a progress bar."""
        parts = self._parts(model_id, _MAX_DEPTH)
        if not any(_is_bar(self._models[part]) for part in parts):
            return None
        for part in parts:
            self._shown_in.setdefault(part, set()).add(model_id)
        return " ".join(filter(None, (_text(self._models[part]) for part in parts)))

    def _parts(self, model_id: str, depth: int) -> list[str]:
        if not depth or model_id not in self._models:
            return []
        children = self._models[model_id].get("children")
        ids = [str(child) for child in children] if isinstance(children, list) else []
        below = (self._parts(each.removeprefix("IPY_MODEL_"), depth - 1) for each in ids)
        return [model_id, *(part for parts in below for part in parts)]


def _is_bar(model: Message) -> bool:
    return str(model.get("_model_name")).endswith("ProgressModel")


def _text(model: Message) -> str:
    value, low, high = model.get("value"), model.get("min", 0), model.get("max", 100)
    if _is_bar(model) and isinstance(value, int | float):
        try:
            filled = round(_BAR_WIDTH * min(max((value - low) / (high - low), 0), 1))
        except (TypeError, ZeroDivisionError):
            filled = 0
        value = "█" * filled + "░" * (_BAR_WIDTH - filled)
    elif model.get("_model_name") == "HTMLModel":
        import html

        value = html.unescape(re.sub(r"<[^<>]*>", "", str(value)[:1000]))
    return f"{model.get('description') or ''} {'' if value is None else value}".strip()[:1000]
