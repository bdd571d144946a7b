import pytest
from django.contrib.auth.models import User

from sandboxes.prepared import Prepared


def test_each_call_reads_the_database_with_its_own_values(db):
    named = Prepared(lambda name: User.objects.filter(username=name, is_active=True), "name")
    ada, bob = User.objects.create(username="ada"), User.objects.create(username="bob")
    assert (named("ada"), named("bob"), named("name")) == ([ada], [bob], [])
    assert named("ada")[0].date_joined == ada.date_joined
    User.objects.filter(pk=ada.pk).update(is_active=False)
    assert named("ada") == []


def test_an_ambiguous_placeholder_is_refused(db):
    ambiguous = Prepared(lambda name: User.objects.filter(username=name, email="x"), "x")
    with pytest.raises(ValueError, match="once"):
        ambiguous("ada")
