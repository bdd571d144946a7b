"""What a sandbox may reach, what it has reached, and its neighbours in a private network."""
