"""Counts, shares, lists, sizes and times as messages give them."""

import difflib
from collections.abc import Collection, Iterable

_PRECISE_BELOW_SECONDS = 120
_MILLION_YEARS = 3.2e13


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """`1 shard`, `1,024 shards`."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def percent(share: float) -> str:
    """`91.22%`. Only all is 100% and only none is 0%, since that is what people look for."""
    if 0 < share < 0.00005:
        return "<0.01%"
    return ">99.99%" if 0.99995 <= share < 1 else f"{share:.2%}"


def listed(items: Iterable[object], most: int = 6) -> str:
    """`100, 102 and 104`."""
    words = [str(item) for item in items]
    if len(words) > most:
        words[most - 1 :] = [f"{len(words) - most + 1:,} more"]
    return _joined(words, "and")


def either(items: Iterable[object]) -> str:
    """`4, 6 or 9`."""
    return _joined([str(item) for item in items], "or")


def _joined(words: list[str], conjunction: str) -> str:
    return f" {conjunction} ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def suggestion(word: str, choices: Collection[str]) -> str:
    """A sentence for a word that is none of the choices."""
    if close := difflib.get_close_matches(word.lower(), choices, 1, 0.5):
        return f"Did you mean {close[0]!r}?"
    return f"The choices are {', '.join(choices)}."


def size_text(size: float) -> str:
    """`950 bytes`, `61.2 MB`."""
    import humanize

    return humanize.naturalsize(size).replace("Byte", "byte")


def time_text(seconds: float) -> str:
    """`2.4 seconds`, `1 minute and 30 seconds`, `12 minutes`, `3 days`."""
    import humanize

    if seconds < _PRECISE_BELOW_SECONDS:
        return humanize.precisedelta(round(seconds, 1), format="%0.1f")
    return humanize.naturaldelta(seconds) if seconds < _MILLION_YEARS else "over a million years"
