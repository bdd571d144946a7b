from typing import Any

from channels.routing import URLRouter
from django.urls import path, re_path

from ide.sockets.desktop import DesktopConsumer
from ide.sockets.devtools import DevToolsConsumer
from ide.sockets.document import DocumentConsumer
from ide.sockets.events import EventsConsumer
from ide.sockets.language import LanguageConsumer
from ide.sockets.notebook import NotebookConsumer
from ide.sockets.terminal import TerminalConsumer
from ide.sockets.watch import WatchConsumer

# Django's stubs know only HTTP views.
_path: Any = path
_re_path: Any = re_path

websocket_urlpatterns = [
    _path("ws/events", EventsConsumer.as_asgi()),
    _path("ws/sandboxes/<sandbox_id>/document", DocumentConsumer.as_asgi()),
    _path("ws/sandboxes/<sandbox_id>/notebook", NotebookConsumer.as_asgi()),
    _path("ws/sandboxes/<sandbox_id>/language/<server>", LanguageConsumer.as_asgi()),
    _path("ws/sandboxes/<sandbox_id>/desktop", DesktopConsumer.as_asgi()),
    _path("ws/sandboxes/<sandbox_id>/desktop/cdp", DevToolsConsumer.as_asgi()),
    _path("ws/sandboxes/<sandbox_id>/watch", WatchConsumer.as_asgi()),
    _path("ws/sandboxes/<sandbox_id>/terminals/<terminal_id>", TerminalConsumer.as_asgi()),
]


async def _refuse(scope: Any, receive: Any, send: Any) -> None:
    await receive()
    await send({"type": "websocket.close"})


route_socket = URLRouter([*websocket_urlpatterns, _re_path("", _refuse)])
