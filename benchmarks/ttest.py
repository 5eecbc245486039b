"""The time for one t-test."""

import timeit
from functools import partial

import numpy as np
from scipy import stats

import manymodels as mm


def timings() -> None:
    """The median of 200 calls."""
    rng = np.random.default_rng(1)
    informed = stats.t(3, 0.35, 0.102)
    calls = {
        "30 pairs": partial(mm.ttest, rng.normal(0.3, 1, 30), rng.normal(0, 1, 30), True),
        "50 a group": partial(mm.ttest, *rng.normal(0, 1, (2, 50))),
        "50 ratings a group": partial(mm.ttest, *rng.integers(1, 8, (2, 50))),
        "100,000 a group": partial(mm.ttest, *rng.normal(0, 1, (2, 100_000))),
        "t = 80": partial(mm.ttest_from_stats, 80, 500, 500),
        "informed, one-sided": partial(mm.ttest_from_stats, 2.2, 47, 52, informed, "greater"),
        "interval null": partial(mm.ttest_from_stats, 2.2, 47, null=(-0.1, 0.1)),
    }
    for label, call in calls.items():
        print(f"{label}: {1000 * np.median(timeit.repeat(call, number=1, repeat=200)):.1f} ms")
