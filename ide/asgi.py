"""The ASGI application. Serve it with `python -m ide.server`, which bounds Daphne's buffers."""

import os
from typing import Any, cast

import django
from channels.routing import ProtocolTypeRouter
from django.urls import get_resolver

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "forkyard.settings")
django.setup(set_prefix=False)

from ide.e2b import app as e2b  # noqa: E402
from ide.previews import proxy  # noqa: E402
from ide.server.handlers import HttpRouter  # noqa: E402
from ide.server.observing import observed  # noqa: E402
from ide.sockets.routing import route_socket  # noqa: E402

# Import every view now, rather than during somebody's first request.
get_resolver().check()

_router = ProtocolTypeRouter(
    {
        "http": e2b.in_front_of(HttpRouter()),
        "preview": e2b.in_front_of(proxy.serve),
        "websocket": route_socket,
    }
)
application = observed(cast(Any, _router))
