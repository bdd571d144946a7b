"""What a host does because there are others, or because it may be lost."""
