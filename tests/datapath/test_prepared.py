from datetime import timedelta

import pytest
from django.contrib.auth.models import User
from django.db.models.functions import Now
from django.utils import timezone

from sandboxes.prepared import Prepared, any_of, keys_of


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


def test_a_polled_query_sees_new_rows_and_the_time_go_by(db):
    def joined():
        return User.objects.filter(
            date_joined__lt=Now() - timedelta(minutes=1), email__contains="%"
        )

    keys, is_any = keys_of(joined), any_of(User.objects.filter(is_staff=True).all, joined)
    ada = User.objects.create(username="ada", email="%")
    assert (keys(), is_any()) == ([], False)
    User.objects.update(date_joined=ada.date_joined - timedelta(minutes=2))
    assert (keys(), is_any()) == ([ada.pk], True)
    with pytest.raises(ValueError, match="time of day"):
        keys_of(lambda: User.objects.filter(date_joined=timezone.now()))()
