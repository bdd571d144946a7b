"""A sandbox's files beside a checkpoint's: what changed, a file's diff, and bringing one back.

`before` is always a reader of the checkpoint, and `after` the sandbox itself.
"""
