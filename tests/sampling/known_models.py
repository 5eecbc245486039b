"""PyMC models whose log marginal likelihood is known in closed form."""

import numpy as np
import pymc as pm
from scipy import stats

ORDERED = pm.distributions.transforms.ordered
Y = np.array([1.2, 2.4, 1.3, 1.3, 0.0, 1.0, 1.8, 0.8, 4.6, 1.4])


def beta_binomial():
    with pm.Model() as model:
        pm.Binomial("y", 20, pm.Uniform("rate"), observed=7)
    return model, -np.log(21)


def normal_with_unknown_variance():
    with pm.Model() as model:
        sd = pm.InverseGamma("variance", 3, 2) ** 0.5
        pm.Normal("y", pm.Normal("mean", 0, sd), sd, observed=Y)
    return model, stats.multivariate_t(np.zeros(10), (np.eye(10) + 1) * 2 / 3, df=6).logpdf(Y)


def gamma_poisson():
    with pm.Model() as model:
        pm.Poisson("y", 3 * pm.Gamma("rate", 2, 1), observed=9)
    return model, stats.nbinom(2, 1 / 4).logpmf(9)


def simplex():
    counts, alpha = np.array([3, 0, 12, 5]), np.array([1, 2, 0.7, 1])
    with pm.Model() as model:
        pm.Multinomial("y", 20, pm.Dirichlet("p", alpha), observed=counts)
    return model, stats.dirichlet_multinomial(alpha, 20).logpmf(counts)


def regression():
    rng = np.random.default_rng(1)
    x = rng.normal(50, 1, (40, 3))
    y = rng.normal(x @ [1, -1, 0])
    with pm.Model() as model:
        pm.Normal("y", pm.Data("x", x) @ pm.Normal("beta", 0, 2, shape=3), 1, observed=y)
    return model, stats.multivariate_normal(cov=4 * x @ x.T + np.eye(40)).logpdf(y)


def hierarchy_of_300():
    y = np.random.default_rng(1).normal(0.5, 1.5, 300)
    with pm.Model(coords={"person": range(300)}) as model:
        sd = pm.InverseGamma("variance", 3, 2) ** 0.5
        effects = pm.Normal("effect", pm.Normal("mean", 0, sd), sd, dims="person")
        pm.Normal("y", effects, sd, observed=y)
    return model, stats.multivariate_t(np.zeros(300), (2 * np.eye(300) + 1) * 2 / 3, df=6).logpdf(y)


def lkj_factor():
    # One variable of a multivariate normal says nothing about correlations, so they sum out.
    with pm.Model() as model:
        sd = pm.LogNormal.dist(0, 0.5, shape=3)
        factor, _, _ = pm.LKJCholeskyCov("factor", n=3, eta=2, sd_dist=sd)
        pm.Normal("y", pm.math.log((factor[2] ** 2).sum()) / 2, 1, observed=0.8)
    return model, stats.norm(0, np.sqrt(1.25)).logpdf(0.8)


def bound_that_is_a_parameter():
    with pm.Model() as model:
        wait = pm.Uniform("wait", 0, pm.Gamma("limit", 2, 1))  # Marginally exponential.
        pm.Poisson("y", wait, observed=3)
    return model, np.log(1 / 16)


def ordered_thresholds():
    with pm.Model() as model:
        pm.Normal("cuts", shape=4, transform=ORDERED, initval=[-1, 0, 1, 2])
    return model, 0.0


def ordered_with_unequal_means():
    with pm.Model() as model:
        cuts = pm.Normal("cuts", [-0.5, 0.5], 1, transform=ORDERED)
        pm.Normal("y", cuts.sum(), 1, observed=1.0)  # The sum is independent of the gap.
    return model, stats.norm(0, np.sqrt(3)).logpdf(1)


def hand_written_prior():
    """Not in `ALL`, since it needs trust_priors=True."""
    with pm.Model() as model:
        mean = pm.CustomDist("mean", logp=lambda x: -(x**2 / 4 + np.log(8 * np.pi)) / 2)
        pm.Normal("y", mean, 1, observed=Y)
    return model, stats.multivariate_normal(cov=np.eye(10) + 4).logpdf(Y)


ALL = [
    beta_binomial,
    normal_with_unknown_variance,
    gamma_poisson,
    simplex,
    regression,
    hierarchy_of_300,
    lkj_factor,
    bound_that_is_a_parameter,
    ordered_thresholds,
    ordered_with_unequal_means,
]
