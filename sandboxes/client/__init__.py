"""Talking to the agent in a running sandbox."""
