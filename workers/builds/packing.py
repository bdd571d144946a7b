"""From a builder's tar stream to a template image."""

import os
import subprocess
from contextlib import suppress

from forkyard.config import MIB, config
from forkyard.privileges import SYSTEM_PATH, python
from sandboxes.errors import Problem
from workers.builds.guest import Guest
from workers.images import templates
from workers.linux import files, loop, programs

# Format 1: an overlay's lower layer, in which a character device 0:0 marks a deletion.
LAYER_LABEL = "forkyard-layer-1"


def make_image(guest: Guest, version: str, folder: str | None) -> None:
    """Of `folder` in the builder, or else of what differs from the images that it is shown.

    The image is sparse. Its size is the limit, and it takes only the room that it fills.
    """
    image, limit = templates.image_path(version), config().max_template_mb * MIB
    with files.replacing(image) as partial:
        partial.touch(mode=0o600)
        os.truncate(partial, limit + limit // 8)
        programs.run(
            *("mkfs.ext4", "-q", "-F", "-L", templates.FORMAT_LABEL if folder else LAYER_LABEL),
            *("-b", str(loop.BLOCK_SIZE), "-I", "256", "-i", "8192", "-m", "0"),
            *("-O", "sparse_super2,^has_journal,^resize_inode", "-E", "lazy_itable_init", partial),
        )
        command = [*python("workers.images.filling"), str(partial), str(limit)]
        pipe = subprocess.PIPE
        with subprocess.Popen(
            command, stdin=pipe, stderr=pipe, env={"PATH": SYSTEM_PATH}
        ) as filler:
            assert filler.stdin is not None
            try:
                # It says why it left.
                with suppress(BrokenPipeError):
                    guest.call("image.pack", take=filler.stdin.write, folder=folder)
            except BaseException:
                filler.kill()
                raise
            finally:
                complaint = filler.communicate()[1].decode(errors="replace").strip()
        loop.wait_released(partial)
        if filler.returncode != 0:
            code, _, detail = complaint.rpartition("\n")[2].partition(": ")
            if code in ("template_too_large", "unpack_failed", "damaged_tar", "not_a_tar"):
                raise Problem(code, detail, 422)
            raise OSError(f"Its image could not be filled: {complaint[-500:]}")
        partial.chmod(0o400)
