"""A kernel and its run queue. It outlives any one process, and starts another when needed."""

import asyncio
from collections import deque
from collections.abc import Callable
from contextlib import suppress

from guest.notebooks.channels import Channels, Received
from guest.notebooks.launching import KernelProcess
from guest.notebooks.outputs import Outputs, count_in, error_output
from guest.notebooks.publishing import Router
from guest.notebooks.specs import Spec
from guest.protocol import Message, StreamError
from guest.tasks import run_in_background

START_S = 120
FAREWELL_S = 2
# A kernel drops messages in a flood, and sends no reply if an interrupt lands just outside the
# cell. So once one of the two marks of a run's end has come, silence stands for the other.
SILENCE_S = 3
# Between the kernel's announcing a run and its being inside the cell.
_ENTERING_S = 0.05
# Python looks for the user's packages only if their folder was there when it started.
_SEE_NEW_PACKAGES = """\
import os, site, sys
if site.ENABLE_USER_SITE and (folder := site.getusersitepackages()) not in sys.path:
    os.makedirs(folder, exist_ok=True)
    system = [index for index, path in enumerate(sys.path) if path.endswith("-packages")]
    sys.path.insert(system[0] if system else len(sys.path), folder)
"""
# ipykernel pauses before each reply, for clients that take a reply for the end of the output.
_REPLY_AT_ONCE = "get_ipython().kernel._execute_sleep = 0"


def quietly(code: str, expressions: dict[str, str] | None = None) -> Message:
    """An `execute_request` that leaves no trace in the history."""
    return {
        "code": code,
        "silent": True,
        "store_history": False,
        "user_expressions": expressions or {},
        "allow_stdin": False,
        "stop_on_error": False,
    }


class Run:
    """`status` ends as `ok`, `error`, `died`, or `dropped` if the code never began."""

    allows_input = False
    # Code that runs unseen: once in the kernel's life, and just before and after this run.
    prelude = before = after = ""

    def __init__(self, code: str, outputs: Outputs) -> None:
        self.code = code
        self.outputs = outputs
        self.execution_count: int | None = None
        self.status: asyncio.Future[str] = asyncio.get_running_loop().create_future()

    def on_begin(self) -> None:
        pass

    def on_count(self) -> None:
        pass

    def on_end(self, status: str, reply: Message) -> None:
        """Called before the next run begins."""
        self.status.set_result(status)


class _Exchange:
    """What has been heard of the run in progress."""

    def __init__(self, run: Run, request_id: str) -> None:
        self.run = run
        self.request_id = request_id
        self.reply: Message | None = None
        self.is_idle = False
        self.announced_at: float | None = None
        self.wants_interrupt = False
        self.question: Received | None = None
        self.news = asyncio.Event()

    async def wait(self) -> Message:
        with suppress(TimeoutError):
            while self.reply is None or not self.is_idle:
                half_over = self.is_idle or self.reply is not None
                self.news.clear()
                async with asyncio.timeout(SILENCE_S if half_over else None):
                    await self.news.wait()
        return self.reply or {}


