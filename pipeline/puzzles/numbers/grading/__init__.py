"""Finds the answer in a text, parses it and judges it."""
