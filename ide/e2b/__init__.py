"""E2B's APIs, translated to Forkyard's actions so that E2B's own SDKs work unchanged."""
