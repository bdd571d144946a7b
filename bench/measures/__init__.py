"""Each measure takes the rig and returns rows of the table."""

from collections.abc import Callable

from bench.harness import Row
from bench.measures import commands, fork, memory, terminals
from bench.rig import Rig

MEASURES: dict[str, Callable[[Rig], list[Row]]] = {
    "create": commands.create,
    "exec": commands.execute,
    "fork": fork.fork,
    "echo": terminals.echo,
    "flood": terminals.flood,
    "memory": memory.idle,
}
