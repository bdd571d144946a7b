"""The domain: what a sandbox is, who may use it, and the actions that change it."""
