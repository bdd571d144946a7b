"""What the gateway costs a download, and what the preview proxy costs a request."""

import json
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from http.client import HTTPConnection
from pathlib import Path
from statistics import median
from urllib.parse import urlsplit

from bench import host
from bench.harness import Row, Target, expect, interleave
from bench.rig import Rig
from bench.systems import forkyard
from sandboxes.network.policy import HOST_NAME

_SIZE = 2**30
_PAGE_BYTES = 2048
_APP = Path(__file__).parents[1] / "systems/app.py"


@contextmanager
def _app_on_host(folder: Path) -> Iterator[int]:
    port = host.free_port()
    with host.service(
        ["python3", _APP, str(port)], {"PATH": "/usr/bin"}, folder / "app.log"
    ) as app:
        app.wait_until(lambda: "listening" in app.log.read_text(), timeout_s=30)
        yield port


def download(rig: Rig) -> list[Row]:
    def sample(route: tuple[Callable[[str], str], str]) -> float:
        run, name = route
        curl = f"curl -fsS --noproxy '*' -o /dev/null -w '%{{json}}' http://{name}:{port}/{_SIZE}"
        result = json.loads(run(curl))
        expect("The size of the download", result["size_download"], _SIZE)
        return float(_SIZE / result["time_total"] / 1e6)

    def peak_mb() -> float:
        """The kernel's own high-water marks, so no sample can miss a spike."""
        statuses = (Path(f"/proc/{pid}/status").read_text() for pid in relays)
        return sum(int(text.split("VmHWM:")[1].split()[0]) for text in statuses) * 1024 / 1e6

    folder = rig.new_folder()
    with (
        _app_on_host(folder) as port,
        forkyard.running(folder, {"FORKYARD_EGRESS_ALLOW_PRIVATE": HOST_NAME}) as server,
        server.box() as sandbox,
    ):
        sandbox.run(f"curl -fsS http://{HOST_NAME}:{port}/1")
        gateway = int((server.settings.run_dir / "pids/gateway").read_text())
        relays = [gateway, *sandbox.pids()]
        before = peak_mb()
        inside = (lambda command: sandbox.run(command).text), HOST_NAME
        direct = (lambda command: host.run(["sh", "-c", command])), "127.0.0.1"
        speeds = interleave(sample, inside, direct, rig.rounds(5))
        growth = peak_mb() - before
    fast, flat = Target("at least", 100, of="median"), Target("under", 10, of="median")
    return [
        Row("Download through the gateway", "MB/s", "Direct", *speeds, fast, higher_is_better=True),
        Row("Growth of gateway and agent in those downloads", "MB", "", [growth], [], flat),
    ]


def preview(rig: Rig) -> list[Row]:
    def sample(get: Callable[[], bytes]) -> float:
        started = time.perf_counter()
        body = get()
        elapsed = time.perf_counter() - started
        expect("The page", body, bytes(_PAGE_BYTES))
        return elapsed * 1000

    def get(connection: HTTPConnection, headers: dict[str, str]) -> bytes:
        connection.request("GET", f"/{_PAGE_BYTES}", headers=headers)
        return connection.getresponse().read()

    server = rig.forkyard
    with _app_on_host(rig.new_folder()) as port, server.box() as sandbox:
        path = f"/sandboxes/{sandbox.id}"
        server.api.call("PUT", f"{path}/files?path=app.py", _APP.read_bytes())
        server.call("PUT", f"{path}/services/app", {"command": "python3 app.py 8000"})
        shared = server.call("POST", f"{path}/previews", {"port": 8000})
        headers = {
            "Host": urlsplit(shared["url"]).netloc,
            "Forkyard-Preview-Token": shared["token"],
        }
        proxied = partial(get, HTTPConnection("127.0.0.1", server.settings.port), headers)
        direct = partial(get, HTTPConnection("127.0.0.1", port), {})
        ours, peer = interleave(sample, proxied, direct, rig.rounds(1000), warm_up=20)
    added = [each - median(peer) for each in ours]
    return [
        Row("Request through a private preview", "ms", "Direct", ours, peer),
        Row("Time that the preview adds", "ms", "", added, [], Target("at most", 5, of="median")),
    ]
