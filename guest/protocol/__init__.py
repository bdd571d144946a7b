"""Many flow-controlled streams over one byte stream. See docs/guest-protocol.md."""

from guest.protocol.frames import CHUNK, VERSION, WINDOW, Message, StreamError
from guest.protocol.link import Link
from guest.protocol.stream import Stream

__all__ = ["CHUNK", "VERSION", "WINDOW", "Link", "Message", "Stream", "StreamError"]