class Kernel:
    def __init__(
        self,
        choose: Callable[[], tuple[Spec, str | None, dict[str, str]]],
        on_change: Callable[[], None] = lambda: None,
        as_root: bool = False,
    ) -> None:
        """`choose` gives the kernel to start, its folder and its variables."""
        self.spec: Spec | None = None
        self.info: Message = {}
        self.problem: str | None = None
        self.queue: deque[Run] = deque()
        self.has_run = False
        self._choose = choose
        self._as_root = as_root
        self._on_change = on_change
        self._life: asyncio.Task[None] | None = None
        self._ending: asyncio.Task[None] | None = None
        self._live: tuple[KernelProcess, Channels] | None = None
        self._exchange: _Exchange | None = None
        self._router = Router()
        self._work = asyncio.Event()
        self._settled = asyncio.Event()
        self._farewell_s = self._questions = 0

    @property
    def state(self) -> str:
        if not self._life:
            return "dead" if self.problem else "off"
        return "starting" if not self._live else "busy" if self._exchange or self.queue else "idle"

    @property
    def running(self) -> Run | None:
        return self._exchange.run if self._exchange else None

    @property
    def question(self) -> Message | None:
        """The `input_request` that waits for an answer."""
        return (
            self._exchange.question.content if self._exchange and self._exchange.question else None
        )

    def start(self) -> None:
        if not self._life:
            self.problem, self.has_run = None, False
            self._settled.clear()
            self._life = run_in_background(self._lead_life(self._ending))
            self._on_change()

    async def started(self) -> None:
        """Or failed to."""
        if self._life:
            await self._settled.wait()

    def stop(self) -> None:
        if self._life:
            self._life.cancel()
            self._close("The kernel was stopped.")
        self.problem = None
        self._on_change()

    def submit(self, run: Run) -> None:
        self.start()
        self.has_run = True
        self.queue.append(run)
        self._work.set()
        self._on_change()

    def drop(self, runs: list[Run]) -> None:
        for run in runs:
            self.queue.remove(run)
            run.on_end("dropped", {})
        self._on_change()

    def interrupt(self) -> None:
        """The run in progress only."""
        # A question may be stuck in the user's own `__repr__`, with cells behind it.
        if self._questions:
            self._signal()
        if not (exchange := self._exchange):
            return
        loop = asyncio.get_running_loop()
        # Until the kernel is inside the cell, it ignores the signal.
        exchange.wants_interrupt = exchange.announced_at is None
        if exchange.announced_at is None or exchange.reply is not None:
            return
        if loop.time() < (inside := exchange.announced_at + _ENTERING_S):
            loop.call_at(inside + 0.001, self._interrupt_if_running, exchange)
        else:
            self._signal()

    def _signal(self) -> None:
        if self._live and self.spec and self.spec.interrupts_by_message:
            self._live[1].send("control", "interrupt_request", {})
        elif self._live:
            self._live[0].interrupt()

    def answer(self, value: str) -> None:
        if not (exchange := self._exchange) or not exchange.question or not self._live:
            raise StreamError("no_input_wanted", "The kernel is not waiting for input.")
        question, exchange.question = exchange.question, None
        self._live[1].send("stdin", "input_reply", {"value": value}, question.header)
        shown = "········" if question.content.get("password") else value
        exchange.run.outputs.write("stdout", f"{question.content.get('prompt', '')}{shown}\n")

    async def ask(self, kind: str, content: Message) -> Message:
        """Empty unless the kernel is idle: the question would have to wait for the whole cell."""
        if not self._live or self._exchange:
            return {}
        self._questions += 1
        try:
            return await self._live[1].ask(kind, content)
        finally:
            self._questions -= 1

    async def _lead_life(self, predecessor: asyncio.Task[None] | None) -> None:
        process = KernelProcess()
        channels = Channels(process.key, self._hear)
        try:
            if predecessor:  # Its memory and its ports may be needed.
                await asyncio.wait([predecessor])
            self.spec, cwd, env = self._choose()
            await process.start(self.spec, cwd, env, self._as_root)
            serving = asyncio.create_task(self._serve(process, channels))
            try:
                either: list[asyncio.Future[None] | asyncio.Future[int]]
                either = [serving, process.process.exited]
                await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
                if not process.process.exited.done():
                    serving.result()
                cause = await process.cause_of_death()
            finally:
                serving.cancel()
            self._die(cause)
        except StreamError as error:
            self._die(error.detail)
        except Exception as error:
            self._die(f"The kernel could not be run: {error}")
        except asyncio.CancelledError:
            if hasattr(process, "process"):
                # An idle kernel gets the chance to close its files.
                channels.send("control", "shutdown_request", {"restart": False})
                await asyncio.wait([process.process.exited], timeout=self._farewell_s)
        finally:
            channels.close()
            await process.end()

    async def _serve(self, process: KernelProcess, channels: Channels) -> None:
        try:
            async with asyncio.timeout(START_S):
                self.info = await channels.open(process.ports)
                if self.info.get("implementation") == "ipython":
                    setting_up = f"exec({_SEE_NEW_PACKAGES!r}, {{}}); {_REPLY_AT_ONCE}"
                    await channels.ask("execute_request", quietly(setting_up))
        except TimeoutError:
            raise StreamError(
                "cannot_start", f"The kernel gave no answer in {START_S} s."
            ) from None
        self._live, self._router = (process, channels), Router()
        self._settled.set()
        preludes: set[str] = set()
        while True:
            self._on_change()
            while not self.queue:
                self._work.clear()
                await self._work.wait()
            run = self.queue.popleft()
            run.on_begin()
            # The kernel takes requests in order, so these need no waiting for.
            for code in filter(None, (*{run.prelude} - preludes, run.before)):
                channels.send("shell", "execute_request", quietly(code))
            preludes.add(run.prelude)
            request = quietly(run.code) | {"silent": False, "store_history": True}
            request["allow_stdin"] = run.allows_input
            self._exchange = _Exchange(run, channels.send("shell", "execute_request", request))
            self._router.outputs[self._exchange.request_id] = run.outputs
            process.note_alive()
            self._on_change()
            reply = await self._exchange.wait()
            self._exchange = None
            if run.after:
                channels.send("shell", "execute_request", quietly(run.after))
            run.execution_count = count_in(reply) or run.execution_count
            run.on_end("ok" if reply.get("status") == "ok" else "error", reply)

    def _hear(self, message: Received) -> None:
        self._router.take(message)
        if not (exchange := self._exchange) or message.parent_id != exchange.request_id:
            return
        exchange.news.set()
        if message.kind == "execute_reply":
            exchange.reply = message.content
        elif message.kind == "status" and message.content.get("execution_state") == "idle":
            exchange.is_idle = True
        elif message.kind == "input_request":
            exchange.question = message
            self._on_change()
        elif message.kind == "execute_input":
            exchange.run.execution_count = count_in(message.content)
            exchange.run.on_count()
        # ipykernel says that it is busy while it still ignores the signal.
        is_early = message.kind == "status" and self.info.get("implementation") == "ipython"
        if exchange.announced_at is None and not is_early:
            exchange.announced_at = asyncio.get_running_loop().time()
            if exchange.wants_interrupt:
                self.interrupt()

    def _interrupt_if_running(self, exchange: _Exchange) -> None:
        if self._exchange is exchange:
            self.interrupt()

    def _die(self, cause: str) -> None:
        # If it died as it started, the first in line is the one to show why.
        if not self._exchange and self.queue:
            self._exchange = _Exchange(self.queue.popleft(), "")
            self._exchange.run.on_begin()
        self.problem = cause
        self._close(cause)

    def _close(self, cause: str) -> None:
        self._farewell_s = FAREWELL_S if self._live and not self._exchange else 0
        exchange, self._exchange = self._exchange, None
        self._ending, self._life, self._live = self._life, None, None
        self._settled.set()
        if exchange:
            exchange.run.outputs.add(error_output("KernelDied", cause, [cause]), len(cause))
            exchange.run.on_end("died", {})
        self.drop(list(self.queue))
