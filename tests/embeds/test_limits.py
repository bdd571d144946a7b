from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest

from tests.embeds.support import Reader, ask_for_fork, change, embed, get
from tests.support.host import query
from tests.support.rest import create, problem, sh
from tests.support.server import eventually

IDLE_S = 900
HOG = "python -c 'import time; a = b\"x\" * (300 << 20); time.sleep(600)' >/dev/null 2>&1 &"


@pytest.fixture(scope="module")
def server(servers):
    return servers(
        max_embed_forks=3,
        max_embed_forks_per_address=2,
        max_embed_memory_mb=256,
        embed_idle_s=IDLE_S,
        max_running=2,
        warm_sandboxes=0,
        trusted_proxies=1,
    ).start()


def at(address):
    return {"X-Forwarded-For": address}


def test_readers_stay_within_limits_and_never_crowd_out_users(server, api, sandbox):
    sh(api, sandbox, "echo 'print(42)' > main.py")
    made = embed(api, sandbox, max_forks=1, daily_forks=5)

    with ThreadPoolExecutor() as pool:
        answers = list(pool.map(lambda _: ask_for_fork(server, made), range(4)))
    assert sorted(each.json().get("code", "") for each in answers) == ["", *["embed_full"] * 3]
    change(api, made, enabled=False)
    change(api, made, enabled=True, max_forks=10)

    greedy = Reader(server, made, **at("2001:db8::1"))
    modest = Reader(server, made, **at("2001:db8::2"))
    problem(ask_for_fork(server, made, **at("2001:db8::3")), 429, "address_limited")
    third = Reader(server, made, **at("192.0.2.1"))
    problem(ask_for_fork(server, made, **at("192.0.2.2")), 503, "server_full")
    assert ">42<" in get(made["url"]).text

    # They took none of the two places, and get nothing once users have both.
    second = create(api)
    third.leave()
    problem(ask_for_fork(server, made), 503, "server_full")
    api.delete(f"/sandboxes/{second['id']}")

    shares = "cat /sys/fs/cgroup/cpu*/cpu.shares /sys/fs/cgroup/cpu.weight 2>/dev/null | head -1"
    assert int(greedy.sh(shares)) < int(sh(api, sandbox, shares)) / 10
    greedy.sh(HOG)
    eventually(greedy.has_ended, 120)
    assert modest.sh("echo on") == "on"

    idle = eventually(lambda: Reader.if_admitted(server, made), 120)
    spent = ask_for_fork(server, made)
    problem(spent, 429, "budget_spent")
    assert 0 < int(spent.headers["Retry-After"]) <= 86_400
    (day,) = api.get(f"/embeds/{made['id']}/usage").json()["days"]
    assert (day["forks"], day["refused"] >= 7) == (5, True)

    # It has two seconds left, and reading its record is not use.
    backdate = "UPDATE sandboxes_sandbox SET last_active_at = ? WHERE id = ?"
    then = datetime.now(UTC) - timedelta(seconds=IDLE_S - 2)
    query(server, backdate, f"{then:%F %T.%f}", idle.id)
    eventually(idle.has_ended, 120)
    eventually(lambda: not server.config.guest_socket(idle.id).exists(), 120)
    assert not modest.has_ended()
