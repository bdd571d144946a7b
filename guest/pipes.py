"""Waiting on non-blocking file descriptors. Each has one reader and one writer at a time."""

import asyncio
import os


async def read(fd: int, size: int) -> bytes:
    loop = asyncio.get_running_loop()
    while True:
        try:
            return os.read(fd, size)
        except BlockingIOError:
            ready = asyncio.Event()
        loop.add_reader(fd, ready.set)
        try:
            await ready.wait()
        finally:
            loop.remove_reader(fd)


async def write(fd: int, data: bytes) -> None:
    loop = asyncio.get_running_loop()
    while data:
        try:
            data = data[os.write(fd, data) :]
            continue
        except BlockingIOError:
            ready = asyncio.Event()
        loop.add_writer(fd, ready.set)
        try:
            await ready.wait()
        finally:
            loop.remove_writer(fd)


def read_small_file(path: str) -> str:
    """Read a system file, or nothing if it is missing. Never blocks, whatever took its place."""
    try:
        fd = os.open(path, os.O_RDONLY | os.O_NONBLOCK | os.O_NOCTTY)
    except OSError:
        return ""
    try:
        return os.fsdecode(os.read(fd, max(4096, min(os.fstat(fd).st_size, 16 * 1024 * 1024))))
    except OSError:
        return ""
    finally:
        os.close(fd)
