"""Samples what running sandboxes use. A busy CPU keeps a sandbox awake."""

import time
from contextlib import suppress
from datetime import timedelta

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from forkyard.config import config
from sandboxes import activity
from sandboxes.models import Activity, Purpose, Sandbox, State, UsageSample
from sandboxes.prepared import keys_of
from workers import runtimes

# Of one core. An idle shell, or a server that waits for requests, stays well below it.
BUSY = 0.05
# Samples in a row. A shorter burst is put down to the call or key that caused it.
_WORKING_AFTER = 3
RECORD_EVERY_S = 2
ALL_KEPT_FOR = timedelta(minutes=10)
LASTING_KEPT_FOR = timedelta(days=1)

_running = keys_of(
    lambda: Sandbox.objects.filter(
        host=config().host_name, state=State.RUNNING, purpose=Purpose.USER
    )
)


class Sampler:
    def __init__(self) -> None:
        self._cpu: dict[str, tuple[float, float]] = {}
        self._busy_for: dict[str, int] = {}
        self._recorded_at = 0.0

    def sample(self) -> None:
        """Call this about once a second."""
        present, now = runtimes.present(), time.time()
        is_lasting = now // 60 != self._recorded_at // 60
        earlier, self._cpu, samples = self._cpu, {}, []
        for sandbox_id in present.keys() & set(_running()):
            # It may be stopping.
            with suppress(OSError):
                used = present[sandbox_id].usage(sandbox_id)
                self._cpu[sandbox_id] = time.monotonic(), used.cpu_s
                if sandbox_id in earlier:
                    then, cpu_s = earlier[sandbox_id]
                    cpus = max(used.cpu_s - cpu_s, 0) / (time.monotonic() - then)
                    samples.append(
                        UsageSample(
                            sandbox_id=sandbox_id,
                            at=timezone.now(),
                            cpus=round(cpus, 3),
                            memory_bytes=used.memory_bytes,
                            disk_bytes=used.disk_bytes,
                            is_lasting=is_lasting,
                        )
                    )
        if not samples:
            return
        with transaction.atomic():
            busy = {each.sandbox_id for each in samples if each.cpus > BUSY}
            self._busy_for = {busy_id: self._busy_for.get(busy_id, 0) + 1 for busy_id in busy}
            working = {busy_id for busy_id in busy if self._busy_for[busy_id] >= _WORKING_AFTER}
            activity.touch(working, Activity.CPU)
            activity.touch(busy - working, None)
            if now - self._recorded_at >= RECORD_EVERY_S:
                UsageSample.objects.bulk_create(samples)
                self._recorded_at = now


def thin_samples() -> None:
    now = timezone.now()
    old = Q(at__lt=now - ALL_KEPT_FOR, is_lasting=False) | Q(at__lt=now - LASTING_KEPT_FOR)
    UsageSample.objects.filter(old).delete()
