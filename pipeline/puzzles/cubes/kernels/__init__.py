"""The compiled loops of cubes."""
