"""What two hosts on one machine cannot show, and what differs between the databases."""

from datetime import timedelta

import pytest
from django.contrib.auth.models import User
from django.utils import timezone

from sandboxes import limits, placement
from sandboxes.errors import Unavailable
from sandboxes.models import AuditEntry, Host, Sandbox, Template, TemplateVersion

pytestmark = pytest.mark.django_db


def add_host(name, free_memory_mb, silent_s=0, **fields):
    heard_at = timezone.now() - timedelta(seconds=silent_s)
    Host.objects.create(
        name=name, free_memory_mb=free_memory_mb, heartbeat_at=heard_at, max_running=2, **fields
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


def test_sandboxes_on_their_way_to_a_host_take_its_places():
    add_host("small", 1000)
    add_host("large", 4000)
    version = TemplateVersion.objects.create(id="v1", template=Template.objects.create(name="base"))
    common = {"template_version": version, **vars(limits.SMALLEST)}

    Sandbox.objects.create(host_id="large", **common)
    assert placement.choose("container") == "large"
    Sandbox.objects.create(host_id="small", moves_to="large", **common)
    assert placement.choose("container") == "small"


def test_either_database_takes_any_text():
    assert not User.objects.filter(username="a\0").exists()
    AuditEntry.objects.create(action="a\0b", details={"out\0": ["c\0d", "e\udcfff"]})

    entry = AuditEntry.objects.get()

    ((first, second),) = entry.details.values()
    assert [text[::2] for text in (entry.action, first, second)] == ["ab", "cd", "ef"]
