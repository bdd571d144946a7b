"""Backing up a whole installation, and restoring it into an empty one. See docs/backup.md."""
