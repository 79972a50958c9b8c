"""`make numbers`: different games that can be solved, drawn at random."""
