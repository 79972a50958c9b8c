"""Random numbers in kernels, from an array of uint64 that holds one stream's state in each entry.

A puzzle that has a stream of its own gets the same numbers whatever shard or batch it is in.
"""

import numpy as np

from pipeline.kernels import Array, step

# Knuth's linear congruential generator for MMIX, of which only the high bits are good.
_MULTIPLIER, _INCREMENT = np.uint64(6364136223846793005), np.uint64(1442695040888963407)


@step
def random_below(streams: Array, stream: int, count: int) -> int:
    """One of `range(count)`, for a count far below 2^32."""
    streams[stream] = streams[stream] * _MULTIPLIER + _INCREMENT
    return int(np.int64(streams[stream] >> np.uint64(32))) * count >> 32
