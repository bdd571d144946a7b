"""From a click on an embed's Run button to its first output, in a page on another site."""

import gzip
import secrets
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import TYPE_CHECKING

from bench.harness import Row, Target, interleave
from bench.measures.commands import checked_echo
from bench.measures.workbench import chromium
from bench.rig import Rig
from bench.systems import forkyard

if TYPE_CHECKING:
    from playwright.sync_api import Browser

_UNTIL_WARM_S = 2.5
# Playwright's own click would first move the pointer there, which starts the terminal's download.
_CLICK = """word => new Promise((resolve, reject) => {
  const look = () => {
    const refusal = document.querySelector("#notice").textContent;
    if (refusal) reject(new Error(refusal));
    if (document.querySelector(".xterm-rows")?.textContent.includes(word))
      resolve(performance.now() - started);
  };
  new MutationObserver(look).observe(document.body, { childList: true, subtree: true });
  setTimeout(() => reject(new Error("No output came.")), 120_000);
  const started = performance.now();
  document.querySelector("#run").click();
})"""


def first_output(rig: Rig) -> list[Row]:
    podman, word = rig.podman, secrets.token_hex(8)
    weights: list[float] = []

    def switch(is_on: bool) -> None:
        server.call("PATCH", f"/embeds/{embed['id']}", {"enabled": is_on})

    def after_a_reader() -> float:
        server.call("POST", f"/embeds/{embed['id']}/forks")
        time.sleep(_UNTIL_WARM_S)
        return ours()

    def ours() -> float:
        elapsed, weight = _visit(browser, site, word)
        weights.append(weight)
        # Before podman's turn, which must not pay for the forks' removal.
        switch(False)
        switch(True)
        time.sleep(0.5)
        return elapsed

    def peer() -> float:
        started = time.perf_counter()
        return (checked_echo(podman.run_in_new).first_at - started) * 1000

    def sample(side: Callable[[], float]) -> float:
        return side()

    with forkyard.running(rig.new_folder(), {"FORKYARD_WARM_SANDBOXES": "2"}) as server:
        with server.box() as sandbox:
            sandbox.run(f"echo 'echo {word}' > main.sh")
            embed = server.call("POST", "/embeds", {"sandbox": sandbox.id})
        with _site(embed["html"]) as site, chromium(rig) as browser:
            first, later = (
                interleave(sample, side, peer, rig.rounds(12), warm_up=1)
                for side in (ours, after_a_reader)
            )
    title, quick = "Embed: click to first output", Target("at most", 2)
    light = Target("under", 60, "median")
    return [
        Row(f"{title}, for a first reader", "ms", "`podman run --rm`", *first, quick),
        Row(f"{title}, after another reader", "ms", "`podman run --rm`", *later, quick),
        Row("Embed: gzipped page before the click", "kB", "", weights, [], light),
    ]


def _visit(browser: "Browser", site: str, word: str) -> tuple[float, float]:
    with closing(browser.new_context(viewport={"width": 1366, "height": 768})) as context:
        context.set_default_timeout(120_000)
        page, asked = context.new_page(), set[str]()
        page.on("request", lambda request: asked.add(request.url))
        page.goto(site, wait_until="networkidle")
        before = [url for url in asked if not url.startswith(site)]
        elapsed = page.frames[1].evaluate(_CLICK, word)
        size = sum(len(gzip.compress(context.request.get(url).body(), 6)) for url in before)
    return elapsed, size / 1000


@contextmanager
def _site(html: str) -> Iterator[str]:
    class Page(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            self.wfile.write(f"HTTP/1.0 200 OK\r\nContent-Type: text/html\r\n\r\n{html}".encode())

    with ThreadingHTTPServer(("127.0.0.1", 0), Page) as http:
        threading.Thread(target=http.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{http.server_port}/"
        finally:
            http.shutdown()
