"""A running build's turn, log and progress, and whether it may go on."""

import codecs
import re
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from django.db.models import F, TextField, Value
from django.db.models.functions import Concat, Length
from django.utils import timezone

from forkyard.config import config
from sandboxes.errors import Conflict, Problem
from sandboxes.models import Build, Contact, Operation
from sandboxes.network.policy import Refusal
from workers.builds.apt import AptProgress
from workers.leases import lease
from workers.lifecycle.job import Job, NotYet, require_room

MAX_LOG = 1024 * 1024
_TAIL = 64 * 1024
_MAX_LINE = 16 * 1024
_EVERY_S = 0.3
_MAX_ATTEMPTS = 3
_LEDGER_DELAY_S = 0.7
_CONTROLS = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|[\x00-\x08\x0b-\x1f\x7f]")
_CALLS_IT_OFF = {Operation.Kind.STOP, Operation.Kind.DELETE}


class Cancelled(Conflict):
    def __init__(self) -> None:
        super().__init__("build_cancelled", "It was cancelled.")


class Journal:
    """The log only grows, so an offset into it stays good. Past its limit, it keeps the end."""

    def __init__(self, job: Job, build: Build) -> None:
        self.job, self.build = job, build
        self.last_line = ""
        self._row = Build.objects.filter(pk=build.pk)
        self._room = MAX_LOG - self._row.values_list(Length("log"), flat=True).get()
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._partial = self._unsaved = self._tail = ""
        self._hidden: list[str] = []
        self._checked_at = 0.0
        self._apt = AptProgress()
        self._span: tuple[str, float, float] | None = None
        self._deadline = time.monotonic() + config().build_timeout_s

    def hide(self, values: Iterable[str]) -> None:
        """Secrets are encrypted at rest, and a log is not."""
        lines = {line for value in values for line in value.splitlines() if len(line) >= 4}
        self._hidden = sorted(lines, key=len, reverse=True)

    def output(self, data: bytes) -> None:
        *lines, self._partial = re.split(r"\r\n?|\n", self._partial + self._decoder.decode(data))
        if len(self._partial) > _MAX_LINE:
            lines, self._partial = [*lines, self._partial], ""
        if lines:
            self.say("\n".join(lines))

    def end_output(self) -> None:
        if self._partial:
            self.output(b"\n")

    def say(self, text: str) -> None:
        for value in self._hidden:
            text = text.replace(value, "[secret]")
        text = _CONTROLS.sub("", text).encode(errors="replace").decode() + "\n"
        self.last_line = text.strip().rpartition("\n")[2][-500:] or self.last_line
        self._apt.read(text)
        room = max(self._room, 0)
        self._unsaved += text[:room]
        self._tail = (self._tail + text[room:])[-_TAIL:]
        self._room -= len(text)

    def step(self, text: str, done: float, share: float = 0) -> None:
        """`share` is the part of the whole that this step is, if its output may show progress."""
        self.say(f"==> {text}")
        self.last_line = ""
        self._save()
        title = text.splitlines()[0][:200]
        self._apt, self._span = AptProgress(), (title, done, share) if share else None
        self._show(title, done)

    def _show(self, step: str, done: float) -> None:
        self._row.exclude(step=step).update(step=step)
        self.job.show({"doing": "preparing", "done": round(done, 2), "step": step})

    def check(self) -> None:
        """Call this often. It raises if the build must end."""
        if time.monotonic() - self._checked_at < _EVERY_S:
            return
        self._checked_at = time.monotonic()
        self._save()
        if self._span and self._apt.done:
            title, start, share = self._span
            self._show(title, start + share * self._apt.done)
        if self._row.filter(is_cancelled=True).exists() or self.is_sandbox_leaving():
            raise Cancelled
        require_room()
        if time.monotonic() > self._deadline:
            raise Problem(
                "build_timed_out",
                f"It took more than {config().build_timeout_s} s (FORKYARD_BUILD_TIMEOUT_S).",
                422,
            )

    def is_sandbox_leaving(self) -> bool:
        return bool(_CALLS_IT_OFF & set(self.job.later_kinds()))

    def wait_for(self, other: Build | None) -> None:
        """Raises NotYet until it has ended, and then its problem if it had one."""
        self.check()
        if other and other.finished_at is None:
            assert other.template is not None
            theirs = Build.objects.filter(pk=other.pk).values_list("sandbox__progress", flat=True)
            done = (theirs.first() or {}).get("done", 0)
            self._show(f"Building {other.template.name}: {other.step or 'waiting'}"[:200], done)
            raise NotYet
        if other and other.failure:
            assert other.template is not None
            detail = f"The template {other.template.name} could not be built (build {other.id})."
            raise Problem("build_failed", f"{detail} {other.failure['detail']}", 422)

    def refusals(self) -> str:
        """A sentence on what the gateway refused, which a program sees only as a reset."""
        refused = self.job.sandbox.contacts.filter(outcome=Contact.Outcome.REFUSED)
        # The gateway writes these down in batches.
        time.sleep(_LEDGER_DELAY_S)
        if (contact := refused.order_by("last_at").last()) is None:
            return ""
        if contact.reason == Refusal.PRIVATE:
            why = "its address is private, and FORKYARD_EGRESS_ALLOW_PRIVATE does not allow it"
        else:
            why = "the sandbox's network settings do not allow it"
        return f" {contact.host} was refused: {why}."

    @contextmanager
    def turn(self, line: str) -> Iterator[None]:
        """One of a few places, so that builds can never fill the bulk slots."""
        # A user has one at a time, so that nobody can take every place.
        whose = self.build.owner_id or self.build.id
        for place in range(config().max_builds):
            with lease(f"{line} of {whose}") as is_alone, lease(f"{line}:{place}") as held:
                if is_alone and held:
                    self.job.require_bulk_slot()
                    self._begin()
                    yield
                    return
        self._show("Waiting for other builds", 0)
        raise NotYet

    def _begin(self) -> None:
        if self.build.state == Build.State.RUNNING:
            if self.build.attempts >= _MAX_ATTEMPTS:
                raise Problem("host_error", f"Its worker ended {_MAX_ATTEMPTS} times in a row.")
            self.say("==> The worker was interrupted. Starting again.")
        self._row.update(state=Build.State.RUNNING, attempts=F("attempts") + 1)

    def requeue(self, waits_for: Build | None) -> None:
        self._save()
        self.build.state, self.build.attempts = Build.State.QUEUED, 0
        self.build.waits_for, self.build.is_cancelled = waits_for, False
        self.build.finished_at = self.build.failure = None
        changed = ("state", "attempts", "waits_for", "is_cancelled", "finished_at", "failure")
        self.build.save(update_fields=changed)

    def finish(self, problem: Problem | None) -> None:
        self.end_output()
        self.say(f"==> Failed. {problem.detail}" if problem else "==> Done")
        if self._tail:
            self._unsaved += f"\n[The log is too long. Its end follows.]\n{self._tail}"
        self._save()
        state = Build.State.FAILED if problem else Build.State.SUCCEEDED
        failure = problem and {
            field: getattr(problem, field) for field in ("code", "detail", "status")
        }
        self._row.update(state=state, step="", failure=failure, finished_at=timezone.now())
        self.job.show(None)

    def _save(self) -> None:
        if self._unsaved:
            self._row.update(log=Concat("log", Value(self._unsaved), output_field=TextField()))
            self._unsaved = ""
