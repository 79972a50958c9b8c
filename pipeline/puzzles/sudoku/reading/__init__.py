"""Reads puzzles from files as they are found in the wild.

`formats` lists the formats, in the order in which a file's first lines are tried against them.
Each has a rule that recognises it, and a function that finds the puzzles in its lines.

    survey   files -> their layouts -> shards             when a run is planned
    pages    a piece of a file -> arrays of puzzles       on a worker
             (`parquet` and `npy` are not text, and are told by their first bytes)
    formats  -> json_text, opensudoku, tables, pencil_grids, views, text
    text     -> lines (classifies them), blocks and cutting (rows -> grids)
    notation text -> cells -> a puzzle
"""
