import json
import ssl
import struct

import httpx

from tests.support import rest
from tests.support.server import eventually

# Or each client would load the system's authorities, which takes longer than its call.
_NO_TLS = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)


def variables(server, account):
    printed = server.forkyard("e2b-env", "--key", account.key, "--url", server.url)
    return dict(line.split("=", 1) for line in printed.splitlines())


def build_starter(api, name):
    """A first use takes longer than the SDKs wait."""
    sandbox = api.post("/sandboxes?wait=false", json={"template": name}).json()
    eventually(lambda: rest.read(api, sandbox)["state"] != "starting", 800)
    assert rest.read(api, sandbox)["problem"] is None
    api.delete(f"/sandboxes/{sandbox['id']}")


def call(server, method, path, headers=None, **options):
    url = f"http://127.0.0.1:{server.port}{path}"
    with httpx.Client(verify=_NO_TLS, trust_env=False, timeout=60) as client:
        return client.request(method, url, headers=headers, **options)


def visit(server, sandbox, port, path="/", **headers):
    """The system's resolver may not know *.localhost."""
    return call(server, "GET", path, {"Host": sandbox.get_host(port), **headers})


def frame(message):
    text = json.dumps(message).encode()
    return struct.pack(">BI", 0, len(text)) + text


def serve_host_header(sandbox):
    """On port 8000, an app that answers with the Host that it was sent."""
    sandbox.files.write(
        "app.py",
        "from wsgiref.simple_server import make_server\n"
        "def app(request, start):\n"
        "    start('200 OK', [])\n"
        "    leaked = request.get('HTTP_E2B_TRAFFIC_ACCESS_TOKEN', '')\n"
        "    return [(request['HTTP_HOST'] + leaked).encode()]\n"
        "server = make_server('127.0.0.1', 8000, app)\n"
        "print('ready', flush=True)\n"
        "server.serve_forever()\n",
    )
    app = sandbox.commands.run("python app.py", background=True, timeout=0)
    next(iter(app))
    app.disconnect()
