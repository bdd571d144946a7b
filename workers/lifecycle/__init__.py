"""What a host does for each kind of operation.

The caller holds the sandbox's lease. Any handler may be cut short and run again.
"""
