"""Nothing typed or run is lost to another tab, a broken link, a pause or a closed tab."""

from playwright.sync_api import expect

from tests.browser.workbench.notebook_driver import NotebookTab
from tests.support.server import eventually

WAITS = """import os, time
print('before', flush=True)
while not os.path.exists('go'): time.sleep(0.05)
print('after')"""


class SlowLink:
    """Stands between a page and its notebook, and can hold back what the sandbox says."""

    def __init__(self, page):
        self.held = None
        page.route_web_socket("**/notebook?*", self._join)

    def _join(self, socket):
        self.socket, self.held = socket, None
        socket.connect_to_server().on_message(
            lambda message: socket.send(message) if self.held is None else self.held.append(message)
        )

    def hold(self):
        self.held = []

    def release(self):
        held, self.held = self.held, None
        for message in held:
            self.socket.send(message)


def test_two_tabs_type_in_one_cell_and_neither_loses_a_key(notebook, new_page, account):
    link = SlowLink(notebook.page)
    notebook.create("middle", "doomed")
    other = NotebookTab(new_page(account), notebook.api, notebook.id).open()
    notebook.press("Enter", "End")
    other.press("Enter")

    # This edit is stale, and the run behind it must wait for the merge.
    link.hold()
    other.type("len('")
    other.expect_stored("len('middle", "doomed")
    notebook.page.keyboard.insert_text("!')")
    notebook.press("Control+Enter")
    link.release()
    for tab in (notebook, other):
        expect(tab.output(0)).to_have_text("7")
        tab.expect_sources("len('middle!')", "doomed")

    # This one is made, but its reply is lost, and the cell changes again before the link is back.
    link.hold()
    notebook.press("Enter")
    notebook.page.keyboard.insert_text(" #1")
    other.expect_sources("len('middle!') #1", "doomed")
    other.type("the ")
    other.expect_stored("len('the middle!') #1", "doomed")
    notebook.type("23")
    link.socket.close(code=4503)
    notebook.expect_stored("len('the middle!') #123", "doomed")

    link.hold()
    other.press("Escape", "j", "d", "d")
    other.expect_stored("len('the middle!') #123")
    notebook.press("ArrowDown")
    notebook.type("not ")
    link.release()
    notebook.expect_stored("len('the middle!') #123", "not doomed")
    expect(notebook.source(1)).to_be_focused()
    other.expect_sources("len('the middle!') #123", "not doomed")


def test_work_outlasts_a_closed_tab_a_lost_link_and_a_pause(notebook):
    context = notebook.page.context
    notebook.create(WAITS, "6 * 7")
    notebook.button("Run all").click()
    expect(notebook.output(0)).to_have_text("before")

    context.set_offline(True)
    expect(notebook.kernel).to_contain_text("Out of reach")
    notebook.press("End", "Enter", "End")
    notebook.type(" # offline")
    notebook.press("Escape", "b", "Enter")
    notebook.type("'new'")
    notebook.press("Shift+Enter")
    expect(notebook.page.get_by_text("Nothing was run")).to_be_visible()
    notebook.expect_status("Unsaved")
    with notebook.page.expect_event("close"):
        notebook.page.close(run_before_unload=True)

    notebook.shell("touch go")
    eventually(lambda: notebook.stored_cells()[1]["outputs"])
    context.set_offline(False)
    again = NotebookTab(context.new_page(), notebook.api, notebook.id).open()
    expect(again.output(0)).to_have_text("before\nafter\n")
    expect(again.output(1)).to_have_text("42")
    again.expect_stored(WAITS, "6 * 7 # offline", "'new'")

    again.act("pause")
    expect(again.kernel).to_contain_text("Asleep")
    again.press("End", "Enter", "End")
    again.type(", os.name")
    again.press("Control+Enter")
    expect(again.output(2)).to_have_text("('new', 'posix')")


def test_edits_that_the_sandbox_took_but_could_not_save_outlast_its_stop(notebook):
    notebook.create("one")
    notebook.shell("chmod 444 work.ipynb && chmod 555 .")
    notebook.press("Enter", "End")
    notebook.type(" more")
    notebook.press("Escape", "b", "Enter")
    notebook.type("two")
    expect(notebook.editor.get_by_role("alert")).to_contain_text("Permission denied")

    notebook.act("stop")
    notebook.act("start")
    notebook.shell("chmod 755 . && chmod 644 work.ipynb")
    notebook.expect_stored("one more", "two")
    notebook.expect_status("Saved")
