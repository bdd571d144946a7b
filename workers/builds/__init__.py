"""Building templates and setting new sandboxes up. All that they run, runs inside a sandbox."""
