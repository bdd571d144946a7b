"""A link that is dialled when it is needed, and again after it drops."""

import asyncio
from collections.abc import Awaitable, Callable

from guest.protocol.link import Link

RETRY_PAUSE_S = 0.05


async def _connect_to_path(path: str, make_link: Callable[[], Link]) -> Link:
    return (await asyncio.get_running_loop().create_unix_connection(make_link, path))[1]


class Dialer:
    def __init__(
        self,
        address: str,
        make_link: Callable[[], Link],
        retry_s: float = 0,
        connect: Callable[[str, Callable[[], Link]], Awaitable[Link]] = _connect_to_path,
    ) -> None:
        self._address = address
        self._connect = connect
        self._make_link = make_link
        self._retry_s = retry_s
        self._link: Link | None = None
        self._dialling = asyncio.Lock()

    @property
    def live_link(self) -> Link | None:
        return self._link if self._link and not self._link.error else None

    @property
    def idle(self) -> bool:
        return not self.live_link and not self._dialling.locked()

    async def link(self) -> Link:
        """Raises OSError if nobody listens, after trying for `retry_s` seconds."""
        if link := self.live_link:
            return link
        loop = asyncio.get_running_loop()
        deadline = loop.time() + self._retry_s
        async with self._dialling:
            while not (link := self.live_link):
                # Those ahead in the line have just tried for as long.
                if self._retry_s and loop.time() > deadline:
                    raise TimeoutError
                try:
                    self._link = await self._connect(self._address, self._make_link)
                    return self._link
                except OSError:
                    if loop.time() >= deadline:
                        raise
                await asyncio.sleep(RETRY_PAUSE_S)
        return link
