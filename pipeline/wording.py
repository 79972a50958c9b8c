"""Counts, sizes and times as messages give them."""

_TOLD_EXACTLY_BELOW = 120
_MILLION_YEARS = 3.2e13


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """`1 shard`, `1,024 shards`."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def size_text(size: float) -> str:
    """`950 Bytes`, `61.2 MB`."""
    import humanize

    return humanize.naturalsize(size)


def time_text(seconds: float) -> str:
    """`2.4 seconds`, `1 minute and 30 seconds`, `12 minutes`, `3 days`."""
    import humanize

    if seconds < _TOLD_EXACTLY_BELOW:
        return humanize.precisedelta(round(seconds, 1), format="%0.1f")
    return humanize.naturaldelta(seconds) if seconds < _MILLION_YEARS else "over a million years"
