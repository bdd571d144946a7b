"""An author's calls, and a reader who has no account."""

import json

import httpx

from tests.support.server import PLAIN_HTTP


def embed(api, sandbox, **options):
    response = api.post("/embeds", json={"sandbox": sandbox["id"], **options})
    assert response.status_code == 201, response.text
    return response.json()


def change(api, made, **fields):
    response = api.patch(f"/embeds/{made['id']}", json=fields)
    assert response.status_code == 200, response.text
    return response.json()


def get(url, **options):
    return httpx.get(url, **PLAIN_HTTP, timeout=60, **options)


def ask_for_fork(server, made, **headers):
    url = f"{server.url}/api/v1/embeds/{made['id']}/forks"
    return httpx.post(url, headers=headers, **PLAIN_HTTP, timeout=120)


class Reader:
    def __init__(self, server, made, response=None, **headers):
        response = response or ask_for_fork(server, made, **headers)
        assert response.status_code == 201, response.text
        self.server, self.embed_id, self.fork = server, made["id"], response.json()
        self.id = self.fork["sandbox_id"]

    @classmethod
    def if_admitted(cls, server, made):
        response = ask_for_fork(server, made)
        return None if response.status_code == 503 else cls(server, made, response)

    def call(self, method, path, **options):
        headers = {"Authorization": f"Bearer {self.fork['token']}"}
        url = self.server.url + path
        return httpx.request(method, url, headers=headers, **PLAIN_HTTP, timeout=60, **options)

    def record(self):
        return self.call("GET", f"/api/v1/sandboxes/{self.id}")

    def has_ended(self):
        return self.record().status_code == 404

    def sh(self, command):
        path = f"/api/v1/sandboxes/{self.id}/exec/stream"
        response = self.call("POST", path, json={"command": command})
        assert response.status_code == 200, response.text
        events = map(json.loads, response.text.splitlines())
        return "".join(event.get("data", "") for event in events).strip()

    def leave(self):
        ended = self.call("DELETE", f"/api/v1/embeds/{self.embed_id}/forks/{self.id}")
        assert ended.status_code == 204, ended.text
