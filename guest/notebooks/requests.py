"""What a viewer may ask of a notebook."""

from collections.abc import Callable, Coroutine
from functools import partial
from typing import Any

from guest.notebooks import introspection, specs
from guest.notebooks.notebook import Notebook
from guest.protocol import Message, StreamError

Result = Coroutine[Any, Any, Message] | Message | None

_TEXT = ("base", "source", "cell", "new", "cell_type", "value", "name", "code", "mime", "data")
_CHECKS: dict[str, tuple[str, Callable[[Any], bool]]] = {
    **dict.fromkeys(_TEXT, ("text", lambda it: type(it) is str)),
    **dict.fromkeys(("at", "cursor"), ("an offset", lambda it: type(it) is int and it >= 0)),
    "after": ("an id or null", lambda it: it is None or type(it) is str),
    "overwrite": ("true or false", lambda it: it in (None, True, False)),
}


def perform(notebook: Notebook, request: Message) -> Result:
    """Changes are made at once. A request that has to wait gives a coroutine."""
    cells, kernel = notebook.cells, notebook.kernel
    actions: dict[str, tuple[Callable[..., Result], str]] = {
        "edit": (cells.edit, "cell base source"),
        "insert": (cells.insert, "after cells"),
        "delete": (cells.delete, "cells"),
        "move": (cells.move, "cells after"),
        "set_type": (cells.set_type, "cells cell_type"),
        "attach": (cells.attach, "cell name mime data"),
        "split": (cells.split, "cell at new"),
        "merge": (cells.merge, "cells"),
        "undo": (cells.undo, ""),
        "redo": (cells.redo, ""),
        "clear_outputs": (notebook.clear_outputs, "cells"),
        "run": (notebook.run, "cells"),
        "input": (kernel.answer, "value"),
        "interrupt": (notebook.interrupt, ""),
        "restart": (notebook.restart, ""),
        "shut_down": (kernel.stop, ""),
        "kernels": (partial(_kernels, notebook), ""),
        "set_kernel": (notebook.set_kernel, "name"),
        "complete": (partial(introspection.complete, kernel), "code cursor"),
        "inspect": (partial(introspection.inspect, kernel), "code cursor"),
        "variables": (partial(introspection.variables, kernel), ""),
        "save": (partial(_save, notebook), "overwrite"),
    }
    kind = str(request.get("type"))
    if kind not in actions:
        raise StreamError("bad_request", f"There is no request of the type {kind[:80]!r}.")
    action, fields = actions[kind]
    return action(*(_checked(kind, field, request.get(field)) for field in fields.split()))


def _checked(kind: str, field: str, value: Any) -> Any:
    if field == "cells":
        item, expected = (dict, "a list of cells") if kind == "insert" else (str, "a list of ids")
        is_right = type(value) is list and all(type(each) is item for each in value)
    else:
        expected, is_right = _CHECKS[field][0], _CHECKS[field][1](value)
    if not is_right:
        raise StreamError("bad_request", f"In `{kind}`, `{field}` must be {expected}.")
    return value


def _kernels(notebook: Notebook) -> Message:
    return {"items": [spec.describe() for spec in specs.installed(notebook.env).values()]}


async def _save(notebook: Notebook, overwrite: bool | None) -> Message:
    # Overwriting is for a file that is deleted or broken, never for another program's good version.
    await notebook.sync(patient=False)
    if overwrite and notebook.problem:
        await notebook.sync(overwrite=True)
    if problem := notebook.problem:
        raise StreamError(problem.code, problem.detail)
    return {}
