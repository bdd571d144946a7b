"""The results as Markdown and as JSON, with the machine that gave them."""

import json
import math
import os
import platform
import re
from dataclasses import asdict
from pathlib import Path
from statistics import median

import psutil

from bench.harness import Row

_COLUMNS = (
    *("Measure", "Samples", "Forkyard", "p95", "Peer", "Peer's median", "p95"),
    *("Ratio", "Target", "Result"),
)


def machine() -> dict[str, str]:
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    processor = model[1] if model else platform.machine()
    memory_gib = psutil.virtual_memory().total / 2**30
    system = platform.freedesktop_os_release()["PRETTY_NAME"]
    return {
        "Hardware": f"{processor}, {os.cpu_count()} CPUs, {memory_gib:.0f} GiB of memory",
        "System": f"{system}, Linux {platform.release()}, Python {platform.python_version()}",
        "Load average before the run": f"{os.getloadavg()[0]:.2f}",
    }


def markdown(rows: list[Row], facts: dict[str, str]) -> str:
    table = [_COLUMNS, ("---",) * len(_COLUMNS), *map(_cells, rows)]
    lines = [f"| {' | '.join(cells)} |" for cells in table]
    return "\n".join([*lines, "", *(f"- {name}: {fact}" for name, fact in facts.items())])


def as_json(rows: list[Row], facts: dict[str, str]) -> str:
    def side(row: Row, samples: list[float]) -> dict[str, object]:
        return {"median": median(samples), "p95": row.p95(samples), "samples": samples}

    results = [
        {
            "measure": row.title,
            "unit": row.unit,
            "forkyard": side(row, row.ours),
            "peer": {"name": row.peer_name, **side(row, row.peer)} if row.peer else None,
            "ratio": row.ratio if row.peer else None,
            "target": asdict(row.target) if row.target else None,
            "met": row.met,
        }
        for row in rows
    ]
    return json.dumps({"facts": facts, "results": results}, indent=2) + "\n"


def _cells(row: Row) -> tuple[str, ...]:
    def side(samples: list[float]) -> list[str]:
        return [f"{_rounded(figure)} {row.unit}" for figure in (median(samples), row.p95(samples))]

    target = ""
    if row.target:
        unit = "x" if row.target.of == "ratio" else f" {row.unit}"
        target = f"{row.target.bound} {row.target.value:g}{unit}"
    peer = [row.peer_name, *side(row.peer), f"{_rounded(row.ratio)}x"] if row.peer else [""] * 4
    return (
        *(row.title, str(len(row.ours)), *side(row.ours), *peer),
        *(target, {True: "met", False: "**missed**", None: ""}[row.met]),
    )


def _rounded(figure: float) -> str:
    """At least three significant digits, and never an exponent."""
    decimals = 2 - math.floor(math.log10(abs(figure))) if figure else 0
    return f"{figure:,.{max(decimals, 0)}f}"
