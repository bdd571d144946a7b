"""`python -m guest.notebooks`, which the agent starts."""

import sys

from guest import deferred

OPERATIONS = {
    "notebook.open": ("notebooks.viewer", "show"),
    "kernel.list": ("notebooks.specs", "list_installed"),
    "context.run": ("notebooks.running", "run"),
    "context.create": ("notebooks.contexts", "create"),
    "context.list": ("notebooks.contexts", "list_all"),
    "context.control": ("notebooks.contexts", "control"),
}


async def _save_notebooks() -> None:
    if notebook := sys.modules.get("guest.notebooks.notebook"):
        await notebook.save_all()


if __name__ == "__main__":
    deferred.install()
    from guest import sidecars

    sidecars.run(OPERATIONS, _save_notebooks)
