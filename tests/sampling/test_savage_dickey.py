import numpy as np
import pymc as pm
import pytest
from scipy import stats

import manymodels as mm
from tests.sampling.known_models import Y, hand_written_prior


def test_a_null_far_out_in_the_tail():
    with pm.Model() as model:
        pm.Normal("y", pm.Normal("effect"), 0.1, observed=1.0)
    result = mm.savage_dickey(model, "effect", seed=1)
    exact = stats.norm(0, np.hypot(1, 0.1)).logpdf(1) - stats.norm(0, 0.1).logpdf(1)
    assert result.log_bf("effect") == pytest.approx(exact, abs=1e-6)
    assert "other parameters" in repr(result)


def test_a_cauchy_prior_gives_the_t_test():
    with pm.Model() as model:
        sd = pm.LogNormal("sd", 0, 20)  # As good as flat in log SD.
        pm.Normal("y", sd * pm.Cauchy("delta", 0, 2**0.5 / 2), sd, observed=Y - 0.7)
    effect = mm.savage_dickey(model, "delta", seed=1).evidence["effect"]
    assert effect.error < 0.05
    assert effect.log_value == pytest.approx(
        mm.ttest(Y - 0.7).log_bf("effect"), abs=4 * effect.error
    )


def test_a_bounded_parameter():
    with pm.Model() as model:
        pm.Binomial("y", 20, pm.Beta("rate", 2, 2), observed=14)
    exact = stats.betabinom.logpmf(14, 20, 2, 2) - stats.binom.logpmf(14, 20, 0.5)
    assert mm.savage_dickey(model, "rate", 0.5, seed=1).log_bf("effect") == pytest.approx(
        exact, abs=1e-6
    )
    with pytest.raises(ValueError, match="edge of its prior"):
        mm.savage_dickey(model, "rate")


def test_a_hand_written_prior_needs_trust():
    model, exact = hand_written_prior()
    with pytest.raises(ValueError, match=r"hand-written.*trust_priors=True"):
        mm.savage_dickey(model, "mean")
    result = mm.savage_dickey(model, "mean", trust_priors=True, seed=1)
    assert result.log_bf("effect") == pytest.approx(exact - stats.norm.logpdf(Y).sum(), abs=1e-6)


def test_a_null_outside_the_draws_points_to_bridge_sampling():
    with pm.Model() as model:
        pm.Normal("y", pm.Normal("effect"), pm.HalfNormal("sd"), observed=np.tile(Y, 10))
    with pytest.warns(mm.UnreliableWarning, match="bridge sampling"):
        assert not mm.savage_dickey(model, "effect", seed=1).reliable


def test_a_prior_with_no_exact_density_is_refused():
    with pm.Model() as model:
        pm.Normal("y", pm.Normal("effect", 0, pm.HalfNormal("width")), 1, observed=1.0)
    with pytest.raises(ValueError, match="depends on no other"):
        mm.savage_dickey(model, "effect")


def test_both_models_have_draws_and_compare_with_nothing_else():
    with pm.Model() as model:
        pm.Normal("y", pm.Normal("p") + pm.Normal("other"), 1, observed=2.0)
    result = mm.savage_dickey(model, "p", seed=1)
    draws = (
        result.draws(["p", "other"], size=20_000, seed=1)["posterior"].to_dataset().isel(chain=0)
    )
    null = draws.where(draws["model"] == "null", drop=True)
    assert (null["p"] == 0).all()
    assert null.sizes["draw"] / 20_000 == pytest.approx(result.table["posterior"]["null"], abs=0.02)
    # The two nuisance posteriors differ: their means are 2/2 and 2/3.
    assert float(null["other"].mean()) == pytest.approx(1, abs=0.08)

    effect = result.evidence["effect"]
    with pytest.raises(ValueError, match="different scales"):
        mm.compare({"ratio": effect, "bridge": mm.marginal_likelihood(model, seed=1)})
    with pytest.raises(ValueError, match="different nulls"):
        mm.compare({"p": effect, "other": mm.savage_dickey(model, "other").evidence["effect"]})
