#!/usr/bin/env python
"""Forkyard's server commands, and Django's own."""

from forkyard.cli import manage

if __name__ == "__main__":
    manage()
