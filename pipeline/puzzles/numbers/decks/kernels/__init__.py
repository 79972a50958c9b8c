"""Compiled code that counts the targets that selections reach."""
