"""File operations, each done off the event loop with the rights of a chosen user."""
