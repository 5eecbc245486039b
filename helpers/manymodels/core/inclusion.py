"""The evidence for a term: all the models that hold it, against all those that do not.

A set of models is an array of flags, with a row a model and a column a term.
"""

from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd
from scipy.special import expit, logit, logsumexp

# Where models are sampled, longer odds rest on states that no chain visits often enough.
LONGEST_ODDS = 1e6


def is_bound(posterior: pd.Series) -> pd.Series:
    """Whether each term's odds were held at `LONGEST_ODDS`, and so are really longer."""
    return (np.abs(logit(posterior)) - np.log(LONGEST_ODDS)).abs() < 1e-5


def find_parts(terms: Sequence[Collection[str]]) -> np.ndarray:
    """Whether the term of each column is a part of the interaction of each row."""
    sets = [set(term) for term in terms]
    pairs = [[part < whole for part in sets] for whole in sets]
    return np.array(pairs, dtype=bool).reshape(len(terms), len(terms))


def distinct_rows(packed: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For flags packed into bytes: where each distinct row first is, and which each row is."""
    keys = np.ascontiguousarray(packed).view(f"V{packed.shape[1]}")[:, 0]
    _, first, which = np.unique(keys, return_index=True, return_inverse=True)
    return first, which


def split_models(models: np.ndarray, term: int, parts: np.ndarray | None = None) -> np.ndarray:
    """Two rows of flags: the models with a term, and those without it.

    Given the terms' `parts`, the two sides are matched. They then hold only pairs of models that
    differ in this term alone, and have no interaction that contains it.
    """
    sides = np.array([models[:, term], ~models[:, term]])
    if parts is None:
        return sides
    other_terms = models.copy()
    other_terms[:, term] = False
    _, kind = distinct_rows(np.packbits(other_terms, axis=1))
    has_partner = np.isin(kind, kind[sides[0]]) & np.isin(kind, kind[sides[1]])
    return sides & has_partner & ~models[:, parts[:, term]].any(axis=1)


def weigh_terms(
    terms: pd.Index,
    models: np.ndarray,
    log_prior: np.ndarray,
    log_joint: np.ndarray,
    noise: np.ndarray,
    parts: np.ndarray | None = None,
) -> pd.DataFrame:
    """The inclusion table of some models, across matched ones if `parts` is given.

    `noise` is the standard error of each `log_joint`. If those errors are not independent, it
    has a row for each independent source of error.
    """
    prior, posterior = np.zeros((2, 2, len(terms)))
    errors = np.zeros(len(terms))
    for term in range(len(terms)):
        slope = np.zeros(len(models))  # Of the term's log odds, on each model's log_joint.
        for side, members in enumerate(split_models(models, term, parts)):
            # Each side is summed on its own: 1 - p would lose everything when p is near 1.
            prior[side, term] = logsumexp(log_prior[members])
            posterior[side, term] = logsumexp(log_joint[members])
            with np.errstate(invalid="ignore"):
                slope[members] = (-1) ** side * np.exp(log_joint[members] - posterior[side, term])
        errors[term] = np.linalg.norm(noise * slope if noise.ndim == 1 else noise @ slope)
    return inclusion_table(terms, prior, posterior, errors)


def inclusion_table(
    terms: pd.Index, log_prior: np.ndarray, log_posterior: np.ndarray, errors: np.ndarray
) -> pd.DataFrame:
    """A row a term, from its log probabilities of being in (row 0) and out (row 1)."""
    with np.errstate(invalid="ignore"):
        prior_odds = log_prior[0] - log_prior[1]
        posterior_odds = log_posterior[0] - log_posterior[1]
        columns = {
            "prior": expit(prior_odds),
            "posterior": expit(posterior_odds),
            "log_bf": posterior_odds - prior_odds,
            "error": errors,
        }
    return pd.DataFrame(columns, terms)
