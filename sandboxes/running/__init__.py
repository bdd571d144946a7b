"""Run: how a project is started, whether that is guessed or configured."""
