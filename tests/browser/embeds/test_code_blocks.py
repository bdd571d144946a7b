"""/embed.js on the example sites, which MkDocs and Sphinx build, and on plain HTML."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.browser.screens import assert_accessible
from tests.embeds.support import change, embed, get
from tests.support import rest
from tests.support.server import eventually

EXAMPLES = Path(__file__).parents[3] / "examples"
# A first run starts a sandbox, and a kernel.
START_MS = 90_000
PLAIN = """
<input aria-label="Search">
<div id="page">
  <pre><code class="language-sh">touch mark; seq 200000; echo oops >&amp;2; exit 3</code></pre>
  <pre><code class="language-js">console.log([1, 2].map((n) =&gt; n * 21).at(-1))</code></pre>
</div>
<pre><code class="language-sh">outside the selector</code></pre>
<script>const globalsBefore = Object.keys(window)</script>
"""


@pytest.fixture(scope="module")
def author(server):
    with server.client(server.new_user()) as client:
        yield client


@pytest.fixture(scope="module")
def made(author, site):
    sandbox = rest.create(author)
    rest.sh(author, sandbox, "touch published.txt")
    published = embed(author, sandbox, origins=[site.origin])
    author.delete(f"/sandboxes/{sandbox['id']}")
    yield published
    author.delete(f"/embeds/{published['id']}")


def build(*command, **variables):
    done = subprocess.run(
        [sys.executable, "-m", *command], env=os.environ | variables, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr


class Block:
    def __init__(self, page, index):
        self.code = page.locator("pre[data-forkyard]").nth(index)
        self.controls = page.locator(".forkyard-block").nth(index)
        self.output = self.controls.get_by_role("group", name="Output")
        self.status = self.controls.get_by_role("status")
        self.problem = self.controls.get_by_role("alert")
        self.editor = self.code.get_by_role("textbox")

    def button(self, name):
        return self.controls.get_by_role("button", name=name, exact=True)

    def run(self, status="Done"):
        self.button("Run").click()
        expect(self.status).to_have_text(status, timeout=START_MS)
        return self.output


def blocks(page, count):
    expect(page.locator(".forkyard-block")).to_have_count(count)
    return [Block(page, index) for index in range(count)]


def usage(author, made):
    return author.get(f"/embeds/{made['id']}").json()


def test_a_mkdocs_site(server, new_page, site, author, made):
    script = f"{server.url}/embed.js?embed={made['id']}"
    config, folder = EXAMPLES / "mkdocs/mkdocs.yml", site.folder / "mkdocs"
    build("mkdocs", "build", "--strict", "-f", config, "-d", folder, FORKYARD_SCRIPT=script)
    page, asked = new_page(), []
    page.on("request", lambda request: asked.append(request.url))
    page.goto(f"{site.origin}/mkdocs/")
    first, second, endless, shell = blocks(page, 4)
    assert [url for url in asked if url.startswith(server.url)] == [script]

    forks_before = usage(author, made)["forks_today"]
    expect(second.run("Failed")).to_contain_text("NameError")
    expect(first.run()).to_have_text("[0, 1, 4, 9, 16]")
    expect(second.run()).to_have_text("30")

    endless.button("Run").click()
    expect(endless.output).to_contain_text("2 squared is 4")
    shell.button("Run").click()
    expect(shell.status).to_have_text("Waiting for another block…")
    endless.button("Stop").click()
    expect(endless.status).to_have_text("Stopped")
    expect(shell.output).to_contain_text("published.txt")

    # Outside a field, this theme takes n and s for shortcuts.
    second.button("Edit").click()
    for key in ("Control+End", "Enter", *"for n in squares[3:]:", "Enter", *"print(n)"):
        page.keyboard.press(key)
    edited = "sum(squares)\nfor n in squares[3:]:\n    print(n)"
    page.keyboard.press("Shift+Tab")
    expect(second.editor).to_have_value(edited.replace("    ", ""))
    page.keyboard.press("Control+z")
    expect(second.editor).to_have_value(edited)
    page.keyboard.press("Control+Enter")
    expect(second.output).to_have_text("9 16")
    expect(second.editor).to_be_focused()
    assert_accessible(page, ".forkyard-block, pre[data-forkyard]")
    page.keyboard.press("Escape")
    page.keyboard.press("Tab")
    expect(second.button("Run")).to_be_focused()
    second.button("Reset").click()
    expect(second.code).to_have_text("sum(squares)")
    second.button("Undo reset").click()
    expect(second.editor).to_have_value(edited)
    assert usage(author, made)["forks_today"] == forks_before + 1
    page.goto("about:blank")


def test_a_sphinx_site(server, new_page, site, made):
    variables = {"FORKYARD_URL": server.url, "FORKYARD_EMBED": made["id"]}
    build("sphinx", "-W", EXAMPLES / "sphinx", site.folder / "sphinx", **variables)
    page = new_page()
    page.goto(f"{site.origin}/sphinx/")
    numbered, transcript, console = blocks(page, 3)

    expect(numbered.run()).to_have_text("Four squared is 16")
    expect(transcript.run()).to_have_text("25 36 49")
    expect(console.run()).to_have_text("3 squared is 9 1 side.txt")

    transcript.button("Edit").click()
    page.keyboard.press("Control+End")
    page.keyboard.type("\n\n1 / 8")
    expect(transcript.editor).to_have_value(re.compile(r"\(n\)\)\n\.\.\. +\n>>> 1 / 8$"))
    expect(transcript.run()).to_have_text("25 36 49 0.125")
    page.goto("about:blank")


def test_plain_html_and_refusals(server, new_page, site, author, made):
    script = get(f"{server.url}/embed.js")
    assert script.headers["Content-Encoding"] == "gzip"
    assert script.num_bytes_downloaded < 10_000
    assert script.headers["Cache-Control"] == "public, max-age=3600"
    assert script.headers["Vary"] == "Accept-Encoding"

    page = new_page()
    page.goto(site.page(PLAIN + made["script"].replace(" defer", ' data-selector="#page" defer')))
    assert page.evaluate("Object.keys(window).filter((key) => !globalsBefore.includes(key))") == []
    noisy, node = blocks(page, 2)

    change(author, made, origins=["https://*.example.org"])
    noisy.button("Run").click()
    expect(noisy.problem).to_contain_text(f"add {site.origin} to Allowed sites")
    change(author, made, origins=["http://127.0.0.1:*"], enabled=False)
    noisy.button("Run").click()
    expect(noisy.problem).to_have_text("Its author has switched this embed off.")
    change(author, made, enabled=True, daily_forks=usage(author, made)["forks_today"] + 2)

    noisy.button("Run").click()
    page.get_by_label("Search").focus()
    expect(noisy.status).to_have_text("Exit code 3", timeout=START_MS)
    expect(noisy.output).to_contain_text(re.compile(r"^Earlier output is left out.*200000", re.S))
    assert len(noisy.output.text_content()) < 101_000
    expect(page.get_by_label("Search")).to_be_focused()
    assert page.evaluate("scrollY") == 0
    expect(node.run()).to_have_text("42")

    # As a site with instant navigation goes to its next page.
    page.evaluate("""() => {
      history.pushState(null, "", "next.html");
      page.innerHTML = '<pre><code class="language-console">$ ls mark\\nmark</code></pre>';
    }""")
    [later] = blocks(page, 1)
    eventually(lambda: usage(author, made)["running"] == 0)
    expect(later.run("Exit code 2")).to_contain_text("No such file")
    later.button("Restart").click()
    later.button("Run").click()
    expect(later.problem).to_contain_text("used up today's runs")
    change(author, made, daily_forks=2000)
