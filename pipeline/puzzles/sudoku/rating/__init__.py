"""How hard a 9×9 puzzle is for a person, and the steps that solve it."""
