"""The proxy that serves sandboxes' ports, each on its own origin. It does not go through Django."""
