"""Drives the workbench as a user does, and checks the effects inside the sandbox."""

import re

from playwright.sync_api import expect

from tests.support import rest
from tests.support.server import eventually

PROMPT = re.compile(r"\$\s*$")


class Workbench:
    def __init__(self, page, api, sandbox_id):
        self.page = page
        self.api = api
        self.id = sandbox_id
        self.tree = page.get_by_role("tree")
        self.editor = page.get_by_role("region", name="Editor")
        self.text = self.editor.locator(".cm-content")
        self.terminal = page.get_by_role("region", name="Terminal", exact=True)
        self.screen = self.terminal.locator(".xterm-rows")
        self.file_tabs = self._tabs_of("editor")
        self.terminal_tabs = self._tabs_of("terminal")
        self.status = page.get_by_role("contentinfo")

    def _tabs_of(self, area):
        label = self.page.locator(f"[data-of={area}]:not([data-permanent])")
        return self.page.get_by_role("tab").filter(has=label)

    def visit(self):
        self.page.goto(f"/s/{self.id}")
        self.expect_prompt()
        return self

    # The sandbox, behind the page's back.

    def shell(self, command):
        return rest.sh(self.api, {"id": self.id}, command)

    def act(self, action):
        rest.act(self.api, {"id": self.id}, action)

    def read(self, path):
        answer = self.api.get(f"/sandboxes/{self.id}/files", params={"path": path})
        return answer.content if answer.is_success else None

    def write(self, path, content):
        url = f"/sandboxes/{self.id}/files"
        self.api.put(url, params={"path": path}, content=content).raise_for_status()

    def expect_on_disk(self, path, content):
        eventually(lambda: self.idle() or self.read(path) == content)

    def state(self):
        return rest.read(self.api, {"id": self.id})["state"]

    def idle(self, milliseconds=0):
        """Playwright runs routes and event handlers only while it is being called."""
        self.page.wait_for_timeout(milliseconds)

    # The page.

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def row(self, name):
        return self.tree.get_by_role("treeitem", name=name, exact=True)

    def tab(self, name):
        return self.page.get_by_role("tab", name=name)

    def choose(self, item):
        self.page.get_by_role("menuitem", name=item).click()

    def command(self, title):
        self.press("Control+Shift+P")
        palette = self.page.get_by_role("dialog", name="Command palette")
        palette.get_by_role("combobox").fill(f">{title}")
        palette.get_by_role("option", name=title).first.click()

    def confirm(self, action):
        self.page.get_by_role("dialog").get_by_role("button", name=action, exact=True).click()

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def type(self, text):
        self.page.keyboard.type(text)

    def edit(self, name):
        self.row(name).click()
        expect(self.page.get_by_role("textbox", name=f"Contents of {name}")).to_be_focused()

    def expect_lines(self, *lines):
        expect(self.text.locator(".cm-line")).to_have_text(list(lines))

    def expect_status(self, text):
        expect(self.status.get_by_text(text, exact=True)).to_be_visible()

    def run(self, command):
        """Most of a line goes in as from an input method, since each key would cost a frame."""
        self.terminal.locator(".xterm").click()
        for line in command.split("\n"):
            # After a shortcut that took the focus away, xterm ignores text until a key is let go.
            self.type(line[0])
            self.page.keyboard.insert_text(line[1:])
            self.press("Enter")

    def screen_line(self, text):
        """The terminal's lines that hold `text` and nothing else, so not the command's echo."""
        pattern = re.escape(text).replace(r"\ ", r"\s")
        return self.screen.locator("> div", has_text=re.compile(rf"^{pattern}\s*$"))

    def expect_output(self, text):
        expect(self.screen_line(text)).to_have_count(1)

    def expect_prompt(self):
        expect(self.screen).to_have_text(PROMPT)
