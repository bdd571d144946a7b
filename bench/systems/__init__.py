"""What is measured: Forkyard and each peer, started privately and driven as users would."""
