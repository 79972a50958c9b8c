"""The searches of the numbers game, and the files of games that two of them read."""
