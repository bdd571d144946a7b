"""The read-only parts of a sandbox: its template image and the guest bundle."""
