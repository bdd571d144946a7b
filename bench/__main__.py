"""`python -m bench [MEASURE...]`"""

import argparse
import os
import signal
import sys
import time
from contextlib import ExitStack
from pathlib import Path
from types import FrameType

from bench import report
from bench.harness import BenchError, say
from bench.measures import MEASURES
from bench.rig import Rig
from forkyard.privileges import use_system_path

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="scripts/bench", description="Measure Forkyard beside podman, JupyterLab and tar."
    )
    names = ", ".join(MEASURES)
    parser.add_argument("measures", nargs="*", metavar="MEASURE", help=f"{names} (default: all)")
    parser.add_argument("--quick", action="store_true", help="take a tenth of the samples")
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write every sample here")
    options = parser.parse_intermixed_args()
    for name in options.measures:
        if name not in MEASURES:
            parser.error(f"there is no measure {name!r}. Choose from {names}.")
    if options.json and (options.json.is_dir() or not options.json.parent.is_dir()):
        parser.error(f"--json needs a file in a folder that exists, not {options.json}.")
    if os.geteuid() != 0:
        parser.error("containers need root. Run scripts/bench, which uses sudo.")
    return options


def _stop(number: int, frame: FrameType | None) -> None:
    _ignore_signals()
    raise KeyboardInterrupt


def _ignore_signals() -> None:
    """Clearing up must run to its end. Children would inherit SIG_IGN."""
    for number in _STOP_SIGNALS:
        signal.signal(number, lambda number, frame: None)


def _run(options: argparse.Namespace, undo: ExitStack) -> None:
    facts = report.machine()
    rig = Rig(undo, quick=options.quick)
    rows = []
    for name in dict.fromkeys(options.measures or MEASURES):
        say(f"Measuring {name}")
        started = time.monotonic()
        rows += MEASURES[name](rig)
        say(f"That took {time.monotonic() - started:.0f} s")
    facts |= rig.versions
    print(report.markdown(rows, facts), flush=True)
    if options.json:
        options.json.write_text(report.as_json(rows, facts))


def main() -> None:
    options = _options()
    use_system_path()
    for number in _STOP_SIGNALS:
        signal.signal(number, _stop)
    try:
        with ExitStack() as undo:
            try:
                _run(options, undo)
            finally:
                _ignore_signals()
                say("Clearing up")
    except BenchError as error:
        sys.exit(f"bench: {error}")
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    main()
