"""pass@k by its definition: the share of a problem's subsets of k samples that hold a right one."""

import itertools
from statistics import mean


def pass_at_k(problems):
    """Rows of k, the problems and their mean share. A problem is its samples' verdicts."""
    k = 1
    while k <= min(map(len, problems)):
        shares = [mean(map(any, itertools.combinations(each, k))) for each in problems]
        yield k, len(problems), float(mean(shares))
        k *= 2
