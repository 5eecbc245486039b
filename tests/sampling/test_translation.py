import numpy as np
import pymc as pm
import pytest
from scipy import stats

import manymodels as mm
from manymodels.sampling.translation import FROM_ZERO, WITH_LOCATION

PRIORS = [
    stats.beta(8, 4),
    stats.cauchy(0.2, 0.7),
    stats.expon(scale=0.3),
    stats.gamma(2, scale=0.2),
    stats.halfcauchy(0, 0.4),
    stats.halfnorm(0, 0.4),
    stats.invgamma(1, scale=0.15),
    stats.laplace(0.2, 0.5),
    stats.logistic(0.2, 0.5),
    stats.lognorm(0.4, scale=0.6),
    stats.norm(0.6, 0.3),
    stats.t(3, 0.35, 0.102),
    stats.triang(0.25, 0.2, 0.8),
    stats.truncnorm(-1, np.inf, 0.5, 0.3),
    stats.uniform(0.25, 0.5),
]


def log_density(variable, values):
    return pm.logp(variable, values).eval(mode="FAST_COMPILE")


def test_every_family_is_tested():
    assert {prior.dist.name for prior in PRIORS} == set(WITH_LOCATION | FROM_ZERO)


@pytest.mark.parametrize("prior", PRIORS, ids=lambda prior: prior.dist.name)
def test_the_density_is_scipys_whole_or_cut(prior):
    values = np.array([0.35, 0.5, 0.65])
    with pm.Model():
        whole, cut = mm.pymc_prior("whole", prior), mm.pymc_prior("cut", prior, 0.3, 0.7)
    kept = prior.cdf(0.7) - prior.cdf(0.3)
    assert log_density(whole, values) == pytest.approx(prior.logpdf(values), abs=1e-6)
    assert log_density(cut, values) == pytest.approx(prior.logpdf(values) - np.log(kept), abs=1e-6)


@pytest.mark.parametrize("prior", [stats.beta(2, 5, 0.5, 0.5), stats.halfnorm(0.5, 0.1)])
def test_a_moved_prior_stays_moved(prior):
    with pm.Model() as model:
        mm.pymc_prior("rate", prior, 0, 1)
    draws = pm.draw(model["rate"], 1000, random_seed=1, mode="FAST_COMPILE")
    assert stats.kstest(draws, prior.cdf).pvalue > 0.01


def test_what_cannot_be_translated_is_refused():
    with pm.Model():
        with pytest.raises(mm.InputError, match="no PyMC form"):
            mm.pymc_prior("a", stats.gumbel_r(0, 1))
        with pytest.raises(mm.InputError, match="no probability"):
            mm.pymc_prior("a", stats.uniform(2, 1), 0, 1)
