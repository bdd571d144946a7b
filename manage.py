#!/usr/bin/env python3
"""Forkyard's server commands, and Django's own."""

import os
import sys
from pathlib import Path

if __name__ == "__main__":
    venv_python = Path(__file__).resolve().parent / ".venv/bin/python"
    if sys.prefix == sys.base_prefix and venv_python.exists():
        os.execv(venv_python, [str(venv_python), *sys.argv])

    from forkyard.cli import manage

    manage()
