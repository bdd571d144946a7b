"""What two hosts on one machine cannot show, and what differs between the databases."""

import dataclasses
from datetime import timedelta
from ssl import CERT_REQUIRED

import kombu
import pytest
from django.contrib.auth.models import User
from django.utils import timezone
from kombu.transport import redis as kombu_redis

from forkyard.backup import contents
from forkyard.config import SetupError, config
from sandboxes import limits, placement, queues
from sandboxes.actions import hosts
from sandboxes.errors import Unavailable
from sandboxes.models import (
    AuditEntry,
    Checkpoint,
    Host,
    Operation,
    Sandbox,
    Template,
    TemplateVersion,
)
from workers.cluster import losses, naming
from workers.lifecycle import moving

pytestmark = pytest.mark.django_db
Kind = Operation.Kind


def add_host(name, free_memory_mb, silent_s=0, **fields):
    heard_at = timezone.now() - timedelta(seconds=silent_s)
    Host.objects.create(
        name=name, free_memory_mb=free_memory_mb, heartbeat_at=heard_at, max_running=2, **fields
    )


@pytest.fixture
def add_sandbox():
    version = TemplateVersion.objects.create(id="v1", template=Template.objects.create(name="base"))
    usual = {"runtime": "container", "state": "running", "has_disk": True, "manifest": "saved"}
    usual |= vars(limits.SMALLEST)
    return lambda host, **fields: Sandbox.objects.create(
        host_id=host, template_version=version, **usual | fields
    )


def test_the_roomiest_live_host_with_the_runtime_is_chosen():
    gvisor = {"gvisor": {"problem": None}}
    add_host("small", 1000, runtimes=gvisor)
    add_host("large", 4000, runtimes={"gvisor": {"problem": "runsc is missing"}})
    add_host("silent", 9000, silent_s=3600, runtimes=gvisor)
    add_host("draining", 9000, is_draining=True, runtimes=gvisor)
    add_host("full", 9000, pool_has_room=False, runtimes=gvisor)

    assert (placement.choose("container"), placement.choose("gvisor")) == ("large", "small")
    with pytest.raises(Unavailable, match="No host that runs qemu"):
        placement.choose("qemu")


def test_sandboxes_on_their_way_to_a_host_take_its_places(add_sandbox):
    add_host("small", 1000)
    add_host("large", 4000)

    add_sandbox("large", state="starting")
    assert placement.choose("container") == "large"
    add_sandbox("small", state="starting", moves_to="large")
    assert placement.choose("container") == "small"


def test_a_lost_hosts_sandbox_falls_back_on_its_backup_only_when_that_is_asked_for(add_sandbox):
    add_host("spare", 4000)
    add_host("gone", 4000, silent_s=3600, is_draining=True)
    sandbox = add_sandbox("gone")
    saved, unsaved = (
        Checkpoint.objects.create(sandbox=sandbox, is_ready=True, manifest=manifest)
        for manifest in ("saved", "")
    )
    losses.declare()

    for kind, checkpoint in ((Kind.FORK, saved), (Kind.RESTORE, unsaved)):
        asked = Operation.objects.create(sandbox=sandbox, kind=kind, checkpoint=checkpoint)
        losses.take_over()
        asked.refresh_from_db()
        assert asked.failure["code"] == "host_lost"
    assert Sandbox.objects.get().host_id == "gone"

    hosts.drain(None, "gone")
    losses.take_over()
    assert Sandbox.objects.values_list("host", "state").get() == ("spare", "archived")
    assert Checkpoint.objects.get() == saved


def test_a_new_data_folder_takes_a_name_only_once_it_is_given_up(add_sandbox, monkeypatch):
    shared = dataclasses.replace(config(), database_url="postgresql://")
    monkeypatch.setattr(naming, "config", lambda: shared)
    add_host("local", 4000, identity="earlier")
    add_sandbox("local")
    with pytest.raises(SetupError, match="Another machine"):
        naming.claim()
    Host.objects.update(heartbeat_at=timezone.now() - timedelta(hours=1))
    with pytest.raises(SetupError, match="disks of 1 sandboxes"):
        naming.claim()

    hosts.drain(None, "local")
    naming.claim()

    assert Sandbox.objects.values_list("state", "is_recovered").get() == ("archived", True)
    assert not Host.objects.get().is_draining


def test_a_start_leaves_a_host_that_cannot_do_it(add_sandbox):
    add_host("local", 4000, pool_has_room=False)
    add_host("other", 1000, runtimes={"gvisor": {"problem": None}})

    assert moving.destination(add_sandbox("local")) is None
    assert moving.destination(add_sandbox("local", runtime="gvisor")) == "other"
    assert moving.destination(add_sandbox("local", disk_is_archived=True)) == "other"


def test_a_backup_of_everything_need_not_have_what_is_newer_than_itself(add_sandbox):
    add_host("local", 4000)
    add_sandbox("local", manifest="")
    gone = add_sandbox("local", manifest="", problem_code="no_disk")
    began = timezone.now()
    newer = add_sandbox("local", manifest="")

    excused = contents.excused("default", began)

    assert excused == {f"The disk of sandbox {each.id}" for each in (gone, newer)}
    assert excused < contents.images("default").keys()


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("redis://h?password=p%2Fw&health_check_interval=5", {"password": "p/w", "db": 0}),
        ("redis://me:p%40w@h:7/2", {"username": "me", "password": "p@w", "port": 7, "db": 2}),
        ("rediss://h/0?ssl_ca_certs=/ca", {"ssl_cert_reqs": CERT_REQUIRED, "ssl_ca_certs": "/ca"}),
        ("unix:///run/r.sock?db=3&password=pw", {"path": "/run/r.sock", "password": "pw", "db": 3}),
    ],
)
def test_celery_reads_a_redis_url_as_the_cache_does(url, expected):
    class Unconnected(kombu_redis.Channel):
        def __init__(self):
            self.connection = kombu.Connection(queues.broker_url(url)).transport

    assert expected.items() <= Unconnected()._connparams().items()


def test_either_database_takes_any_text():
    assert not User.objects.filter(username="a\0").exists()
    AuditEntry.objects.create(action="a\0b", details={"out\0": ["c\0d", "e\udcfff"]})

    entry = AuditEntry.objects.get()

    ((first, second),) = entry.details.values()
    assert [text[::2] for text in (entry.action, first, second)] == ["ab", "cd", "ef"]
