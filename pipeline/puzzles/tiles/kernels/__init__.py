"""The compiled loops of tiles, and the masks that they read."""
