"""Sandbox disks, and the copy-on-write pool that holds them."""
