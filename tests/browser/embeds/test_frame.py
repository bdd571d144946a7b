"""An embed on another site, as a reader with no account meets it."""

import gzip
import json
import re

import pytest
from playwright.sync_api import expect

from tests.browser.embeds.driver import Docs
from tests.browser.screens import assert_accessible
from tests.desktop.support import new_desk
from tests.embeds.support import Reader, change, embed, get
from tests.support.rest import create, sh
from tests.support.server import eventually

GREEDY_PAGE = """<h1>Home</h1><input autofocus><button onclick="this.append('!')">Press</button>
<script>
  document.querySelector("input").focus();
  setInterval(() => document.body.dataset.focused = document.hasFocus(), 20);
</script>"""
CELLS = [
    {"cell_type": "markdown", "source": "# Sums"},
    {"cell_type": "code", "source": "6 * 7"},
    {"cell_type": "code", "source": "%%html\n<b id=b></b><script>b.append(1 + 2)</script>"},
]
FILES = {
    "main.py": 'name = input("Who? ")\nprint("Hello,", name)\n',
    "index.html": GREEDY_PAGE,
    "sums.ipynb": json.dumps({"cells": CELLS, "metadata": {}, "nbformat": 4, "nbformat_minor": 4}),
}
# As hard to compress as code can be.
LONG_FILE = """python3 -c "
import base64, random
random.seed(1)
for n in range(1, 900): print(f'v{n} = {base64.b85encode(random.randbytes(56))}')" > long.py"""
WINDOW = """import tkinter
root = tkinter.Tk()
root.attributes("-fullscreen", True)
root.bind("<Button>", lambda _: print("pressed"))
root.mainloop()"""
SERVE = "python3 -m http.server 8000"


@pytest.fixture(scope="module")
def author(server):
    with server.client(server.new_user()) as api:
        yield api


@pytest.fixture(scope="module")
def published(author, site):
    sandbox = create(author)
    for path, text in FILES.items():
        author.put(f"/sandboxes/{sandbox['id']}/files", params={"path": path}, content=text)
    sh(author, sandbox, LONG_FILE)
    made = embed(author, sandbox, origins=[site.origin])
    author.delete(f"/sandboxes/{sandbox['id']}")
    yield made
    author.delete(f"/embeds/{made['id']}")


@pytest.fixture
def made(author, published, site):
    yield published
    end_forks(author, published)
    change(author, published, max_forks=50, origins=[site.origin])


def end_forks(author, made):
    change(author, made, enabled=False)
    change(author, made, enabled=True)


def running(author, made):
    return author.get(f"/embeds/{made['id']}").json()["running"]


def test_before_the_click_it_is_light_and_readable(new_page, server, author, site, made):
    page, asked = new_page(viewport={"width": 360, "height": 640}), set()
    page.on("request", lambda request: asked.add(request.url))

    docs = Docs(page, site, made, file="long.py", lines="700-701")

    expect(docs.frame.locator("mark")).to_have_text([re.compile("^v700 "), re.compile("^v701 ")])
    expect(docs.frame.locator("mark").last).to_be_in_viewport()
    expect(docs.frame.get_by_role("link", name="Keep a copy")).to_be_in_viewport(ratio=1)
    page.wait_for_load_state("networkidle")
    ours = [get(url).content for url in asked if url.startswith(server.url)]
    assert sum(len(gzip.compress(content, 6)) for content in ours) < 60_000
    docs.frame.get_by_label("File", exact=True).select_option("main.py")
    expect(docs.frame.locator("#listing .string").first).to_contain_text('"')
    assert_accessible(docs.page.frames[1])
    assert (running(author, made), page.context.cookies()) == (0, [])

    plain = Docs(new_page(java_script_enabled=False), site, made)
    plain.frame.get_by_label("File", exact=True).select_option("index.html")
    plain.button("Show").click()
    expect(plain.frame.locator("#listing")).to_contain_text("<h1>Home</h1>")

    change(author, made, origins=["https://docs.example.org"])
    with page.expect_console_message(lambda message: "frame-ancestors" in message.text):
        refused = Docs(page, site, made)
    assert refused.heard() == []


