"""Forkyard's settings, command line and supervisor."""
