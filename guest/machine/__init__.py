"""Process 1 of a microVM. It does there what the host does for a container, and runs the agent."""

MODULES = "/modules"
VSOCK_PORT = 52
# Of what a host and this package say to each other. Saved memory holds the package as it was.
VERSION = 1
# What a channel of the wire leads to.
AGENT, CONTROL = 0, 1
# A layer is known by this field of its superblock.
EXT4_UUID_AT = 0x468
