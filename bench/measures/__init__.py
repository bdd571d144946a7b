"""Each measure takes the rig and returns rows of the table."""

from collections.abc import Callable

from bench.harness import Row
from bench.measures import (
    archive,
    classroom,
    commands,
    crowd,
    cycles,
    desktop,
    embeds,
    fork,
    memory,
    microvms,
    network,
    notebooks,
    terminals,
    workbench,
)
from bench.rig import Rig

MEASURES: dict[str, Callable[[Rig], list[Row]]] = {
    "create": commands.create,
    "warm": commands.warm_create,
    "exec": commands.execute,
    "fork": fork.fork,
    "large-fork": fork.large_fork,
    "checkpoint": fork.checkpoint,
    "echo": terminals.echo,
    "flood": terminals.flood,
    "memory": memory.idle,
    "archive": archive.transfer,
    "dedup": archive.dedup,
    "download": network.download,
    "preview": network.preview,
    "cell": notebooks.warm_cell,
    "first-cell": notebooks.first_cell,
    "workbench": workbench.first_terminal,
    "embed": embeds.first_output,
    "screenshot": desktop.screenshot,
    "cycles": cycles.cycles,
    "class": classroom.start_together,
    "crowd": crowd.crowd,
    "microvm": microvms.microvms,
}
