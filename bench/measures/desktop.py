"""A screenshot through the API, beside `scrot` run in the same sandbox."""

import struct
import time
from collections.abc import Callable

from bench.harness import Row, Target, expect, interleave
from bench.rig import Rig

_SIZE = (1280, 800)
# Timed inside, so that scrot does not pay for the API.
_SCROT = (
    "start=$EPOCHREALTIME; scrot --overwrite /dev/shm/shot.png; echo $start $EPOCHREALTIME; "
    "file /dev/shm/shot.png"
)


def screenshot(rig: Rig) -> list[Row]:
    def ours() -> float:
        started = time.perf_counter()
        png = server.api.fetch("GET", f"{desktop}/screenshot", None)
        elapsed = time.perf_counter() - started
        expect("The screenshot's size", struct.unpack_from(">II", png, 16), _SIZE)
        return elapsed

    def peer() -> float:
        started, ended, described = sandbox.run(_SCROT).text.split(maxsplit=2)
        expect("Whether scrot took the screen", "1280 x 800" in described, True)
        return float(ended) - float(started)

    def sample(take: Callable[[], float]) -> float:
        return take() * 1000

    server = rig.forkyard
    created = server.call("POST", "/sandboxes", {"template": "desktop"})
    desktop = f"/sandboxes/{created['id']}/desktop"
    with server.deleting(created["id"]) as sandbox:
        # A screen full of text, which takes longer to compress than an empty one.
        sandbox.run("cp /usr/share/common-licenses/GPL-3 page.txt")
        page = {"type": "open_url", "url": "file:///home/user/page.txt"}
        server.call(
            "POST", f"{desktop}/actions", {"actions": [page, {"type": "wait", "seconds": 3}]}
        )
        samples = interleave(sample, ours, peer, rig.rounds(50), warm_up=3)
    return [Row("Screenshot, 1280x800", "ms", "`scrot`", *samples, Target("at most", 2))]
