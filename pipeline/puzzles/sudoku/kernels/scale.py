"""The techniques that people use, and the levels that they make. Numba is not imported here."""

from enum import IntEnum


class Technique(IntEnum):
    """Each stands for its rating on Sudoku Explainer's scale, in tenths.

    Direct claiming (1.9) is never the easiest: if one line of a band claims a digit for one box,
    and that leaves it one place in another line, the third box points at the third line.
    """

    NONE = 0
    FULL_HOUSE = 10
    HIDDEN_SINGLE_IN_A_BOX = 12
    HIDDEN_SINGLE_IN_A_LINE = 15
    DIRECT_POINTING = 17
    DIRECT_HIDDEN_PAIR = 20
    NAKED_SINGLE = 23
    DIRECT_HIDDEN_TRIPLE = 25
    POINTING = 26
    CLAIMING = 28
    NAKED_PAIR = 30
    X_WING = 32
    HIDDEN_PAIR = 34
    NAKED_TRIPLE = 36
    SWORDFISH = 38
    HIDDEN_TRIPLE = 40
    XY_WING = 42
    XYZ_WING = 44
    BEYOND = 255
    """What a puzzle needs if these are not enough."""

    @property
    def rating(self) -> float:
        return float("nan") if self is Technique.BEYOND else self / 10

    @property
    def words(self) -> str | None:
        if self in (Technique.NONE, Technique.BEYOND):
            return None
        if self.name.endswith("_WING"):
            return self.name.replace("_WING", "-wing")
        return self.name.lower().replace("_", " ")

    @property
    def level(self) -> str:
        return next(name for name, ratings in LEVELS.items() if self in ratings)


LEVELS = {
    "easy": range(Technique.DIRECT_POINTING),
    "medium": range(Technique.DIRECT_POINTING, Technique.POINTING),
    "hard": range(Technique.POINTING, Technique.XYZ_WING + 1),
    "expert": range(Technique.XYZ_WING + 1, Technique.BEYOND + 1),
}
