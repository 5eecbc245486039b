"""Data that say too little for the models, because of a ceiling or because they are so few.

Someone who never errs could be good, or a thousand times better. Without enough people who do,
a group's mean and SD rest on the tails of their priors, where sampling is very slow.
"""

import numpy as np

from manymodels.core.errors import InputError
from manymodels.detection.counts import KINDS, Counts
from manymodels.sampling.fits import Allowance

ENOUGH_PEOPLE = 8
# About what the default three classes take together on ordinary data.
STEPS_A_CLASS = 220_000


def allowance_for(counts: Counts) -> Allowance:
    """Refuse a level with no errors, and limit one class's effort where few people have any."""
    rates = counts.rates()
    for level, (hits, false_alarms) in zip(counts.levels, np.moveaxis(rates, 2, 0), strict=True):
        if not ((hits < 1) | (false_alarms > 0)).any():
            raise InputError(
                f"Nobody in {level!r} made an error, so the data put no upper limit on their "
                "discriminability and say nothing of their bias. Compare levels that are below "
                "ceiling, or report the accuracies. To sample anyway, which can be very slow, say "
                "persist=True."
            )
    informative = ((rates > 0) & (rates < 1)).sum(axis=1).T
    at = np.unravel_index(informative.argmin(), informative.shape)
    level, kind, fewest = counts.levels[at[0]], KINDS[at[1]], informative[at]
    if fewest >= ENOUGH_PEOPLE:
        return Allowance()
    return Allowance(
        STEPS_A_CLASS,
        f"The data say too little for the sampler to settle: in {level!r}, the number of people "
        f"who gave both answers on {kind} trials is {fewest}. Add people or harder trials, or give "
        "the classes narrower priors (see sd_scale in ModelClass). To go on sampling, which can "
        "take many minutes, say persist=True.",
    )
