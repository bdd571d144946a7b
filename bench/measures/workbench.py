"""From navigation to a terminal that answers, in a real browser, beside JupyterLab."""

import gzip
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from functools import partial
from typing import TYPE_CHECKING

from bench.harness import BenchError, Row, Target, interleave
from bench.rig import Rig
from bench.systems.jupyter import Jupyter

if TYPE_CHECKING:
    from playwright.sync_api import Browser, Page

# Signs a page in, and gives what takes it to a terminal.
Visit = Callable[["Page"], AbstractContextManager[Callable[[], object]]]

# Both draw with xterm.js, and without a GPU it puts its text in the page.
_SHOWS = "text => new RegExp(text).test(document.querySelector('.xterm-rows')?.textContent)"


@contextmanager
def chromium(rig: Rig) -> Iterator["Browser"]:
    from playwright.sync_api import sync_playwright

    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if path is None:
        raise BenchError("Chromium is not installed.")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=["--disable-3d-apis"])
        with closing(browser):
            rig.versions["Chromium"] = browser.version
            yield browser


def first_terminal(rig: Rig) -> list[Row]:
    with rig.new_jupyter() as jupyter, chromium(rig) as browser:
        visits: tuple[Visit, Visit] = partial(_ours, rig), partial(_peer, jupyter)
        ours, peer = interleave(partial(_sample, browser), *visits, rig.rounds(10))
    times, sizes = ([[each[index] for each in side] for side in (ours, peer)] for index in (0, 1))
    return [
        Row(
            "Navigation to a usable terminal",
            "ms",
            "JupyterLab",
            times[0],
            times[1],
            Target("at most", 0.5),
        ),
        Row(
            "Gzipped script before that",
            "kB",
            "JupyterLab",
            sizes[0],
            sizes[1],
            Target("under", 500, "median"),
        ),
    ]


def _sample(browser: "Browser", visit: Visit) -> tuple[float, float]:
    with closing(browser.new_context(viewport={"width": 1366, "height": 768})) as context:
        context.set_default_timeout(120_000)
        page = context.new_page()
        with visit(page) as navigate:
            scripts = set[str]()
            page.on(
                "request", lambda r: scripts.add(r.url) if r.resource_type == "script" else None
            )
            started = time.perf_counter()
            navigate()
            page.wait_for_function(_SHOWS, arg=r"[$#]\s*$")
            page.locator(".xterm-helper-textarea").focus()
            page.keyboard.insert_text("echo $((6 * 7))ok")
            page.keyboard.press("Enter")
            page.wait_for_function(_SHOWS, arg="42ok")
            elapsed, asked = time.perf_counter() - started, list(scripts)
            size = sum(len(gzip.compress(context.request.get(url).body(), 6)) for url in asked)
    return elapsed * 1000, size / 1000


@contextmanager
def _ours(rig: Rig, page: "Page") -> Iterator[Callable[[], object]]:
    server = rig.forkyard
    # Not through the page, whose cache must stay empty.
    page.request.get(server.sign_in_link())
    sandbox_id = server.call("POST", "/sandboxes", {})["id"]
    with server.deleting(sandbox_id):
        url = f"http://localhost:{server.settings.port}/s/{sandbox_id}"
        yield lambda: page.goto(url, wait_until="commit")


@contextmanager
def _peer(jupyter: Jupyter, page: "Page") -> Iterator[Callable[[], object]]:
    origin = f"http://127.0.0.1:{jupyter.api.base_url.port}"
    token = jupyter.api.headers["Authorization"].split()[1]
    page.request.get(f"{origin}/lab?token={token}")

    def navigate() -> None:
        page.goto(f"{origin}/lab?reset", wait_until="commit")
        page.get_by_title("Start a new terminal session").first.dispatch_event("click")

    yield navigate
    for terminal in jupyter.api.get("/terminals").json():
        jupyter.api.delete(f"/terminals/{terminal['name']}")
