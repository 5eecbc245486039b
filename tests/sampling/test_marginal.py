import numpy as np
import pymc as pm
import pytest
import xarray as xr
from scipy import stats

import manymodels as mm
from manymodels.sampling.smc import final_values
from tests.sampling import known_models as known


def as_tree(**draws):
    variables = {k: (("chain", "draw", *"ij"[: v.ndim - 2]), v) for k, v in draws.items()}
    return xr.DataTree.from_dict({"posterior": xr.Dataset(variables)})


def assert_close(evidence, exact, largest_error=0.05):
    assert evidence.reliable
    assert evidence.error < largest_error
    assert evidence.log_value == pytest.approx(exact, abs=4 * evidence.error)


@pytest.mark.parametrize("build", known.ALL)
def test_bridge_matches_the_closed_form(build):
    model, exact = build()
    assert_close(mm.marginal_likelihood(model, seed=1), exact)


@pytest.mark.parametrize(
    "build",
    [
        known.normal_with_unknown_variance,
        known.ordered_thresholds,
        known.ordered_with_unequal_means,
    ],
)
def test_smc_matches_the_closed_form(build):
    model, exact = build()
    evidence = mm.marginal_likelihood(model, method="smc", draws=400, seed=1)
    assert evidence.log_value == pytest.approx(exact, abs=4 * evidence.error + 1e-9)
    assert evidence.error < 0.05


def test_same_seed_same_estimate_and_own_draws_can_be_reused():
    model, exact = known.simplex()
    first, second = (mm.marginal_likelihood(model, seed=3) for _ in range(2))
    assert first.log_value == second.log_value
    assert_close(mm.marginal_likelihood(model, first.posterior, warp=False, seed=1), exact)


def test_draws_from_pymc():
    model, exact = known.bound_that_is_a_parameter()
    draws = pm.sample(
        2000, model=model, chains=4, cores=1, random_seed=1, progressbar=False, target_accept=0.9
    )
    assert_close(mm.marginal_likelihood(model, draws, seed=1), exact)


def test_draws_that_are_not_the_models():
    model, exact = known.beta_binomial()
    right, wrong = (stats.beta(a, 14).rvs((4, 1000), random_state=1) for a in (8, 14))
    assert_close(mm.marginal_likelihood(model, as_tree(rate=right), seed=1), exact)
    with pytest.warns(mm.UnreliableWarning, match="another model"):
        mm.marginal_likelihood(model, as_tree(rate=wrong), seed=1)
    with pytest.raises(ValueError, match="lack 'rate'"):
        mm.marginal_likelihood(model, as_tree(other=right))
    with pytest.raises(ValueError, match="range is wrong"):
        mm.marginal_likelihood(model, as_tree(rate=right + 1))
    of_other_data = as_tree(rate=right)
    of_other_data["observed_data"] = xr.Dataset({"y": 8})
    with pytest.raises(ValueError, match="other data"):
        mm.marginal_likelihood(model, of_other_data)


def test_a_centred_hierarchy_with_few_draws_is_marked_in_the_comparison():
    y = np.random.default_rng(1).normal(size=60)
    with pm.Model() as model:
        pm.Normal("y", pm.Normal("effect", 0, pm.HalfNormal("sd"), shape=60), 1, observed=y)
    draws = pm.sample(
        100, tune=200, model=model, chains=2, cores=1, random_seed=1, progressbar=False
    )
    with pytest.warns(mm.UnreliableWarning, match=r"effective draws.*not settled"):
        evidence = mm.marginal_likelihood(model, draws, max_iterations=2, seed=1)
    assert "densities undefined" in repr(evidence)
    assert not mm.compare({"null": -85.0, "groups": evidence}).reliable


def test_a_potential_is_refused_until_its_role_is_stated():
    with pm.Model() as model:
        x = pm.Normal("x", initval=1)
        pm.Potential("cut", pm.math.switch(x > 0, 0, -np.inf))
    with pytest.raises(ValueError, match=r"pm\.Truncated"):
        mm.marginal_likelihood(model)
    draws = as_tree(x=stats.halfnorm.rvs(size=(4, 1000), random_state=1))
    assert_close(mm.marginal_likelihood(model, draws, potentials="prior", seed=1), 0)
    assert_close(mm.marginal_likelihood(model, draws, potentials="likelihood", seed=1), -np.log(2))
    assert_close(
        mm.marginal_likelihood(model, method="smc", potentials="prior", draws=300, seed=1), 0
    )


@pytest.mark.parametrize(
    ("add", "message"),
    [
        (lambda: pm.Flat("x"), "pm.Flat"),
        (lambda: pm.HalfFlat("x"), "pm.HalfFlat"),
        (lambda: pm.GaussianRandomWalk("x", init_dist=pm.Flat.dist(), steps=3), "pm.Flat"),
        (lambda: pm.Bernoulli("x", 0.5), "discrete"),
        (lambda: pm.VonMises("x", 0, 1), "circle"),
        (lambda: pm.CustomDist("x", logp=lambda x: -(x**2)), "hand-written"),
        (lambda: pm.Normal("x", [5, -5], 1, transform=known.ORDERED, initval=[0, 1]), "nearly all"),
    ],
)
def test_priors_that_would_give_a_wrong_number_are_refused(add, message):
    with pm.Model() as model:
        add()
    with pytest.raises(ValueError, match=message):
        mm.marginal_likelihood(model)


def test_a_hand_written_prior_needs_trust():
    model, exact = known.hand_written_prior()
    with pytest.raises(ValueError, match=r"'mean' is a hand-written.*trust_priors=True"):
        mm.marginal_likelihood(model)
    assert_close(mm.marginal_likelihood(model, trust_priors=True, seed=1), exact, 0.005)


def test_trust_does_not_extend_to_an_improper_prior():
    with pm.Model() as model:
        pm.Flat("x")
    with pytest.raises(ValueError, match=r"pm\.Flat"):
        mm.marginal_likelihood(model, trust_priors=True)


def test_smc_reports_nan_densities():
    with pm.Model() as model:
        pm.Normal("y", pm.math.sqrt(pm.Normal("x", 1, 1)), 1, observed=1.0)
    with pytest.raises(ValueError, match="NaN at"):
        mm.marginal_likelihood(model, method="smc", seed=1)


def test_smc_evidence_is_read_from_either_layout():
    runs = [[np.nan] * (stages - 1) + [-float(stages)] for stages in (5, 6, 6, 7)]
    assert final_values(np.array(runs, dtype=object), 4).tolist() == [-5, -6, -6, -7]
    assert final_values(np.array(runs[1:3], dtype=object), 2).tolist() == [-6, -6]
