"""The web process: Daphne with bounded buffers, and the way from it into Django."""
