"""WebSockets for browsers and programs. Their messages are in docs/guest-protocol.md."""
