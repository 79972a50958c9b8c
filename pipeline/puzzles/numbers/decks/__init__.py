"""Which large tiles make the best game: every deck, counted."""
