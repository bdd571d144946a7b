"""Thin wrappers over the kernel features that a host uses."""
