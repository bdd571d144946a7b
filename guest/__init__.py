"""The agent that runs as PID 1 inside a sandbox, and the protocol that it speaks.

Only the standard library may be imported here: the agent brings its own small Python.
"""
