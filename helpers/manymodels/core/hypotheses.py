"""A null and an effect model for one standardised effect δ."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from scipy import stats

from manymodels.core.errors import InputError
from manymodels.core.priors import describe_prior
from manymodels.core.quadrature import Interval

type Alternative = Literal["two-sided", "greater", "less"]

DEFAULT_PRIOR = stats.cauchy(0, 2**0.5 / 2)


@dataclass(frozen=True)
class Hypotheses:
    """A prior on δ, the side that the effect is on, and a null that is 0 or an interval."""

    prior: Any
    alternative: Alternative
    null: Interval | None

    def __post_init__(self) -> None:
        if self.alternative not in ("two-sided", "greater", "less"):
            raise InputError(
                f'alternative must be "two-sided", "greater" or "less"; got {self.alternative!r}.'
            )
        if self.null is not None and not (
            np.shape(self.null) == (2,) and self.null[0] < self.null[1]
        ):
            raise InputError(f"null must be an interval such as (-0.1, 0.1); got {self.null!r}.")

    @property
    def effect(self) -> list[Interval]:
        """Where the effect model allows δ to be."""
        lower, upper = self.null or (0.0, 0.0)
        below, above = (-np.inf, lower), (upper, np.inf)
        both = [below, above] if self.null else [(-np.inf, np.inf)]
        return {"two-sided": both, "greater": [above], "less": [below]}[self.alternative]

    @property
    def claim(self) -> str:
        """What the effect model says."""
        lower, upper = (f"{end:g}" for end in self.null or (0, 0))
        claims = {
            "two-sided": f"an effect outside {lower} to {upper}" if self.null else "an effect",
            "greater": f"an effect above {upper}" if self.null else "a positive effect",
            "less": f"an effect below {lower}" if self.null else "a negative effect",
        }
        return claims[self.alternative].replace("inf", "∞")

    @property
    def estimated(self) -> str:
        """How an estimate of δ is introduced. A prior that is cut would force its sign or size."""
        is_cut = self.null or self.alternative != "two-sided"
        return "Assuming an effect, with its prior uncut," if is_cut else "Assuming an effect,"

    def describe(self) -> str:
        """State both models."""
        lower, upper = self.null or (0, 0)
        null = f"{lower:g} < δ < {upper:g}" if self.null else "δ = 0"
        null = null.replace("inf", "∞")
        sides = {
            "two-sided": " outside that interval" if self.null else "",
            "greater": f", cut to values above {upper:g}",
            "less": f", cut to values below {lower:g}",
        }
        return (
            f"The null hypothesis was {null}, and the alternative gave the effect size δ the "
            f"prior {describe_prior(self.prior)}{sides[self.alternative]}."
        )
