"""The agent's life: start, accept links, and hand each stream to its operation."""

import asyncio
import gc
import importlib
import socket
import sys

from guest import network, processes, system
from guest.errors import from_os_error
from guest.protocol import Link, Message, Stream, StreamError
from guest.tasks import run_in_background

# Each module is imported at first use, which keeps start-up quick and an idle sandbox small.
# An operation takes the stream and the request's fields; what it returns is its last message.
OPERATIONS = {
    "ping": ("system", "ping"),
    "shutdown": ("system", "shut_down"),
    "quiesce": ("system", "quiesce"),
    "reseed": ("system", "reseed"),
    "set_clock": ("system", "set_clock"),
    "memory.report": ("memory", "report"),
    "exec": ("commands", "run"),
    "process.run": ("streaming", "run"),
    "process.signal": ("streaming", "send_signal"),
    "process.resize": ("streaming", "resize"),
    "background.start": ("background.operations", "start"),
    "background.list": ("background.operations", "list_all"),
    "background.describe": ("background.operations", "describe"),
    "background.read": ("background.operations", "read"),
    "background.input": ("background.operations", "take_input"),
    "background.signal": ("background.operations", "send_signal"),
    "background.resize": ("background.operations", "resize"),
    "background.remove": ("background.operations", "remove"),
    "terminal.input": ("terminals", "take_input"),
    "terminal.read": ("terminals", "read"),
    "terminal.create": ("terminals", "create"),
    "terminal.list": ("terminals", "list_live"),
    "terminal.attach": ("terminals", "attach"),
    "terminal.resize": ("terminals", "resize"),
    "terminal.rename": ("terminals", "rename"),
    "terminal.close": ("terminals", "close"),
    "file.read": ("files.reading", "read"),
    "file.stat": ("files.reading", "describe"),
    "file.locate": ("files.reading", "locate"),
    "file.write": ("files.saving", "write"),
    "file.move": ("files.tree", "move"),
    "file.delete": ("files.tree", "delete"),
    "file.copy": ("files.duplicating", "copy"),
    "details.describe": ("files.details", "describe"),
    "details.walk": ("files.details", "walk"),
    "details.set_attributes": ("files.details", "set_attributes"),
    "trash.put": ("files.trash", "put"),
    "trash.restore": ("files.trash", "restore"),
    "trash.list": ("files.trash", "list_items"),
    "trash.empty": ("files.trash", "empty"),
    "project.glob": ("project.operations", "glob"),
    "project.names": ("project.operations", "names"),
    "project.search": ("project.operations", "search"),
    "project.replace": ("project.operations", "replace"),
    "project.zip": ("project.operations", "pack_zip"),
    "dir.list": ("files.reading", "list_directory"),
    "dir.make": ("files.tree", "make_directory"),
    "tree.list": ("files.surveying", "list_folders"),
    "tree.digest": ("files.surveying", "digest_files"),
    "tree.read": ("files.copying", "read"),
    "tree.put": ("files.copying", "put"),
    "home.pack": ("files.packing", "pack"),
    "home.unpack": ("files.unpacking", "unpack"),
    "image.leave_out": ("images.leaving_out", "leave_out"),
    "image.pack": ("images.layers", "pack"),
    "port.list": ("network.ports", "list_open"),
    "port.connect": ("network.ports", "connect"),
    "tunnel.connect": ("network.tunnels", "connect"),
    "tunnel.listen": ("network.tunnels", "listen"),
    "tunnel.claim": ("network.tunnels", "claim"),
    "service.start": ("services", "start"),
    "service.stop": ("services", "stop"),
    "service.list": ("services", "list_runs"),
    "service.log": ("services", "read_log"),
    "desktop.status": ("desktop.viewing", "status"),
    "desktop.view": ("desktop.viewing", "view"),
    "desktop.act": ("desktop.actions", "act"),
    "desktop.browser": ("desktop.browser", "start"),
    "desktop.devtools": ("desktop.browser", "relay"),
    "language.find": ("languages.operations", "find"),
    "language.serve": ("languages.operations", "serve"),
    "language.format": ("languages.operations", "format_text"),
    "language.rename": ("languages.operations", "rename"),
    "watch": ("files.watching", "watch"),
    "tree_watch.follow": ("files.tree_watching", "follow"),
    "tree_watch.open": ("files.tree_watching", "open_polled"),
    "tree_watch.poll": ("files.tree_watching", "poll"),
    "tree_watch.close": ("files.tree_watching", "close_polled"),
    "relay": ("sidecars", "relay"),
}
# By the part of an operation's name before the dot, the package whose own process serves it.
SIDECARS = {"notebook": "notebooks", "context": "notebooks", "kernel": "notebooks"}


def run(listen_fd: int) -> None:
    listener = socket.socket(fileno=listen_fd)
    listener.set_inheritable(False)
    loop = start()
    loop.run_until_complete(loop.create_server(new_link, sock=listener))
    carry_on(loop)


def start() -> asyncio.AbstractEventLoop:
    system.become_init()
    # Not asyncio.run, whose SIGINT handler would let a process in the sandbox end the agent.
    loop = asyncio.new_event_loop()
    processes.start_reaping(loop)
    network.listen(loop)
    return loop


def carry_on(loop: asyncio.AbstractEventLoop) -> None:
    gc.freeze()
    gc.enable()
    loop.run_forever()


def new_link() -> Link:
    link = Link(dialer=False, peer="the host", accept=_accept)
    network.note_link(link)
    return link


def _accept(stream: Stream, request: Message) -> None:
    if isinstance(env := request.get("env"), dict):
        processes.sandbox_env = env
    if package := SIDECARS.get(str(request.get("op")).partition(".")[0]):
        request = {"op": "relay", "package": package, "request": request}
    run_in_background(serve(OPERATIONS, stream, request))


async def serve(operations: dict[str, tuple[str, str]], stream: Stream, request: Message) -> None:
    try:
        name = request.pop("op", None)
        if name not in operations:
            raise StreamError("unsupported", f"The agent has no operation {name!r}.")
        if within := request.pop("within", None):
            importlib.import_module("guest.confinement").enter(name, within)
        module, function = operations[name]
        operation = getattr(importlib.import_module(f"guest.{module}"), function)
        if (reply := await operation(stream, **request)) is not None:
            await stream.send(reply)
    except StreamError as error:
        stream.close(error)
    except OSError as error:
        stream.close(from_os_error(error, request.get("path")))
    except Exception as error:
        sys.excepthook(type(error), error, error.__traceback__)
        stream.close(StreamError("agent_error", f"The agent failed: {error!r}"))
    finally:
        stream.close()
