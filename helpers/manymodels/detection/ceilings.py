"""Data that say too little for the models, because of a ceiling or because they are so few.

Someone who never errs could be good, or a thousand times better. Without enough people who do,
a group's mean and SD rest on the tails of their priors, where sampling is very slow.
"""

import numpy as np

from manymodels.detection.counts import Counts
from manymodels.errors import InputError
from manymodels.evidence.sampling import Allowance

ENOUGH_PEOPLE = 8
# About what the default three classes take together on ordinary data.
STEPS_A_CLASS = 220_000


def allowance_for(counts: Counts) -> Allowance:
    """Refuse a level with no errors, and limit one class's effort where few people have any."""
    informative = {}
    for index, level in enumerate(counts.levels):
        errors = 0
        for kind, cells in [("signal", counts.signal), ("noise", counts.noise)]:
            here = cells.level == index
            yes, total = (
                np.bincount(cells.person[here], x[here]) for x in (cells.yes, cells.total)
            )
            informative[level, kind] = int(((yes > 0) & (yes < total)).sum())
            errors += (total - yes if kind == "signal" else yes).sum()
        if not errors:
            raise InputError(
                f"Nobody in {level!r} made an error, so the data put no upper limit on their "
                "discriminability and say nothing of their bias. Compare levels that are below "
                "ceiling, or report the accuracies. To sample anyway, which can be very slow, say "
                "persist=True."
            )
    (level, kind), fewest = min(informative.items(), key=lambda item: item[1])
    if fewest >= ENOUGH_PEOPLE:
        return Allowance()
    return Allowance(
        STEPS_A_CLASS,
        f"The data say too little for the sampler to settle: in {level!r}, the number of people "
        f"who gave both answers on {kind} trials is {fewest}. Add people or harder trials, or give "
        "the classes narrower priors (see sd_scale in ModelClass). To go on sampling, which can "
        "take many minutes, say persist=True.",
    )
