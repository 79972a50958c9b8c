"""Which solutions a summary shows, and how several drawings share a terminal."""

from collections.abc import Iterator, Sequence

MAX_SHOWN_IN_FULL = 10

_WIDTH = 80
_GAP = " " * 4


def example_count(solutions: int) -> int:
    """All of a few solutions, and one of more."""
    return solutions if solutions <= MAX_SHOWN_IN_FULL else 1


def in_rows(drawings: Sequence[Sequence[str]]) -> Iterator[str]:
    """Drawings of one height, as many side by side as fit, with an empty line between rows."""
    width = max(len(line) for drawing in drawings for line in drawing)
    across = max(1, (_WIDTH + len(_GAP)) // (width + len(_GAP)))
    for first in range(0, len(drawings), across):
        if first:
            yield ""
        for lines in zip(*drawings[first : first + across], strict=True):
            yield _GAP.join(line.ljust(width) for line in lines).rstrip()
