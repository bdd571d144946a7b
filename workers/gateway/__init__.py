"""The gateway carries bytes between the web app and the sandboxes of one host."""
