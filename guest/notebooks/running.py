"""Running code for the API, with its outputs collected or streamed as JSON lines."""

import asyncio
from collections import deque
from contextlib import suppress

from guest.commands import whole_input
from guest.notebooks import contexts, exact_json, variables
from guest.notebooks.kernel import Kernel, Run
from guest.notebooks.notebook import open_notebook
from guest.notebooks.outputs import Outputs, mapping, rich_output, stream_output
from guest.protocol import Message, Stream, StreamError
from guest.tasks import race, run_in_background

MAX_TEXT = 4 * 1024 * 1024
MAX_RICH_BYTES = 16 * 1024 * 1024
# Code may catch an interrupt, and a library may be slow to notice one.
INTERRUPTS, INTERRUPT_GRACE_S = 3, 1.5


class _Collected(Outputs):
    max_text = MAX_TEXT
    max_rich_bytes = MAX_RICH_BYTES

    @staticmethod
    def join(old: str, new: str) -> str:
        """A program wants what was written, not what a screen would show."""
        return old + new


class _Streamed(Outputs):
    """Keeps only what is unsent. A kernel cannot be made to wait for a slow reader."""

    def __init__(self) -> None:
        super().__init__()
        self.news = asyncio.Event()
        self._unsent: deque[bytes] = deque()
        self._unsent_size = 0
        self._lost = False

    @property
    def truncated(self) -> bool:
        return self._lost

    def clear(self, wait: bool = False) -> None:
        self._emit({"type": "clear_output", "wait": wait})

    def write(self, name: str, text: str) -> None:
        for start in range(0, len(text), MAX_TEXT):
            self.add(stream_output(name, text[start : start + MAX_TEXT]), 1)

    def add(self, output: Message, size: int, display_id: str | None = None) -> None:
        if not size:
            self._lost = True
            return
        if display_id:
            self._display_ids[display_id] = []
        self._emit({"type": "output", "output": output, "display_id": display_id})

    def update(self, display_id: str, output: Message, size: int) -> None:
        if display_id in self._display_ids:
            output = rich_output("display_data", output)
            self._emit({"type": "update_display", "output": output, "display_id": display_id})

    def take_lines(self) -> bytes:
        lines = b"".join(self._unsent)
        self._unsent, self._unsent_size = deque(), 0
        self.news.clear()
        return lines

    def _emit(self, event: Message) -> None:
        line = exact_json.line(event)
        is_error = mapping(event.get("output")).get("output_type") == "error"
        if self._unsent_size + len(line) > MAX_RICH_BYTES * (1 + is_error):
            self._lost = True
        else:
            self._unsent.append(line)
            self._unsent_size += len(line)
            self.news.set()


class _CodeRun(Run):
    timed_out = False

    def on_end(self, status: str, reply: Message) -> None:
        for payload in map(mapping, reply.get("payload") or []):
            if payload.get("source") == "page":
                output = rich_output("display_data", payload)
                self.outputs.add(output, len(str(output)))
        super().on_end(status, reply)

    async def supervise(self, kernel: Kernel, timeout_s: float, caller: Stream | None) -> None:
        """Until it ends or ignores its interrupts. The clock starts once the kernel is up.

        The time is also up once `caller` closes.
        """

        async def wait() -> None:
            await kernel.started()
            await asyncio.wait([self.status], timeout=timeout_s)

        await (race(wait(), caller.wait_closed()) if caller else wait())
        self.timed_out = not self.status.done()
        if self in kernel.queue:
            kernel.drop([self])
        for _ in range(INTERRUPTS):
            if not self.status.done():
                kernel.interrupt()
                await asyncio.wait([self.status], timeout=INTERRUPT_GRACE_S)


async def run(
    stream: Stream,
    code_size: int,
    context: str | None,
    kernel: str | None,
    notebook: str | None,
    env: dict[str, str],
    timeout_s: float,
    streamed: bool,
    own_env: dict[str, str],
    preludes: dict[str, str],
    ends_with_caller: bool,
    as_root: bool,
) -> None:
    """Sends a message when the code is queued, then lines, of which the last is the `result`."""
    code = (await whole_input(stream, code_size)).decode()
    if notebook is None:
        found = contexts.for_run(context, kernel, env, as_root)
        context, target, language = found.name, found.kernel, found.spec.language.lower()
    else:
        target, language = (await open_notebook(notebook, env)).kernel, "a notebook"
    outputs = _Streamed() if streamed else _Collected()
    job = _CodeRun(code, outputs)
    job.prelude = preludes.get(language, "")
    if own_env:
        job.before, job.after = variables.for_one_run(language, own_env)
    target.submit(job)
    # In the background, so that the timeout holds even if the caller goes away.
    caller = stream if ends_with_caller else None
    supervising = run_in_background(job.supervise(target, timeout_s, caller))
    if isinstance(outputs, _Streamed):
        await stream.send({})
        supervising.add_done_callback(lambda _: outputs.news.set())
        while not supervising.done():
            await outputs.news.wait()
            await stream.send_chunked(outputs.take_lines())
        lines = [outputs.take_lines()]
    else:
        await asyncio.wait([supervising])
        items = (item for item in outputs.items if item.get("text") != "")
        lines = [exact_json.line({"type": "output", "output": item}) for item in items]
    status = job.status.result() if job.status.done() else "running"
    if status == "dropped":
        raise _never_ran(job.timed_out, target)
    result = {
        "type": "result",
        "status": status,
        "context": context,
        "execution_count": job.execution_count,
        "timed_out": job.timed_out,
        "truncated": outputs.truncated,
    }
    with suppress(StreamError):
        await stream.send_chunked(b"".join([*lines, exact_json.line(result)]))


def _never_ran(timed_out: bool, kernel: Kernel) -> StreamError:
    if timed_out:
        detail = "Earlier code was still running at the timeout. Wait, interrupt it, or restart."
        return StreamError("context_busy", f"The code did not run. {detail}")
    return StreamError(
        "kernel_died", f"The code did not run. {kernel.problem or 'It was stopped.'}"
    )
