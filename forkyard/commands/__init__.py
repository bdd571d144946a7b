"""The commands that call a server: they need no root, and none of the server's packages."""
