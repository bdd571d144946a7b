"""The agent's side of each job. Every one ends with a message of the type `end`."""

from guest import confinement, paths, users
from guest.errors import from_os_error
from guest.files import saving
from guest.files.identity import as_user
from guest.project import forking
from guest.protocol import Message, Stream, StreamError


async def _read(stream: Stream, job: str, path: str, user: str, options: Message) -> None:
    where = {"top": paths.resolve(path), "allows": confinement.current().allows}
    await forking.run(stream, users.look_up(user), job, options | where)


async def glob(stream: Stream, path: str, user: str, **options: object) -> None:
    await _read(stream, "listing.glob", path, user, options)


async def names(stream: Stream, path: str, user: str, **options: object) -> None:
    await _read(stream, "listing.names", path, user, options)


async def search(stream: Stream, path: str, user: str, **options: object) -> None:
    await _read(stream, "searching.search", path, user, options)


async def pack_zip(stream: Stream, path: str, user: str, **options: object) -> None:
    await _read(stream, "zipping.pack", path, user, options)


async def replace(stream: Stream, user: str, **options: object) -> None:
    """The child works out each file's content. The agent saves it, in turn with all other saves."""
    account = users.look_up(user)
    content = bytearray()

    async def on_item(item: bytes | Message) -> None:
        if isinstance(item, bytes):
            content.extend(item)
            return
        if item.get("replaced"):
            item |= await _save(item["path"], account, bytes(content), item["etag"])
            content.clear()
        await stream.send(item)

    await forking.run(stream, account, "replacing.replace", options, on_item)


async def _save(path: str, user: users.User, content: bytes, etag: str) -> Message:
    try:
        saved = await as_user(user, saving.save, paths.resolve(path), user, content, [etag], False)
    except (OSError, StreamError) as error:
        return skipped(path, error)
    return {"etag": saved["etag"]}


def skipped(path: str, error: OSError | StreamError) -> Message:
    problem = from_os_error(error, path) if isinstance(error, OSError) else error
    reason = {"code": problem.code, "detail": problem.detail}
    return {"type": "file", "path": path, "replaced": 0, "etag": None, "skipped": reason}
