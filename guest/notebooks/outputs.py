"""What one run of a cell has shown, within limits."""

import re
from collections.abc import Callable
from typing import Any

from guest.protocol import Message

MAX_TEXT = 1_000_000
MAX_RICH_BYTES = 32 * 1024 * 1024
MAX_OUTPUTS = 2000
LAST_TEXT = 8000
MAX_ERROR_TEXT = 200_000


def stream_output(name: str, text: str) -> Message:
    return {"name": name, "output_type": "stream", "text": text}


def error_output(name: Any, value: Any, traceback: Any) -> Message:
    lines = [str(line) for line in traceback] if isinstance(traceback, list) else []
    if sum(map(len, lines)) > MAX_ERROR_TEXT:
        text, half = "\n".join(lines), MAX_ERROR_TEXT // 2
        lines = [text[:half], "\x1b[0m[The middle of this traceback was cut.]", text[-half:]]
    return {
        "ename": str(name or "")[:1000],
        "evalue": str(value or "")[:MAX_ERROR_TEXT],
        "output_type": "error",
        "traceback": lines,
    }


def rich_output(kind: str, content: Message) -> Message:
    data, metadata = (mapping(content.get(field)) for field in ("data", "metadata"))
    count = {"execution_count": count_in(content)} if kind == "execute_result" else {}
    return {"data": dict(sorted(data.items())), **count, "metadata": metadata, "output_type": kind}


def mapping(value: Any) -> Message:
    return value if isinstance(value, dict) else {}


def count_in(content: Message) -> int | None:
    return count if type(count := content.get("execution_count")) is int else None


class Outputs:
    """An output is replaced and never changed, so one that is the same object is the same."""

    max_text = MAX_TEXT
    max_rich_bytes = MAX_RICH_BYTES

    def __init__(
        self, on_change: Callable[[], None] = lambda: None, items: list[Message] | None = None
    ) -> None:
        self._on_change = on_change
        self._reset()
        self.items = items or []

    def _reset(self) -> None:
        self.items = []
        self._display_ids: dict[str, list[int]] = {}
        self._rich_sizes: dict[int, int] = {}
        self._text_size = 0
        self._clear_at_next = False
        self._text_cut_at: int | None = None
        self._rich_cut_at: int | None = None
        self._last_text = ""
        self._text_left_out = self._outputs_left_out = 0

    @property
    def truncated(self) -> bool:
        return bool(self._text_left_out or self._outputs_left_out)

    def clear(self, wait: bool = False) -> None:
        if wait:
            self._clear_at_next = True
        else:
            self._reset()
            self._on_change()

    def write(self, name: str, text: str) -> None:
        self._before_output()
        if self._text_cut_at is None and len(self.items) < MAX_OUTPUTS:
            after_notice = self._rich_cut_at == len(self.items) - 1
            if not self.items or self.items[-1].get("name") != name or after_notice:
                self.items.append(stream_output(name, ""))
            old = self.items[-1]["text"]
            new = self.join(old, text)
            room = len(old) + self.max_text - self._text_size
            # Cut at the end of a line, if one is near.
            end = len(new) if len(new) <= room else new.rfind("\n", room - 200, room) + 1 or room
            self.items[-1] = stream_output(name, new[:end])
            self._text_size += end - len(old)
            text = new[end:]
        if text:
            self._keep_the_end(text)
        self._on_change()

    def add(self, output: Message, size: int, display_id: str | None = None) -> None:
        """A size of 0 stands for an output that was too large to arrive."""
        self._before_output()
        if output["output_type"] == "error" and len(self.items) < MAX_OUTPUTS + 10:
            self.items.append(output)
        elif len(self.items) < MAX_OUTPUTS and 0 < size <= self._rich_room():
            self._rich_sizes[len(self.items)] = size
            if display_id:
                self._display_ids.setdefault(display_id, []).append(len(self.items))
            self.items.append(output)
        else:
            self._leave_out()
        self._on_change()

    def update(self, display_id: str, output: Message, size: int) -> None:
        for index in self._display_ids.get(display_id, ()):
            if size - self._rich_sizes[index] <= self._rich_room():
                self._rich_sizes[index] = size
                shown = {field: output[field] for field in ("data", "metadata")}
                self.items[index] = self.items[index] | shown
                self._on_change()

    @staticmethod
    def join(old: str, new: str) -> str:
        """As a terminal would show them, so that a progress bar takes one line."""
        start = old.rfind("\n") + 1
        text = old[start:] + new
        if "\r" not in text and "\b" not in text:
            return old + new
        *whole, last = map(_erase, text.split("\n"))
        # A line that is unfinished has to remember where its cursor is.
        before, carriage_return, after = last.rpartition("\r")
        lines = [*map(_overwrite, whole), _overwrite(before) + carriage_return + after]
        return old[:start] + "\n".join(lines)

    def _rich_room(self) -> int:
        return self.max_rich_bytes - sum(self._rich_sizes.values())

    def _before_output(self) -> None:
        if self._clear_at_next:
            self._reset()

    def _keep_the_end(self, text: str) -> None:
        """Which, of a long log, usually matters most."""
        last = self.join(self._last_text, text)
        if (start := len(last) - LAST_TEXT) > 0:
            start = last.find("\n", start, start + 200) + 1 or start
            self._text_left_out += start
            last = last[start:]
        self._last_text = last
        at = self._text_cut_at = len(self.items) if self._text_cut_at is None else self._text_cut_at
        notice = _notice(self._text_left_out, "character")
        self.items[at : at + 2] = notice, stream_output("stdout", last)

    def _leave_out(self) -> None:
        self._outputs_left_out += 1
        at = self._rich_cut_at = len(self.items) if self._rich_cut_at is None else self._rich_cut_at
        self.items[at : at + 1] = [_notice(self._outputs_left_out, "output")]


def _notice(count: int, thing: str) -> Message:
    text = f"[Too much output: {count:,} {thing}{'s' * (count != 1)} left out here.]\n"
    return stream_output("stderr", text if count else "")


def _erase(line: str) -> str:
    kept = ""
    for text, backspaces in re.findall(r"([^\b]*)([\b]*)", line):
        kept += text
        kept = kept[: max(len(kept) - len(backspaces), kept.rfind("\r") + 1)]
    return kept


def _overwrite(line: str) -> str:
    shown = ""
    for text in line.split("\r"):
        shown = text + shown[len(text) :]
    return shown
