"""Drives a notebook's tab, and reads the notebook back from its file."""

import json

from playwright.sync_api import expect

from tests.browser.workbench.driver import Workbench
from tests.support.server import eventually

NAME = "work.ipynb"


def code(source, *outputs):
    return {"cell_type": "code", "source": source, "execution_count": None, "outputs": [*outputs]}


def markdown(source, **fields):
    return {"cell_type": "markdown", "source": source, **fields}


class NotebookTab(Workbench):
    def __init__(self, page, api, sandbox_id):
        super().__init__(page, api, sandbox_id)
        self.cells = self.editor.get_by_role("article")
        self.kernel = self.editor.get_by_role("button", name="Kernel:")

    def create(self, *cells):
        """A string stands for a code cell."""
        whole = [code(cell) if isinstance(cell, str) else cell for cell in cells]
        stored = [{"id": f"c{index}", "metadata": {}, **cell} for index, cell in enumerate(whole)]
        document = {"cells": stored, "metadata": {}, "nbformat": 4, "nbformat_minor": 5}
        self.write(NAME, json.dumps(document).encode())
        return self.open()

    def open(self):
        self.visit().row(NAME).click()
        # The keys of a chord count as pressed at once, however long the machine takes over them.
        self.page.evaluate(
            "() => { Object.defineProperty(KeyboardEvent.prototype, 'timeStamp', { value: 1 }) }"
        )
        expect(self.editor.get_by_role("group", name="Cells")).to_be_focused()
        return self

    def output(self, index):
        return self.cells.nth(index).locator(".output-list")

    def source(self, index):
        return self.cells.nth(index).get_by_role("textbox", name="cell source")

    def expect_sources(self, *sources):
        expect(self.text).to_have_text(list(sources))

    def stored_cells(self, name=NAME):
        return json.loads(self.read(name))["cells"]

    def expect_stored(self, *sources, name=NAME):
        def stored():
            self.idle()
            return ["".join(cell["source"]) for cell in self.stored_cells(name)]

        try:
            eventually(lambda: stored() == list(sources), timeout_s=20)
        finally:
            assert stored() == list(sources)
