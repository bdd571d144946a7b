"""Every route. Those of the API take a key, and those of a sandbox its tokens."""

import re
from dataclasses import dataclass

from ide.e2b import control, filesystem, interpreter, processes, snapshots, traffic, transfers
from ide.e2b.credentials import Purpose, not_running
from ide.e2b.http import Answer, Request
from ide.e2b.rpc import Handler


@dataclass(frozen=True)
class Route:
    method: str
    pattern: str
    handle: Handler
    tokens: tuple[Purpose, ...] = ("envd",)
    reads_own_body: bool = False
    wakes: bool = True

    def match(self, method: str, path: str) -> re.Match[str] | None:
        return re.fullmatch(self.pattern, path) if method == self.method else None


async def _health(request: Request) -> Answer:
    if not traffic.is_up(request.sandbox):
        raise not_running()
    return Answer()


_SANDBOXES = "(?P<version>/v2|)/sandboxes"
_SANDBOX = f"{_SANDBOXES}/(?!metrics$)(?P<sandbox>[^/]+)"
API = [
    Route("POST", _SANDBOXES, control.create),
    Route("GET", _SANDBOXES, control.list_all),
    Route("GET", _SANDBOX, control.describe),
    Route("DELETE", _SANDBOX, control.kill),
    Route("POST", f"{_SANDBOX}/(?P<verb>connect|resume)", control.connect),
    Route("POST", f"{_SANDBOX}/timeout", control.set_timeout),
    Route("POST", f"{_SANDBOX}/pause", control.pause),
    Route("PUT", f"{_SANDBOX}/paused-retention", control.set_retention),
    Route("PUT", f"{_SANDBOX}/network", control.set_network),
    Route("POST", f"{_SANDBOX}/fork", control.fork),
    Route("GET", f"{_SANDBOX}/metrics", control.metrics),
    Route("POST", f"{_SANDBOX}/snapshots", snapshots.create),
    Route("GET", "/snapshots", snapshots.list_all),
    Route("DELETE", "/templates/(?!tags$)(?P<name>.+)", snapshots.delete),
]

_PROCESS, _FILESYSTEM = "/process.Process", "/filesystem.Filesystem"
# For contexts, the SDKs send only the traffic token.
_EITHER: tuple[Purpose, ...] = ("envd", "traffic")
_CONTEXT = "/contexts/(?P<context>[^/]+)"
SANDBOX = [
    Route("POST", f"{_PROCESS}/Start", processes.start),
    Route("GET", "/files", transfers.download),
    Route("POST", "/files", transfers.upload, reads_own_body=True),
    Route("POST", "/execute", interpreter.execute),
    Route("GET", "/health", _health, wakes=False),
    Route("POST", f"{_PROCESS}/Connect", processes.connect),
    Route("POST", f"{_PROCESS}/List", processes.list_running),
    Route("POST", f"{_PROCESS}/Update", processes.update),
    Route("POST", f"{_PROCESS}/SendInput", processes.send_input),
    Route("POST", f"{_PROCESS}/StreamInput", processes.stream_input, reads_own_body=True),
    Route("POST", f"{_PROCESS}/CloseStdin", processes.close_stdin),
    Route("POST", f"{_PROCESS}/SendSignal", processes.send_signal),
    Route("POST", f"{_FILESYSTEM}/Stat", filesystem.describe),
    Route("POST", f"{_FILESYSTEM}/MakeDir", filesystem.make_directory),
    Route("POST", f"{_FILESYSTEM}/Move", filesystem.move),
    Route("POST", f"{_FILESYSTEM}/ListDir", filesystem.list_directory),
    Route("POST", f"{_FILESYSTEM}/Remove", filesystem.remove),
    Route("POST", f"{_FILESYSTEM}/WatchDir", filesystem.watch),
    Route("POST", f"{_FILESYSTEM}/CreateWatcher", filesystem.create_watcher),
    Route("POST", f"{_FILESYSTEM}/GetWatcherEvents", filesystem.poll_watcher),
    Route("POST", f"{_FILESYSTEM}/RemoveWatcher", filesystem.remove_watcher),
    Route("POST", "/contexts", interpreter.create_context, _EITHER),
    Route("GET", "/contexts", interpreter.list_contexts, _EITHER),
    Route("DELETE", _CONTEXT, interpreter.control_context, _EITHER),
    Route("POST", f"{_CONTEXT}/restart", interpreter.control_context, _EITHER),
]
