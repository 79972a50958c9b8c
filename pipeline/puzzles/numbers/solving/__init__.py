"""One round, solved in plain Python, with no cluster and no compiled code."""
