"""The one way in for users' files. It knows no puzzle.

`sources` turns paths, folders, globs, URLs and stdin into files, and `files` turns a file into
bytes or text. `pieces` lets several workers share the lines of one file, and `records` its rows.
`changes` tells whether a file is still the one that a run began with.
"""
