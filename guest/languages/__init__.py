"""Language servers and formatters: which one fits a file, and running it."""

# The exit code of a server that was ended so that a new one would see what has been installed.
PACKAGES_CHANGED = 75
