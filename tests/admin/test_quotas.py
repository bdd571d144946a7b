"""In-process: one user's quotas in place of the server's."""

from dataclasses import replace

import pytest
from django.contrib.auth.models import User

from forkyard.config import config
from ide.admin.actions import set_quotas
from sandboxes import limits
from sandboxes.errors import Conflict, Invalid


def test_a_larger_quota_is_obeyed_with_no_query_of_its_own(
    db, monkeypatch, django_assert_num_queries
):
    strict = replace(config(), max_sandboxes_per_user=1, max_memory_mb_per_user=128)
    monkeypatch.setattr(limits, "config", lambda: strict)
    root, ada = (User.objects.create(username=name, is_superuser=True) for name in ("root", "ada"))
    set_quotas(root, "ada", sandboxes=3, memory_mb=512, disk_mb=None)
    large = limits.Wanted(memory_mb=512)

    with django_assert_num_queries(2):
        quotas = limits.lock_user(ada)
        limits.require_quota(ada, count=3, memory_mb=512)

    assert [limits.settled(size, quotas).memory_mb for size in (large, None)] == [512, 128]
    with pytest.raises(Conflict, match="of at most 3 sandboxes"):
        limits.require_quota(ada, count=4)
    with pytest.raises(Conflict, match="of at most 1 sandboxes"):
        limits.require_quota(root, count=2)
    with pytest.raises(Invalid, match="to 128 on this server"):
        limits.settled(large, limits.lock_user(root))
