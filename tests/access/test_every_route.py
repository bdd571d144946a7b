"""Every route and consumer has an access rule, and each rule is tried on the real server."""

import re
from contextlib import ExitStack

import httpx
import pytest
from django.urls import URLResolver, get_resolver
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from ide.api.root import api as rest_api
from ide.sockets.routing import websocket_urlpatterns
from tests.access import classroom_rules
from tests.access.rules import READ_BY_ANY_KEY, REPOSITORIES, ROLES, RULES, UNUSED_WEBHOOK, Who
from tests.ssh.support import new_public_key
from tests.support.rest import create, read, sh
from tests.support.server import PLAIN_HTTP


def paths(patterns, prefix="/"):
    for entry in patterns:
        path = prefix + re.sub(r"<(?:\w+:)?(\w+)>", r"{\1}", str(entry.pattern))
        yield from paths(entry.url_patterns, path) if isinstance(entry, URLResolver) else [path]


def test_every_route_has_a_rule():
    documented = rest_api.get_openapi_schema(path_prefix="/api/v1/")["paths"]
    routes = {f"SOCKET {path}" for path in paths(websocket_urlpatterns)}
    for path in paths(get_resolver().url_patterns):
        routes |= {f"{method.upper()} {path}" for method in documented.get(path, ["page"])}

    assert routes == RULES.keys() | classroom_rules.RULES.keys()


class Caller:
    """Somebody with an API key and a browser session, or with neither."""

    def __init__(self, server, account=None):
        self.server, self.account = server, account
        self.key = {"Authorization": f"Bearer {account.key}"} if account else {}
        self.http = httpx.Client(base_url=server.url, timeout=300, **PLAIN_HTTP)
        self.cookie = {}
        if account:
            session = self.http.get(server.login_link(account)).cookies
            self.cookie = {"Cookie": "; ".join(f"{k}={v}" for k, v in session.items())}

    def send(self, method, path, rule, headers):
        self.http.cookies.clear()
        body = {"json": rule.json, "content": rule.content}
        with self.http.stream(method, path + rule.query, headers=headers, **body) as response:
            if not (method == "GET" and "ndjson" in response.headers.get("Content-Type", "")):
                response.read()
            return response

    def status(self, kind, path, rule):
        """The HTTP status, or the one that a redirect to sign-in or a close code stands for."""
        if kind == "SOCKET":
            by_key = self.socket(path + rule.query, self.key)
            assert self.socket(path + rule.query, self.cookie, self.server.url) == by_key
            return by_key
        if kind != "PAGE":
            return self.send(kind, path, rule, self.key).status_code
        response = self.send("GET", path, rule, self.cookie)
        asks_to_sign_in = response.headers.get("Location", "").startswith("/login?next=")
        if response.is_redirect:
            return 401 if asks_to_sign_in else 200
        return response.status_code

    def socket(self, path, headers, origin=None):
        url = self.server.ws_url + path
        try:
            with connect(url, additional_headers=headers, origin=origin, proxy=None) as socket:
                socket.send('{"type": "ping"}')
                while "pong" not in str(socket.recv(30)):
                    pass
                return 200
        except ConnectionClosed as closed:
            return closed.rcvd.code - 4000
        except InvalidStatus as refusal:
            return refusal.response.status_code


@pytest.fixture
def callers(server, account):
    accounts = [None, account, server.new_user(), server.new_user(admin=True)]
    accounts += [server.new_user() for _ in ROLES[Who.MEMBER]]
    with ExitStack() as clients:
        made = [Caller(server, each) for each in accounts]
        for caller in made:
            clients.callback(caller.http.close)
        yield made


