"""In-process: what is left when a web process dies, or an author walks away."""

from datetime import timedelta

import pytest
from django.utils import timezone

from ide.accounts import users
from ide.embeds import authoring, tidying
from ide.embeds.models import Disk, Embed
from sandboxes.models import Build, Template


@pytest.mark.django_db
def test_only_what_was_abandoned_goes():
    owner, long_ago = users.create_user("author"), timezone.now() - timedelta(hours=3)

    def template(name, at=long_ago):
        made = Template.objects.create(owner=owner, name=name, is_listed=False)
        Build.objects.create(owner=owner, template=made, source={})
        made.builds.update(created_at=at)
        return made

    def disk(name):
        return Disk.objects.create(template=template(name), created_at=long_ago)

    def draft(name):
        fields = {"max_forks": 1, "daily_forks": 1, "is_draft": True, "created_at": long_ago}
        return Embed.objects.create(owner=owner, name=name, disk=disk(name), **fields)

    template("embed:copy-cut-short")
    template("embed:copy-under-way", timezone.now())
    template("another")
    disk("embed:publishing-cut-short")
    draft("embed:draft")
    read_as_a_draft = draft("embed:published")
    authoring.update(owner, read_as_a_draft.id, is_draft=False)

    authoring.remove(read_as_a_draft)
    tidying.tidy()

    left = Template.objects.filter(owner=owner, deleted_at=None).values_list("name", flat=True)
    assert set(left) == {"embed:copy-under-way", "another", "embed:published"}
    assert [each.name for each in Embed.objects.all()] == ["embed:published"]
