"""The admin area: users, quotas, hosts, sandboxes, usage and the audit log."""
