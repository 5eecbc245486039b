import numpy as np
import pymc as pm
import pytest
from scipy import stats

import manymodels as mm


def coin(free, heads=14):
    with pm.Model() as model:
        rate = pm.Beta("rate", 1, 1) if free else 0.5
        pm.Binomial("heads", pm.Data("tosses", 20), rate, observed=heads)
    return model


@pytest.fixture(scope="module")
def models():
    return mm.compare({"null": coin(False), "free": coin(True)}, seed=1)


def test_models_are_compared_directly(models):
    exact, error = -np.log(21 * stats.binom.pmf(14, 20, 0.5)), models.evidence["free"].error
    assert error < 0.002
    assert models.log_bf("free") == pytest.approx(exact, abs=4 * error)


def test_averaged_draws_are_a_spike_and_a_slab(models):
    rate = models.draws("rate", absent=0.5, size=20_000, seed=1)["posterior"]["rate"]
    assert float((rate == 0.5).mean()) == pytest.approx(
        models.table.loc["null", "posterior"], abs=0.015
    )
    assert float(rate.where(rate["model"] == "free").mean()) == pytest.approx(15 / 22, abs=0.01)
    with pytest.raises(ValueError, match="absent="):
        models.draws("rate")
    with pytest.raises(ValueError, match="No model has draws of 'rat'"):
        models.draws("rat")


def test_averaged_predictions_are_the_mixture(models):
    heads = models.predict({"tosses": 50}, size=8000, seed=1)["posterior_predictive"]["heads"]
    null, free = models.table["posterior"]
    for count in (22, 28, 36):
        exact = null * stats.binom.cdf(count, 50, 0.5) + free * stats.betabinom.cdf(
            count, 50, 15, 7
        )
        assert float((heads <= count).mean()) == pytest.approx(exact, abs=0.03)
    assert models.predict(seed=1)["posterior_predictive"]["heads"].max() <= 20
    with pytest.raises(ValueError, match="'toses'"):
        models.predict({"toses": 50})


def test_models_of_different_data_are_refused():
    with pytest.raises(ValueError, match="different data"):
        mm.compare({"a": coin(False), "b": coin(False, heads=13)})


def test_numbers_have_no_draws():
    with pytest.raises(ValueError, match="given as a number"):
        mm.compare({"a": 0.0}).predict()
