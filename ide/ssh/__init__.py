"""The SSH endpoint: a process of its own, which reaches sandboxes as the web process does."""
