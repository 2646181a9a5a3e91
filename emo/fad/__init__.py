"""The Fréchet Audio Distance between sets of music, and how far to trust it."""
