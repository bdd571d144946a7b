"""Threads for a transfer. The calling thread keeps the database and reports progress."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from itertools import islice
from typing import Self, TypeVar

T = TypeVar("T")
R = TypeVar("R")
Report = Callable[[float], None]

_LOCAL_THREADS = min(os.cpu_count() or 1, 4)
_REMOTE_THREADS = 8
_REPORT_EVERY_S = 0.1


class Crew:
    """`local` and `remote` are lazy, ordered maps, so a chain of them holds few items at once."""

    def __init__(self, report: Report = lambda done: None) -> None:
        self.done = 0.0
        self._report = report
        self._local = ThreadPoolExecutor(_LOCAL_THREADS, "archive-local")
        self._remote = ThreadPoolExecutor(_REMOTE_THREADS, "archive-remote")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._remote.shutdown(wait=False, cancel_futures=True)
        self._local.shutdown(cancel_futures=True)

    def local(self, work: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
        """For work on images. It has all ended by the time that the crew has."""
        return self._map(self._local, 2 * _LOCAL_THREADS, work, items)

    def remote(self, work: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
        """For calls to the store. One that hangs is left behind, so it must not touch an image."""
        return self._map(self._remote, _REMOTE_THREADS + 4, work, items)

    def _map(
        self, threads: ThreadPoolExecutor, ahead: int, work: Callable[[T], R], items: Iterable[T]
    ) -> Iterator[R]:
        started: deque[Future[R]] = deque()
        for item in items:
            started.append(threads.submit(work, item))
            if len(started) >= ahead:
                yield self._result(started.popleft())
        while started:
            yield self._result(started.popleft())

    def _result(self, future: Future[R]) -> R:
        while True:
            self._report(self.done)
            if wait([future], _REPORT_EVERY_S).done:
                return future.result()


def batched(items: Iterable[T], size: int) -> Iterator[list[T]]:
    rest = iter(items)
    while batch := list(islice(rest, size)):
        yield batch
