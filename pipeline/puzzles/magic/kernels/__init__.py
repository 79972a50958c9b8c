"""The compiled loops of magic squares."""
