"""A sandbox host: everything here runs as root, except the gateway."""