def test_a_reader_runs_edits_and_loses_nothing(new_page, server, author, site, made):
    docs = Docs(new_page(), site, made)
    keys, notice = docs.page.keyboard, docs.frame.get_by_role("alert").first
    output, code = docs.frame.locator(".xterm-rows"), docs.frame.locator(".cm-content")

    change(author, made, max_forks=1)
    other = Reader(server, made)
    docs.button("Run").click()
    expect(notice).to_contain_text("Too many people are running this")
    expect(docs.frame.locator("#listing")).to_contain_text("Hello,")
    other.leave()

    docs.button("Run").click()
    expect(output).to_contain_text("Who?")
    keys.type("Ada\n")
    expect(output).to_contain_text("Hello, Ada")
    docs.page.wait_for_function(
        "() => heard.some(({ type, code }) => type === 'exit' && code === 0)"
    )

    docs.frame.locator("#listing").press("Enter")
    expect(code).to_be_focused()
    keys.insert_text("print(6 * 7)\n")
    keys.press("Control+Enter")
    expect(output).to_contain_text("42")
    assert_accessible(docs.page.frames[1])
    end_forks(author, made)
    expect(notice).to_contain_text("This sandbox has ended")

    keys.press("Control+Home")
    keys.insert_text("print(7 * 8)\n")
    docs.button("Run").click()
    expect(output).to_contain_text(re.compile(r"56\s*42\s*Who"))
    docs.button("Stop").click()
    expect(docs.frame.get_by_role("status")).to_have_text("Stopped")
    with docs.page.context.expect_event("request", lambda r: "/open?fork=" in r.url):
        docs.frame.get_by_role("link", name="Keep a copy").click()

    docs.button("Reset").click()
    docs.button("Discard").click()
    expect(docs.frame.locator("#listing")).not_to_contain_text("6 * 7")
    eventually(lambda: running(author, made) == 0)


def test_it_works_without_cookies_and_leaves_the_page_alone(new_page, site, made):
    page = new_page(blocks_third_party_cookies=True)
    docs = Docs(page, site, made, gap=3000, view="terminal", lines="800", file="long.py")
    search, output = page.get_by_label("Search"), docs.frame.locator(".xterm-rows")
    preview = docs.frame.frame_locator("iframe")

    def check_undisturbed():
        assert page.evaluate("[scrollY, document.activeElement.ariaLabel]") == [0, "Search"]

    page.reload(wait_until="commit")
    search.press_sequentially("typing")
    page.wait_for_function("() => heard.length", polling=20)
    assert docs.ask("write", path="main.py", content="print(6 * 7)")["type"] == "result"
    assert docs.ask("open", file="long.py", lines="500")["type"] == "result"
    docs.answers(docs.send("run"), until=["output"])
    page.keyboard.type(" on")
    expect(search).to_have_value("typing on")
    check_undisturbed()

    docs.frame.locator("#screen").click()
    expect(docs.frame.locator(".cm-line.marked")).to_contain_text("v500 ")
    page.keyboard.type("python main.py\n")
    expect(output).to_contain_text("42")

    docs = Docs(page, site, made, view="preview", file="index.html", command=SERVE)
    search.focus()
    docs.send("run")
    expect(docs.button("Show the preview")).to_be_visible()
    check_undisturbed()
    docs.button("Show the preview").click()
    preview.get_by_role("button").click()
    expect(preview.get_by_role("button")).to_have_text("Press!")

    docs.button("Run").click()
    expect(preview.locator("body[data-focused] button")).to_have_text("Press")

    # Each save reloads a page that takes the keyboard, which the editor gets back.
    docs.frame.locator("#listing").hover()
    docs.frame.locator("#listing").press("Enter")
    expect(docs.frame.locator(".cm-content")).to_be_focused()
    page.keyboard.insert_text("<h2>Edited</h2>")
    expect(preview.locator("body[data-focused=false] h2")).to_have_text("Edited")
    expect(docs.frame.locator(".cm-content")).to_be_focused()
    page.keyboard.insert_text("<h3>Again</h3>")
    expect(preview.locator("h2 + h3")).to_have_text("Again")


def test_a_notebook_runs_and_its_edits_outlive_the_fork(new_page, author, site, made):
    docs = Docs(new_page(), site, made, view="notebook")
    cells = docs.frame.locator(".cell")

    docs.frame.get_by_role("heading", name="Sums").click()
    cells.nth(1).locator(".cm-content").click()
    docs.page.keyboard.press("End")
    docs.page.keyboard.insert_text(" + 100")
    end_forks(author, made)
    expect(docs.frame.locator("#notice")).to_contain_text("This sandbox has ended")

    assert docs.run() == ({}, 0)
    expect(cells.nth(1)).to_contain_text("142")
    expect(cells.nth(2).frame_locator("iframe").locator("b")).to_have_text("3")


@pytest.mark.timeout(300)
def test_a_program_on_the_desktop_takes_clicks(new_page, server, account, api, site):
    desk = new_desk(server, account, api)
    api.put(f"{desk.path}/files", params={"path": "main.py"}, content=WINDOW)
    made = embed(api, desk.sandbox, view="desktop")
    docs = Docs(new_page(), site, made)
    screen, output = docs.frame.get_by_role("application"), docs.frame.locator(".xterm-rows")

    docs.button("Start the desktop").click()

    expect(output).to_contain_text("main.py", timeout=60_000)
    eventually(lambda: screen.click() or "pressed" in output.inner_text(), 60)
    docs.page.keyboard.press("F6")
    expect(docs.button("Run")).to_be_focused()
    api.delete(f"/embeds/{made['id']}")
