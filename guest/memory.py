"""What holds the sandbox's memory, and how often it has run out."""

import os

from guest import cgroup, processes, users
from guest.files.identity import as_user
from guest.pipes import read_small_file
from guest.protocol import Message, Stream

_LISTED = 5


async def report(stream: Stream) -> Message:
    # In a thread: reading about a process can wait on it, when memory is short.
    largest = await as_user(users.with_id(0), _largest)
    return {"oom_kills": cgroup.oom_kills(), "largest": largest}


def _largest() -> list[Message]:
    page, sizes = os.sysconf("SC_PAGE_SIZE"), []
    for pid in processes.list_pids():
        # Less what is backed by files, which gives way when need be.
        if len(pages := read_small_file(f"/proc/{pid}/statm").split()) > 2:
            sizes.append((max(int(pages[1]) - int(pages[2]), 0) * page, pid))
    others = [(size, pid) for size, pid in sizes if pid not in (1, os.getpid())]
    return [
        {"pid": pid, "program": _program(pid), "bytes": size}
        for size, pid in sorted(others, reverse=True)[:_LISTED]
    ]


def _program(pid: int) -> str:
    first, *rest = read_small_file(f"/proc/{pid}/cmdline").split("\0")
    line = " ".join([os.path.basename(first), *rest]).strip()
    return line[:120].encode(errors="replace").decode()
