"""The typed, async way to use a running sandbox: `commands`, `files`, `terminals`, `watches`.

Callers check access first. Every reply is validated, because the agent shares the sandbox with
whatever runs there, and every failure is raised as a `sandboxes.errors.Problem`.
"""