def test_every_rule_holds(server, api, callers):
    anonymous, owner, stranger, admin, *guests = callers
    sandbox = create(api)
    members = dict(zip(ROLES[Who.MEMBER], guests, strict=True))
    for role, member in members.items():
        api.put(f"/sandboxes/{sandbox['id']}/shares/{member.account.name}", json={"role": role})
    link = api.post(f"/sandboxes/{sandbox['id']}/share-links", json={"role": "fork"}).json()
    api.put(f"/sandboxes/{sandbox['id']}/files", params={"path": "empty.ipynb"})
    sh(api, sandbox, REPOSITORIES)
    trashed = api.post(f"/sandboxes/{sandbox['id']}/trash", json={"path": "aborted/new"}).json()
    terminal = api.post(f"/sandboxes/{sandbox['id']}/terminals", json={"cols": 80, "rows": 24})
    build = api.post("/builds", json={"template": "a", "sandbox": {"id": sandbox["id"]}}).json()
    process = {"command": "cat", "pty": {"cols": 80, "rows": 24}}
    webhook = api.post("/webhooks", json=UNUSED_WEBHOOK).json()
    limited = {
        kind: {"Authorization": f"Bearer {key.json()['secret']}"}
        for kind, limit in (("read", {"read_only": True}), ("one", {"sandbox": create(api)["id"]}))
        if (key := api.post("/keys", json={"name": kind, **limit}))
    }
    with server.client(admin.account) as admin_api:
        real = {
            "sandbox_id": sandbox["id"],
            "checkpoint_id": api.post(f"/sandboxes/{sandbox['id']}/checkpoints").json()["id"],
            "terminal_id": terminal.json()["id"],
            "process_id": api.post(f"/sandboxes/{sandbox['id']}/processes", json=process).json()[
                "id"
            ],
            "webhook_id": webhook["id"],
            "delivery_id": api.post(f"/webhooks/{webhook['id']}/ping").json()["id"],
            "key_id": api.post("/keys", json={"name": "spare"}).json()["id"],
            "public_key": new_public_key(),
            "ssh_key_id": api.post("/ssh-keys", json={"public_key": new_public_key()}).json()["id"],
            "invitation_id": admin_api.post("/invitations").json()["id"],
            "username": server.new_user().name,
            "token": link["url"].rpartition("/")[2],
            "link_id": link["id"],
            "trash_id": trashed["id"],
            "name": "web",
            "host_name": "local",
            "server": "ty",
            "port": "8000",
            "template_id": build["template_id"],
            "build_id": build["id"],
            "number": "1",
            "classroom_id": api.post("/classrooms", json={"name": "Any"}).json()["id"],
            "embed_id": api.post("/embeds", json={"sandbox": sandbox["id"]}).json()["id"],
        }
    made_up = {name: "a" * len(value) for name, value in real.items()} | {"port": "8001"}
    made_up["number"] = "2"

    for route, general_rule in RULES.items():
        rule = general_rule.filled_in(real)
        kind, template = route.split()
        path = template.format(**real)
        if rule.who == Who.ANYONE:
            assert anonymous.status(kind, path, rule) < 500, route
            continue
        assert anonymous.status(kind, path, rule) == 401, route

        if rule.who in ROLES:
            # An admin manages people, and has no way into their sandboxes.
            for other in (stranger, admin):
                assert other.status(kind, path, rule) == 404, route
            if kind not in ("PAGE", "SOCKET"):
                forbidden = stranger.send(kind, path, rule, stranger.key)
                missing = stranger.send(kind, template.format(**made_up), rule, stranger.key)
                assert forbidden.text == missing.text, route
            for role in members.keys() - ROLES[rule.who] if "{sandbox_id}" in template else ():
                assert members[role].status(kind, path, rule) == 403, (route, role)
        elif rule.who == Who.ADMIN:
            assert owner.status(kind, path, rule) == 403, route

        if kind not in ("PAGE", "SOCKET"):
            if route not in READ_BY_ANY_KEY and rule.who not in (Who.VIEWER, Who.MEMBER):
                assert owner.send(kind, path, rule, limited["read"]).status_code == 403, route
            if route not in READ_BY_ANY_KEY and "/events" not in route:
                assert owner.send(kind, path, rule, limited["one"]).status_code in (403, 404), route
        elif "{sandbox_id}" in template and kind == "SOCKET":
            assert owner.socket(path + rule.query, limited["one"]) == 404, route

        # Another site can make a browser send its cookie, but nothing more.
        allowed = admin if rule.who == Who.ADMIN else owner
        allowed = members[roles[0]] if (roles := ROLES.get(rule.who)) else allowed
        if kind == "SOCKET":
            assert allowed.socket(path + rule.query, allowed.cookie, "http://other.test") == 403
        elif kind not in ("PAGE", "GET"):
            assert allowed.send(kind, path, rule, allowed.cookie).status_code == 403, route
        status = allowed.status(kind, path, rule)
        assert status == rule.refusal if rule.refusal else 200 <= status < 300, route


def test_a_stranger_neither_sees_nor_wakes_a_sandbox(server, api, sandbox):
    api.post(f"/sandboxes/{sandbox['id']}/stop")

    with server.client(server.new_user(admin=True)) as stranger:
        assert stranger.get("/sandboxes").json()["items"] == []
        assert stranger.get(f"/sandboxes/{sandbox['id']}/dir").status_code == 404

    assert read(api, sandbox)["state"] == "stopped"
