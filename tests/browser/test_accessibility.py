"""axe finds nothing serious on any page or panel, in either theme."""

import json

from playwright.sync_api import expect

from tests.browser.screens import violations
from tests.browser.workbench.driver import Workbench
from tests.support import rest

CELL = {"id": "a", "cell_type": "code", "source": "1", "metadata": {}, "execution_count": 1}
OUTPUT = {"output_type": "stream", "name": "stderr", "text": "careful"}
NOTEBOOK = {
    "cells": [CELL | {"outputs": [OUTPUT]}],
    "metadata": {},
    "nbformat": 4,
    "nbformat_minor": 5,
}
PROJECT = """
mkdir app; cd app; git init -q; echo 'import os' >main.py; echo '# Hello [a](b)' >README.md
git add .; git -c user.name=a -c user.email=a@example.com commit -qm first
echo 'print(1)' >>main.py
"""
DIALOGS = [
    "Help: Keyboard shortcuts",
    "Run: Configure",
    "Sandbox: Sleep and lifetime",
    "Sandbox: Connect with SSH",
    "Sandbox: Import home",
    "Sandbox: Save as template",
]


def test_no_screen_has_a_serious_violation(server, new_page):
    faults = []

    def audit(page, name, within="html"):
        expect(page.locator(f"{within} .spinner-row:visible")).to_have_count(0)
        found = [f"{name}, {fault}" for fault in violations(page, within)]
        # Shown even if a later screen cannot be reached.
        print(*found or [f"{name}: nothing"], sep="\n", flush=True)
        faults.extend(found)

    def audit_pages(page, *paths):
        for path in paths:
            page.goto(path, wait_until="networkidle")
            audit(page, path)

    audit_pages(new_page(), "/login", "/signup")
    admin = server.new_user(admin=True)
    page = new_page(admin)
    with server.client(admin) as api:
        ide = Workbench(page, api, rest.create(api)["id"])
        try:
            audit_pages(page, "/", "/templates", "/keys", "/secrets", "/people", "/password")
            audit_pages(page, "/s/nosuchthing")
            audit_reference(page, audit)
            audit_workbench(ide, lambda *where: audit(page, *where))
        finally:
            api.delete(f"/sandboxes/{ide.id}")
    assert not faults, "\n".join(faults)


def audit_reference(page, audit):
    """Its hundreds of entries are alike, and would take longer than all the other screens."""
    page.goto("/docs/api")
    page.get_by_role("searchbox").fill("/keys")
    expect(page.get_by_role("article", name="Create a sandbox")).to_have_count(0)
    expect(page.get_by_role("article", name="Create an API key")).to_be_visible()
    audit(page, "/docs/api")


def audit_workbench(ide, audit):
    page = ide.page
    ide.api.post(f"/sandboxes/{ide.id}/checkpoints", json={"name": "before"}).raise_for_status()
    ide.shell(PROJECT)
    ide.write("app/n.ipynb", json.dumps(NOTEBOOK))
    ide.visit().run("ls /; python3 -m http.server 8000")
    ide.button("Open preview").click()
    ide.command("Terminal: Find")
    audit("the workbench")

    for name in ("README.md", "n.ipynb", "main.py"):
        ide.press("Control+p")
        ide.type(f"{name}\n")
        expect(ide.tab(name)).to_have_attribute("aria-selected", "true")
        expect(ide.text.first).to_be_visible()
        audit(name, "[data-area=editor][data-visible=true]")

    rail = page.get_by_role("navigation", name="Side panels").get_by_role("button")
    for button in rail.all():
        button.click()
        name = button.get_attribute("aria-label")
        if name == "Search":
            expect(page.locator("[data-area=files] input:focus")).to_be_visible()
            ide.type("print\n")
            expect(page.get_by_role("treeitem").first).to_be_visible()
        audit(name, "[data-area=files]")

    ide.command("Git: Show this file")
    ide.command("View: Desktop")
    ide.command("View: CPU, memory and disk")
    audit("a diff, the desktop and the meters")
    ide.press("Escape")
    ide.button("Other ways to run").click()
    audit("a menu", "[role=menu]")
    ide.press("Escape")

    openers = [
        *(lambda title=title: ide.command(title) for title in DIALOGS),
        lambda: ide.press("F1"),
        lambda: ide.button("Share").click(),
    ]
    for open_dialog in openers:
        open_dialog()
        expect(page.get_by_role("dialog")).to_be_visible()
        audit(page.get_by_role("dialog").inner_text()[:30], "dialog[open]")
        ide.press("Escape")
        expect(page.get_by_role("dialog")).to_have_count(0)
