"""Saves where a draft needs a name, as it does on overlayfs before Linux 6.10."""

import asyncio
import errno
import os

import pytest

from guest.files import saving
from guest.protocol import Stream, frames
from tests.support.server import eventually

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="Acting as a user takes root.")


@pytest.fixture(autouse=True)
def old_kernel(monkeypatch):
    real_open = os.open

    def open_without_tmpfile(path, flags, *args, **options):
        if flags & os.O_TMPFILE == os.O_TMPFILE:
            raise OSError(errno.EOPNOTSUPP, "Operation not supported")
        return real_open(path, flags, *args, **options)

    monkeypatch.setattr(os, "open", open_without_tmpfile)


@pytest.mark.parametrize(("last_frame", "content"), [(frames.END, "new"), (frames.CLOSE, "old")])
async def test_a_named_draft_is_committed_or_removed(tmp_path, last_frame, content):
    file = tmp_path / "f"
    file.write_text("old")
    file.chmod(0o751)
    stream = Stream(write=lambda *frame: None, forget=lambda: None, link_backlog=int)
    stream.frame_received(frames.DATA, b"new")
    save = asyncio.create_task(saving.write(stream, str(file), "root", None, must_be_new=False))
    [draft] = await asyncio.to_thread(eventually, lambda: list(tmp_path.glob(".forkyard-*")))
    assert draft.stat().st_mode & 0o777 == 0o600
    stream.frame_received(last_frame, b"")
    await save
    assert (os.listdir(tmp_path), file.read_text()) == (["f"], content)
    assert file.stat().st_mode & 0o777 == 0o751
