"""The one way in for users' files. It knows no puzzle.

    source -> Location -> bytes -> text -> records -> a puzzle's cell parser
           sources     files    text    records

`splitting` shares a file among workers, whatever its format.
"""
