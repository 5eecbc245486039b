import bambi as bmb
import numpy as np
import pandas as pd
import pytest
from scipy import integrate, stats

import manymodels as mm


@pytest.fixture(scope="module")
def data():
    rng = np.random.default_rng(1)
    x, g = rng.normal(100, 1, 64), np.repeat(range(8), 8)
    y = rng.normal(0.4 * (x - 100) + rng.normal(0, 0.7, 8)[g])
    return pd.DataFrame({"y": y, "x": x, "g": g.astype(str)})


def mixed_model(data):
    normal = bmb.Prior("Normal", mu=0, sigma=1)
    by_group = bmb.Prior("Normal", mu=0, sigma=bmb.Prior("HalfNormal", sigma=1))
    priors = {"Intercept": normal, "x": normal, "1|g": by_group, "sigma": 1.0}
    return bmb.Model("y ~ x + (1 | g)", data, priors=priors)


def exact_evidence(data):
    """The intercept's prior is for the centred predictor. Given the groups' SD all is normal."""
    x = (data["x"] - data["x"].mean()).to_numpy()
    same = data["g"].to_numpy()[:, None] == data["g"].to_numpy()

    def joint(sd):
        covariance = 1 + np.outer(x, x) + sd**2 * same + np.eye(len(x))
        return stats.multivariate_normal(cov=covariance).pdf(data["y"]) * stats.halfnorm.pdf(sd)

    return np.log(integrate.quad(joint, 0, 6, epsabs=0)[0])


def test_draws_from_a_default_fit(data):
    model = mixed_model(data)
    draws = model.fit(
        draws=2000, chains=4, cores=1, random_seed=1, progressbar=False, target_accept=0.95
    )
    evidence = mm.marginal_likelihood(model, draws, seed=1)
    assert evidence.log_value == pytest.approx(exact_evidence(data), abs=4 * evidence.error)


def test_sampling_here_gives_draws_that_bambi_can_predict_from(data):
    evidence = mm.marginal_likelihood(mixed_model(data), seed=1)
    assert evidence.log_value == pytest.approx(exact_evidence(data), abs=4 * evidence.error)
    posterior = evidence.posterior["posterior"]
    assert float((posterior["Intercept"] + 100 * posterior["x"]).mean()) == pytest.approx(0, abs=1)
    predicted = mm.compare({"mixed": evidence}).predict(data.head(16), seed=1)
    mean = float(predicted["posterior_predictive"]["y"].mean())
    assert mean == pytest.approx(data["y"].head(16).mean(), abs=0.3)


def test_default_priors_that_look_at_the_data_are_refused(data):
    with pytest.raises(ValueError, match=r"'Intercept', 'x', '1\|g', 'sigma'.*bmb.Prior"):
        mm.marginal_likelihood(bmb.Model("y ~ x + (1 | g)", data))


def test_default_priors_are_used_as_they_stand_once_trusted(data):
    model = bmb.Model("y ~ x", data, priors={"sigma": 1.0})
    with pytest.raises(ValueError, match=r"'Intercept', 'x' by.*trust_priors=True"):
        mm.marginal_likelihood(model)
    with pytest.raises(ValueError, match="trust_priors=True"):
        mm.savage_dickey(model, "x")

    intercept, slope = (model.parameters["mu"].terms[x].prior.args for x in ("Intercept", "x"))
    x = (data["x"] - data["x"].mean()).to_numpy()
    mean, covariance = np.full(len(x), intercept["mu"]), np.eye(len(x)) + intercept["sigma"] ** 2
    null = stats.multivariate_normal(mean, covariance).logpdf(data["y"])
    covariance += slope["sigma"] ** 2 * np.outer(x, x)
    effect = stats.multivariate_normal(mean, covariance).logpdf(data["y"])

    evidence = mm.marginal_likelihood(model, trust_priors=True, seed=1)
    assert evidence.error < 0.005
    assert evidence.log_value == pytest.approx(effect, abs=4 * evidence.error)
    # With a centred predictor the slope is independent of the intercept, so the ratio is exact.
    ratio = mm.savage_dickey(model, "x", posterior=evidence.posterior, trust_priors=True, seed=1)
    assert ratio.log_bf("effect") == pytest.approx(effect - null, abs=1e-5)


def test_an_intercept_alone():
    scores = pd.DataFrame({"y": np.random.default_rng(1).normal(0.3, 1, 20)})
    priors = {
        "Intercept": bmb.Prior("Normal", mu=0, sigma=1),
        "sigma": bmb.Prior("HalfNormal", sigma=2),
    }
    evidence = mm.marginal_likelihood(bmb.Model("y ~ 1", scores, priors=priors), seed=1)
    assert evidence.log_value == pytest.approx(-21.832, abs=0.01)
    predicted = mm.compare({"mean": evidence}).predict(size=50, seed=1)
    assert predicted["posterior_predictive"]["y"].shape == (1, 50, 20)
