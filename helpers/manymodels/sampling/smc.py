"""The marginal likelihood by PyMC's sequential Monte Carlo sampler, as a second opinion."""

import numpy as np
import pymc as pm
import xarray as xr

from manymodels.core.evidence import Evidence
from manymodels.core.montecarlo import log_mean, noise_of_mean
from manymodels.sampling.adapters import quiet
from manymodels.sampling.bridge import LARGEST_TRUSTED_ERROR
from manymodels.sampling.density import Density
from manymodels.sampling.priors import Potentials, log_prior_mass, simulate_prior

RUNS = 8
# Past this, runs can agree with each other and all be wrong.
MOST_PARAMETERS = 30


def smc_evidence(
    model: pm.Model, potentials: Potentials, particles: int, rng: np.random.Generator
) -> tuple[Evidence, xr.DataTree]:
    """Average independent runs. Their spread gives the error."""
    density = Density(model, gradient=False)
    if density.start.size > MOST_PARAMETERS:
        raise ValueError(
            f"SMC is not dependable with {density.start.size} parameters (the limit is "
            f'{MOST_PARAMETERS}). Use method="bridge".'
        )
    starts = _starting_particles(density, particles, rng)
    with quiet():
        draws = pm.sample_smc(
            particles,
            model=model,
            start=starts,
            chains=RUNS,
            cores=1,
            random_seed=rng,
            progressbar=False,
            compute_convergence_checks=False,
        )
    runs = final_values(draws["sample_stats"]["log_marginal_likelihood"].to_numpy(), RUNS)
    log_value, error = log_mean(runs)[0], np.linalg.norm(noise_of_mean(runs))

    # The particles began inside the transforms' constraints; PyMC counts Potentials as likelihood.
    if potentials == "prior":
        whole, whole_error = log_prior_mass(model, "prior", rng)
        inside, inside_error = log_prior_mass(model, "likelihood", rng)
        log_value -= whole - inside
        error = np.linalg.norm([error, whole_error, inside_error])

    first = draws["posterior"][model.free_RVs[0].name].to_numpy().reshape(RUNS, particles, -1)
    distinct = min(len(np.unique(run, axis=0)) for run in first)
    problems = []
    if distinct < particles / 10:
        problems.append(f"A run collapsed to {distinct} distinct particles of {particles}.")
    if not error <= LARGEST_TRUSTED_ERROR:
        problems.append(f"The runs disagree (error {error:.2g}). Use more draws.")
    note = f"{RUNS} runs of {particles:,} particles gave {runs.min():.3f} to {runs.max():.3f}."
    return Evidence(float(log_value), float(error), "SMC", tuple(problems), (note,)), draws


def final_values(stages: np.ndarray, runs: int) -> np.ndarray:
    """Each run's last log evidence. PyMC stores a table, or ragged lists if stage counts differ."""
    return np.array([np.hstack(run)[-1] for run in stages.reshape(runs, -1)], dtype=float)


def _starting_particles(
    density: Density, particles: int, rng: np.random.Generator
) -> list[dict[str, np.ndarray]]:
    """Prior draws for each run. PyMC's own would ignore an ordering."""
    wanted = RUNS * particles
    prior = simulate_prior(density.model, wanted, rng)
    if not prior.allowed.all():
        if prior.allowed.mean() < 0.01:
            raise ValueError('The transforms rule out too much of the prior. Use method="bridge".')
        prior = simulate_prior(density.model, int(2 * wanted / prior.allowed.mean()), rng)
    values = {name: draws[prior.allowed][:wanted] for name, draws in prior.values.items()}
    points = np.hstack([draws.reshape(wanted, -1) for draws in values.values()])
    if undefined := int(np.isnan(density(points)).sum()):
        raise ValueError(
            f"The log density is NaN at {undefined:,} of {wanted:,} prior draws, which would "
            "collapse the particles. Keep the prior to values where the likelihood is defined."
        )
    return [{name: draws[run::RUNS] for name, draws in values.items()} for run in range(RUNS)]
