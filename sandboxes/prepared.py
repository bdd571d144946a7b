"""Queries that every API call or every round of a loop makes, compiled once.

Turning a queryset into SQL takes Django several times longer than the database takes to answer.
Only the SQL is kept: each call reads the database.
"""

import threading
from collections.abc import Callable
from functools import cached_property
from typing import Any, Generic, TypeVar

from django.db import connections
from django.db.models import Model, QuerySet
from django.db.models.query import ModelIterable

M = TypeVar("M", bound=Model)


class Prepared(threading.local, Generic[M]):
    """`Prepared(build, *placeholders)(*values)` is `list(build(*values))`.

    A placeholder is a string or integer that shows where its value goes, so it must be unlike
    any other constant in the query. Each thread has its own copy, as it has its own connection.
    """

    def __init__(self, build: Callable[..., QuerySet[M]], *placeholders: str | int) -> None:
        self._build = build
        self._placeholders = placeholders
        self._compiler: Any = None

    def __call__(self, *values: str | int) -> list[M]:
        if not self._compiler or self._compiler.connection is not connections["default"]:
            self._compile()
        given = dict(zip(self._placeholders, values, strict=True))
        parameters = [given.get(parameter, parameter) for parameter in self._parameters]
        self._compiler.as_sql = lambda: (self._sql, parameters)
        return list(ModelIterable(self._rows))

    def _compile(self) -> None:
        rows: Any = self._build(*self._placeholders)
        compiler = rows.query.get_compiler(using="default")
        self._sql, self._parameters = compiler.as_sql()
        if any(self._parameters.count(placeholder) != 1 for placeholder in self._placeholders):
            raise ValueError(f"Each placeholder must be in the query once: {self._parameters}")
        converters = compiler.get_converters([column for column, *_ in compiler.select])
        compiler.get_converters = lambda columns: converters
        rows.query.get_compiler = lambda using: compiler
        self._rows, self._compiler = rows, compiler


class Polled:
    """`Polled(build)()` is the rows of a `values_list` of ids, text or whole numbers.

    It is built at the first call, so the time in it must be `Now()`.
    """

    def __init__(self, build: Callable[[], QuerySet[Any, Any]]) -> None:
        self._build = build

    @cached_property
    def _statement(self) -> tuple[str, Any]:
        first, second = (self._build().query.get_compiler("default").as_sql() for _ in range(2))
        if repr(first) != repr(second):  # psycopg's wrappers of JSON are never equal.
            raise ValueError(f"This query has the time of day in it: {first}")
        return first[0], first[1]

    def __call__(self) -> list[tuple[Any, ...]]:
        with connections["default"].cursor() as cursor:
            cursor.execute(*self._statement)
            return list(cursor.fetchall())


def keys_of(build: Callable[[], QuerySet[Any]]) -> Callable[[], list[Any]]:
    """A `Polled` that gives primary keys."""
    rows = Polled(lambda: build().values_list("pk"))
    return lambda: [key for (key,) in rows()]


def any_of(*builds: Callable[[], QuerySet[Any]]) -> Callable[[], bool]:
    """A `Polled` that says whether any of these has a row, and so whether there is work."""

    def first(build: Callable[[], QuerySet[Any]]) -> Polled:
        return Polled(lambda: build().order_by().values_list("pk")[:1])

    polls = list(map(first, builds))
    return lambda: any(poll() for poll in polls)
