"""In-process, with a large installation's rows: what each list holds, and what it costs."""

from datetime import timedelta

import pytest
from django.contrib.auth.models import User
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from forkyard.config import MIB
from ide.accounts import keys
from sandboxes import limits
from sandboxes.models import (
    AuditEntry,
    Host,
    Quota,
    Sandbox,
    Template,
    TemplateVersion,
    UsageSample,
)

LISTS = ("users", "usage", "sandboxes", "hosts", "audit")


@pytest.fixture
def call(transactional_db, client, monkeypatch):
    """Calls REST as an admin, and notes in `queries` what the threads of `in_db` asked."""

    def counting(work):
        with CaptureQueriesContext(connection) as made:
            result = work()
        send.queries += len(made)
        connection.close()
        return result

    def send(path, method="get", **query):
        send.queries = 0
        return getattr(client, method)(f"/api/v1/admin/{path}", query_params=query, headers=key)

    monkeypatch.setattr("sandboxes.db.reconnecting", counting)
    monkeypatch.setattr(keys, "LAST_USED_PRECISION", timedelta.max)
    root = User.objects.create(username="root", is_superuser=True)
    key = {"Authorization": f"Bearer {keys.create_api_key(root, 'test')[1]}"}
    send("hosts")  # A key's first use is written down.
    return send


def populate(numbers):
    """For each number a user with ten sandboxes, of which one runs."""
    template = Template.objects.get_or_create(name="base")[0]
    version = TemplateVersion.objects.get_or_create(id="v1", template=template)[0]
    now = timezone.now()
    Host.objects.bulk_create(Host(name=f"host-{n}", heartbeat_at=now) for n in numbers[::100])
    users = User.objects.bulk_create(
        User(username=f"u{n}", email=f"{n}@school.example") for n in numbers
    )
    Quota.objects.bulk_create(Quota(user=user, sandboxes=12) for user in users[::2])
    sandboxes = Sandbox.objects.bulk_create(
        Sandbox(
            id=f"{n:06}{index:06}",
            name=f"project-{index}",
            owner=user,
            host_id=f"host-{numbers[0]}",
            template_version=version,
            state="stopped" if index else "running",
            stored_bytes=n * MIB,
            **vars(limits.SMALLEST),
        )
        for n, user in zip(numbers, users, strict=True)
        for index in range(10)
    )
    AuditEntry.objects.bulk_create(
        AuditEntry(action="sandbox.created", sandbox_id=row.id, owner=row.owner, actor_name="u0")
        for row in sandboxes[::5]
    )


def test_lists_of_a_large_installation(call):
    def costs():
        return {name: call(name, limit=1000).json()["items"] and call.queries for name in LISTS}

    def column(path, field, **query):
        return [item[field] for item in call(path, **query).json()["items"]]

    populate(range(1))
    few = costs()
    populate(range(1, 1000))
    assert costs() == few == {"users": 2, "usage": 3, "sandboxes": 2, "hosts": 2, "audit": 2}

    for path, field, count in (("usage", "username", 1001), ("audit", "id", 2001)):
        seen, cursor = [], ""
        while cursor is not None:
            page = call(path, limit=700, cursor=cursor).json()
            seen, cursor = seen + [item[field] for item in page["items"]], page["next_cursor"]
        assert len(seen) == len(set(seen)) == count

    [user] = call("users", search="998@SCHOOL").json()["items"]
    assert user["used"] == {"sandboxes": 10, "memory_mb": 64, "disk_mb": 9980}
    assert column("users", "quotas", search="u99 7")[0]["sandboxes"] == 12
    assert column("sandboxes", "id", search="u999 project-3") == ["000999000003"]
    assert column("sandboxes", "id", owner="U7", state="running") == ["000007000000"]
    assert column("sandboxes", "owner", host="host-0") == ["u0"] * 10
    assert column("sandboxes", "id", search="%") == []
    assert column("hosts", "awake")[:2] == [1, 999]

    now = timezone.now()
    sampled = {"sandbox_id": "000005000000", "cpus": 0.5, "memory_bytes": 0, "disk_bytes": 0}
    for hours_ago, is_lasting in ((0, True), (1, True), (0, False), (25, True)):
        at = now - timedelta(hours=hours_ago)
        UsageSample.objects.create(**sampled, at=at, is_lasting=is_lasting)
    report = call("usage", order="cpu_s", limit=1).json()
    assert report["items"][0]["username"] == "u5"
    assert report["total"] == {
        "sandboxes": 10_000,
        "memory_mb": 64_000,
        "disk_mb": 4_995_000,
        "running_s": 120,
        "cpu_s": 60,
    }
    assert column("usage", "username", order="disk_mb", limit=2) == ["u999", "u998"]

    AuditEntry.objects.filter(owner__username="u3").update(at=now - timedelta(days=2))
    AuditEntry.objects.create(action="user.deactivated", details={"username": "u3"})
    yesterday = (now - timedelta(days=1)).isoformat()
    assert column("audit", "owner", about="u3") == [None, "u3", "u3"]
    assert column("audit", "owner", until=yesterday) == ["u3", "u3"]
    assert column("audit", "action", about="u3", since=yesterday) == ["user.deactivated"]
    assert column("audit", "action", action="user.") == ["user.deactivated"]
    assert column("audit", "owner", actor="u0", sandbox="000009000005") == ["u9"]
    assert column("audit", "action", actor="root") == ["key.created"]

    for path, bad in (
        ("usage", {"cursor": "-1"}),
        ("users", {"search": "a\0"}),
        ("audit", {"since": "0001-01-01T00:00+10:00"}),
        ("audit", {"until": "2030-01-01T00:00"}),
    ):
        refusal = call(path, **bad)
        assert refusal.status_code == 422
        assert next(iter(bad)) in refusal.json()["detail"]


def test_a_host_is_drained_reopened_and_removed(call):
    populate(range(1))
    assert call("hosts/host-0/drain", "post").json()["code"] == "no_host"
    Host.objects.create(name="spare", heartbeat_at=timezone.now())

    assert call("hosts/host-0/drain", "post").json()["state"] == "draining"
    assert call("hosts/host-0/reopen", "post").json()["state"] == "up"
    assert call("hosts/spare/drain", "post").json()["state"] == "drained"
    assert call("hosts/spare", "delete").json()["code"] == "host_in_use"
    Host.objects.filter(name="spare").update(heartbeat_at=None)
    assert call("hosts/spare", "delete").status_code == 204

    assert call("hosts/a%00", "delete").json()["code"] == "host_not_found"
    done = call("audit", action="host.", actor="root").json()["items"]
    assert [entry["action"][5:] for entry in done] == ["removed", "drained", "reopened", "drained"]
