"""The database's index of the objects in the archive store."""
