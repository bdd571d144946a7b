"""Work on many files at once: glob, search, replace and zip.

The agent imports only `operations` and `forking`. The rest runs in a child process for each call.
"""
