"""Whether one error variance will do for all the groups of a linear model."""

import numpy as np
import pandas as pd

from manymodels.linear.design import Design

LARGEST_DISTORTION = 1.5


def find_unequal_spreads(design: Design) -> tuple[str, ...]:
    """A sentence about the first term whose cells differ in both size and variance, if any does.

    With cells of one size, pooling their variances gives the right standard error on average.
    Otherwise it is too small if the small cells vary most, and too large if the large ones do.
    """
    cells = [list(term) for term in design.terms if len(design.factors_of(term)) == len(term)]
    if not cells:
        return ()
    slopes = np.linalg.solve(design.products[:-1, :-1], design.products[:-1, -1])
    residuals = pd.Series(design.matrix[:, -1] - design.matrix[:, :-1] @ slopes)
    frame = design.frame.reset_index(drop=True)
    if design.people is not None:
        # Groups of people are compared on each person's mean.
        people = design.people.to_numpy()
        is_between = frame.groupby(people).nunique().max() == 1
        cells = [names for names in cells if is_between[names].all()]
        residuals, frame = residuals.groupby(people).mean(), frame.groupby(people).first()
    for names in cells:
        groups = residuals.groupby([frame[name] for name in names])
        spreads = groups.agg(["var", "size"]).query("size >= 3")
        if len(spreads) < 2 or not spreads["var"].any():
            continue
        pooled = np.average(spreads["var"], weights=spreads["size"] - 1)
        distortion = np.average(spreads["var"], weights=1 / spreads["size"]) / pooled
        if 1 / LARGEST_DISTORTION < distortion < LARGEST_DISTORTION:
            continue
        from scipy.stats import levene  # Slow to import, and seldom needed.

        with np.errstate(divide="ignore", invalid="ignore"):
            p_value = levene(*(values for _, values in groups)).pvalue
        # The more it would overstate the evidence, the less proof is needed.
        if p_value < (0.1 if distortion > 3 else 0.01):
            smallest, largest = np.sqrt(spreads["var"].agg(["min", "max"])) * design.response.sd
            return (
                f"The cells of {':'.join(names)} differ in size ({spreads['size'].min():,} to "
                f"{spreads['size'].max():,}) and in SD ({smallest:.3g} to {largest:.3g}), but the "
                "models assume one variance. Transform the outcome, or compare two groups with "
                "ttest, which allows for this.",
            )
    return ()
