import numpy as np
import pytest
from scipy import signal, special, stats

from manymodels.sampling.bridge import bridge_sample
from manymodels.sampling.diagnostics import check_draws_match, diagnose


def log_gamma(points):
    """Skewed, and integrates to 2 in each dimension."""
    return (3 * points - np.exp(points)).sum(axis=1)


def log_gamma_chains(rng, size, autocorrelation, length=500):
    noise = rng.standard_normal((4, length + 100, size)) * np.sqrt(1 - autocorrelation**2)
    normal = signal.lfilter([1], [1, -autocorrelation], noise, axis=1)[:, 100:]
    return np.log(special.gammaincinv(3, special.ndtr(normal)))


@pytest.mark.parametrize("warp", [True, False])
@pytest.mark.parametrize(("size", "autocorrelation"), [(1, 0), (5, 0.8), (30, 0.3)])
def test_stated_error_matches_the_spread_over_100_seeds(warp, size, autocorrelation):
    rngs = map(np.random.default_rng, range(100))
    runs = [
        bridge_sample(log_gamma, log_gamma_chains(r, size, autocorrelation), r, warp) for r in rngs
    ]
    misses = np.array([run.log_value for run in runs]) - size * np.log(2)
    stated = np.sqrt(np.mean([run.error**2 for run in runs]))
    assert 1 / 1.5 < np.sqrt(np.mean(misses**2)) / stated < 1.5
    assert all(run.reliable for run in runs)


def test_hundreds_of_parameters_with_one_tight_correlation():
    rng = np.random.default_rng(1)
    covariance = np.eye(300)
    covariance[0, 1] = covariance[1, 0] = 0.99999
    target = stats.multivariate_normal(np.zeros(300), covariance)
    evidence = bridge_sample(target.logpdf, target.rvs((4, 1000), rng), rng)
    assert evidence.error < 0.05
    assert abs(evidence.log_value) < 4 * evidence.error


def test_an_unsettled_iteration_is_marked():
    rng = np.random.default_rng(1)
    evidence = bridge_sample(log_gamma, log_gamma_chains(rng, 30, 0), rng, max_iterations=2)
    assert "not settled" in evidence.problems[0]


def test_undefined_densities_are_counted():
    rng = np.random.default_rng(1)
    draws = np.abs(rng.standard_normal((4, 500, 1)))
    evidence = bridge_sample(lambda x: np.where(x > 0, -(x**2) / 2, np.nan)[:, 0], draws, rng)
    assert evidence.log_value == pytest.approx(np.log(np.pi / 2) / 2, abs=4 * evidence.error)
    assert "undefined at" in evidence.problems[0]


def test_hopeless_overlap_is_marked():
    rng = np.random.default_rng(1)
    assert not bridge_sample(log_gamma, log_gamma_chains(rng, 400, 0.5, 30), rng).reliable


def test_stuck_or_short_chains_are_refused():
    rng = np.random.default_rng(1)
    with pytest.raises(ValueError, match="stuck"):
        bridge_sample(log_gamma, np.zeros((4, 100, 1)), rng)
    with pytest.raises(ValueError, match="at least 40 draws"):
        bridge_sample(log_gamma, np.zeros((1, 10, 1)), rng)


def test_one_bad_parameter_among_many_is_found():
    draws = np.random.default_rng(1).standard_normal((4, 1000, 200))
    assert not diagnose(draws, divergences=0).problems
    assert "diverged" in diagnose(draws, divergences=5).problems[0]
    draws[0, :, 123] += 0.6
    assert "R-hat" in diagnose(draws, divergences=0).problems[0]


def test_draws_from_another_density_are_noticed():
    for rng in map(np.random.default_rng, range(20)):
        draws = log_gamma_chains(rng, 4, 0.6)
        assert not check_draws_match(log_gamma, draws, rng)
    assert check_draws_match(log_gamma, draws + 0.3, rng)
    assert check_draws_match(log_gamma, (draws - 0.92) * 1.5 + 0.92, rng)
