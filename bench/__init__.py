"""Forkyard beside its peers, in one run. docs/performance.md gives the method."""
