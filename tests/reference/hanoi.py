"""Hanoi, by the textbook recursion, and a referee that plays moves on real rods."""

import functools


def moves(disks, rods=3):
    """Each move from rod A to the last, as (disk, from, to)."""
    first, *spares, last = "ABCDEFGH"[:rods]
    return shift(list(range(1, disks + 1)), first, last, spares)


def shift(disks, source, target, spares):
    if len(disks) == 1:
        yield disks[0], source, target
        return
    parking, *others = sorted(spares)
    parked = min(range(1, len(disks)), key=lambda count: cost(len(disks), len(spares), count))
    yield from shift(disks[:parked], source, parking, [*others, target])
    yield from shift(disks[parked:], source, target, others)
    yield from shift(disks[:parked], parking, target, [*others, source])


def cost(disks, spares, parked):
    return 2 * fewest(parked, spares) + fewest(disks - parked, spares - 1)


@functools.cache
def fewest(disks, spares):
    if disks == 1:
        return 1
    if not spares:
        return float("inf")
    return min(cost(disks, spares, parked) for parked in range(1, disks))


def move_on_three_rods(disks, number):
    """One move, from the binary digits of its number."""
    rods = "ABC" if disks % 2 else "ACB"
    disk = (number & -number).bit_length()
    return disk, rods[(number & number - 1) % 3], rods[((number | number - 1) + 1) % 3]


def play(disks, played, start="A"):
    """The rods that hold disks after these moves, bottom disk first. An illegal move raises."""
    rods = {name: [] for name in "ABCDEFGH"} | {start: list(range(disks, 0, -1))}
    for disk, source, target in played:
        if rods[source][-1:] != [disk] or min(rods[target], default=disks + 1) <= disk:
            raise ValueError(f"disk {disk} can't go from {source} to {target}")
        rods[target].append(rods[source].pop())
    return {name: stack for name, stack in rods.items() if stack}
