"""`sweep serve`: the pages and their API. Its routes are public, and these modules are private.

A module for each page holds its routes. They call the same code as the commands do, so no rule of
a puzzle is here, or in the pages' scripts.
"""
