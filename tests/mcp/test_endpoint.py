"""Who is let in, the protocol's two eras, and what a caller's mistakes are answered with."""

import asyncio
import subprocess
import sys
from pathlib import Path

import httpx
import pytest

from tests.datapath.support import MIB
from tests.mcp.support import connect
from tests.support import rest
from tests.support.rest import problem
from tests.support.server import PLAIN_HTTP, eventually

LIST = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}


def post(server, key=None, **options):
    headers = {"Accept": "application/json, text/event-stream", **options.pop("headers", {})}
    headers |= {"Authorization": f"Bearer {key}"} if key else {}
    return httpx.post(f"{server.url}/mcp", headers=headers, **PLAIN_HTTP, timeout=60, **options)


def test_only_a_live_key_gets_in(server, account, api):
    spare = api.post("/keys", json={"name": "spare"}).json()
    assert post(server, spare["secret"], json=LIST).status_code == 200
    api.delete(f"/keys/{spare['id']}")
    session = httpx.get(server.login_link(account), **PLAIN_HTTP).cookies

    for refused, code in [
        (post(server, json=LIST), "unauthenticated"),
        (post(server, json=LIST, cookies=session), "unauthenticated"),
        (post(server, content=bytes(3 * MIB)), "unauthenticated"),
        (httpx.get(f"{server.url}/mcp", **PLAIN_HTTP), "unauthenticated"),
        (post(server, spare["secret"], json=LIST), "invalid_key"),
    ]:
        problem(refused, 401, code)
        assert refused.headers["WWW-Authenticate"] == "Bearer"


def test_bad_requests_are_refused(server, account):
    def send(**options):
        return post(server, account.key, **options)

    problem(send(json=LIST, headers={"Origin": "https://other.invalid"}), 403, "foreign_origin")
    assert send(json=LIST, headers={"Origin": server.url}).status_code == 200
    problem(send(json=LIST, headers={"Host": "other.invalid"}), 400, "unknown_host")
    problem(send(content=bytes(3 * MIB)), 413, "body_too_large")
    assert send(content=b"{", headers={"Content-Type": "application/json"}).status_code == 400


def test_the_server_starts_without_the_sdk():
    check = "import ide.asgi, sys; print('ide.mcp.endpoint' in sys.modules, 'mcp' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-B", "-c", check], text=True) == "True False\n"


@pytest.mark.parametrize("mode", ["legacy", "auto"])
async def test_clients_of_both_eras_list_and_call(agent, mode):
    async with agent(mode=mode) as call:
        tools = {tool.name: tool for tool in (await call.client.list_tools()).tools}
        outputs = await asyncio.gather(*(call("exec", command=f"echo {n}") for n in range(4)))
        assert "checkpoint" in call.client.instructions

    assert outputs == [f"{n}\n[Exit code 0.]" for n in range(4)]
    assert all(tool.title and tool.description and tool.annotations for tool in tools.values())
    assert tools["read_file"].annotations.read_only_hint
    assert tools["delete_sandbox"].annotations.destructive_hint
    assert "api" not in tools["exec"].input_schema["properties"]


async def test_mistakes_are_tool_errors_that_say_what_to_do(agent):
    async with agent() as call:
        assert "It has: sandbox, command" in await call.error("exec", cmd="true")
        assert "command: Field required" in await call.error("exec")
        assert "create_sandbox" in await call.error("make_sandbox")
        assert "list_sandboxes" in await call.error("exec", sandbox="demo", command="true")
        assert "not an id" in await call.error("delete_sandbox", sandbox=f"{call.sandbox}/trash")
        assert "There is: base" in await call.error("create_sandbox", template="nothing")
        assert "(invalid_cwd)" in await call.error("exec", command="true", cwd="missing")
        assert "`desktop` template" in await call.error("screenshot")
        wrong_key = [{"type": "key", "key": "Entr"}]
        assert "Did you mean 'Enter'" in await call.error("desktop_actions", actions=wrong_key)


async def test_the_limits_of_keys_and_roles_hold(server, api, sandbox):
    other, stranger = rest.create(api), server.new_user()
    for each in (sandbox, other):
        rest.sh(api, each, "touch shown")

    def key(**limits):
        return api.post("/keys", json={"name": "limited", **limits}).json()["secret"]

    async with connect(server, key(read_only=True), sandbox["id"]) as call:
        assert "shown" in await call("list_files")
        assert "(key_limited)" in await call.error("exec", command="true")
        assert "(key_limited)" in await call.error("write_file", path="refused", content="")
    async with connect(server, key(sandbox=sandbox["id"]), sandbox["id"]) as call:
        assert [each["id"] for each in await call.records("list_sandboxes")] == [sandbox["id"]]
        assert await call("exec", command="test ! -e refused") == "[Exit code 0.]"
        assert "(sandbox_not_found)" in await call.error("list_files", sandbox=other["id"])
        assert "(key_limited)" in await call.error("create_sandbox")
    async with connect(server, stranger.key, other["id"]) as call:
        assert "(sandbox_not_found)" in await call.error("list_files")
        api.put(f"/sandboxes/{other['id']}/shares/{stranger.name}", json={"role": "viewer"})
        assert "shown" in await call("list_files")
        assert "(role_required)" in await call.error("exec", command="true")


@pytest.mark.parametrize("mode", ["legacy", "auto"])
async def test_a_caller_who_leaves_leaves_no_forks(agent, api, sandbox, mode):
    def forks():
        return api.get("/sandboxes", params={"parent_id": sandbox["id"]}).json()["items"]

    async with agent(mode=mode) as call:
        trying = asyncio.create_task(call("try_many", commands=["sleep 600"], timeout_s=600))
        await asyncio.to_thread(eventually, forks)
        trying.cancel()
    eventually(lambda: not forks())


def test_the_example_in_the_docs_runs(server, account, api):
    page = Path(__file__).parents[2] / "docs/mcp.md"
    example = page.read_text().partition("```python\n")[2].partition("```")[0]
    env = {"FORKYARD_URL": server.url, "FORKYARD_API_KEY": account.key}
    printed = subprocess.check_output([sys.executable, "-B", "-c", example], env=env, text=True)
    assert printed == "hello\n[Exit code 0.]\n"
