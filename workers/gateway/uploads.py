"""Takes an image archive from a web process, and keeps it for the build on this host."""

import asyncio
import os

from forkyard.config import checked_id, config
from guest.protocol import Stream, StreamError


async def receive(build_id: str, stream: Stream) -> None:
    path = config().uploads_dir / checked_id(build_id)
    try:
        path.parent.mkdir(mode=0o700, exist_ok=True)
        with path.open("xb") as file:
            try:
                while isinstance(data := await stream.receive(), bytes):
                    await asyncio.to_thread(file.write, data)
                file.flush()
                await asyncio.to_thread(os.fsync, file.fileno())
                await stream.send({})
                # The web process says so once the build is in the database.
                if await stream.receive() != {"is_wanted": True}:
                    path.unlink()
            except BaseException:
                path.unlink()
                raise
    except OSError as error:
        stream.close(StreamError("disk_full", f"The host could not keep it: {error.strerror}."))
    except StreamError:
        pass
    finally:
        stream.close()
