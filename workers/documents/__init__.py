"""Text files that people edit together. One process holds a host's documents.

It is apart from the gateway because it parses what clients send with native code, and apart
from the web processes because each document needs one authority.
"""
