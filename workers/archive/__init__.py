"""Disk images in an object store, as deduplicated chunks and a manifest."""
