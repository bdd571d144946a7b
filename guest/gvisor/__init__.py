"""What the agent does only under gVisor, whose kernel lacks some things that Linux has."""
