"""Jupyter kernels, and the notebooks and code contexts that run on them. A sidecar."""

USER = "user"
# Short-lived, so not on the disk, where a fork would inherit them.
CONNECTION_FILES = "/dev/shm/forkyard-kernel-"
