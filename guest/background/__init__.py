"""Processes that belong to the agent, with output that any caller can rejoin."""
