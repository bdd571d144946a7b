"""Rosters and gradebooks as teachers bring them. Bytes in and out: no models, no I/O."""
