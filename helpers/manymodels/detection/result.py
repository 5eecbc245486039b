"""The result of an ensemble analysis."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
import pymc as pm
import xarray as xr
from scipy.special import logsumexp, softmax

from manymodels.detection import estimates
from manymodels.detection.analysis import ClassAnalysis
from manymodels.detection.counts import Counts
from manymodels.detection.hypotheses import DIFFERS, HYPOTHESES, PROCESSES, find_hypothesis
from manymodels.display import Displayed, Summary, format_probability, quote_all
from manymodels.evidence.estimate import Evidence, fingerprint
from manymodels.evidence.model_set import format_inclusion, mark_unreliable
from manymodels.evidence.weights import Weights, normalise


@dataclass(frozen=True, repr=False, eq=False)
class Ensemble(Displayed):
    """Posterior probabilities of the four hypotheses, within each class and pooled.

    Every method returns the same numbers each time it is called.
    """

    _analyses: Mapping[str, ClassAnalysis]
    _counts: Counts
    _weights: np.ndarray
    _prior: np.ndarray
    _precision: float
    _seed: int

    @property
    def levels(self) -> list[object]:
        """The two groups or conditions. Effects are the first minus the second."""
        return list(self._counts.levels)

    @property
    def counts(self) -> Counts:
        """The data as they were read."""
        return self._counts

    @property
    def notes(self) -> list[str]:
        """How the codes were read, and what was dropped, with counts."""
        return list(self._counts.notes)

    @property
    def weights(self) -> pd.Series:
        """Each class's weight in the pool."""
        return pd.Series(self._weights, pd.Index(self._analyses, name="class"), name="weight")

    @property
    def prior(self) -> pd.Series:
        """The hypotheses' prior probabilities."""
        return pd.Series(self._prior, HYPOTHESES, name="prior")

    @property
    def table(self) -> pd.DataFrame:
        """The hypotheses' posterior probabilities, with a row for each class and prior scale."""
        return self._by_row(np.exp(self._log_posterior))

    @property
    def table_errors(self) -> pd.DataFrame:
        """The Monte Carlo standard errors of `table`."""
        return self._by_row(np.linalg.norm(np.exp(self._log_posterior) * self._noise, axis=0))

    @property
    def log_bf(self) -> pd.DataFrame:
        """Log Bayes factors against "none", laid out like `table`."""
        values = np.array([each.log_evidence.values for each in self._analyses.values()])
        return self._by_row(values - values[..., :1])

    @property
    def probabilities(self) -> pd.Series:
        """The ensemble probabilities: the mean of the rows of `table`, by the classes' weights."""
        return pd.Series(np.exp(self._log_share).sum(axis=(0, 1)), HYPOTHESES, name="probability")

    @property
    def errors(self) -> pd.Series:
        """The Monte Carlo standard errors of `probabilities`."""
        noise = (np.exp(self._log_share) * self._noise).sum(axis=(1, 2))
        return pd.Series(np.linalg.norm(noise, axis=0), HYPOTHESES, name="error")

    @property
    def problems(self) -> tuple[str, ...]:
        """Whatever more sampling did not cure."""
        found = [problem for each in self._analyses.values() for problem in each.problems]
        if (error := self._largest_error) > 2 * self._precision:
            found.append(f"A probability's error is {error:.3f}, not the {self._precision} wanted.")
        return tuple(found)

    @property
    def reliable(self) -> bool:
        """Whether every diagnostic passed."""
        return not self.problems

    @property
    def draws(self) -> dict[str, xr.DataTree]:
        """For each class, the draws of the model "both" at the widest scale, for ArviZ."""
        return {name: each.both.fit.to_arviz() for name, each in self._analyses.items()}

    @property
    def diagnostics(self) -> pd.DataFrame:
        """A row a fit: its draws, worst R-hat, fewest effective draws and divergences."""
        rows = {
            (name, *model): vars(fit.diagnostics)
            for name, each in self._analyses.items()
            for model, fit in each.fits.items()
        }
        table = pd.DataFrame.from_dict(rows, orient="index")
        return table.rename_axis(["class", "hypothesis", "scale"])

    def pooled(self, weights: Weights = None, prior: Weights = None) -> "Ensemble":
        """The same fits with other class weights or prior probabilities. Nothing is refitted.

        Args:
            weights: A weight for each class; unchanged if None.
            prior: A prior probability for each hypothesis; unchanged if None.
        """
        weights = self._weights if weights is None else weights
        prior = self._prior if prior is None else prior
        return replace(
            self,
            _weights=normalise(weights, list(self._analyses), "weights"),
            _prior=normalise(prior, HYPOTHESES, "prior"),
        )

    def inclusion(self, model_class: str | None = None) -> pd.DataFrame:
        """A row a process: the prior and posterior probability that it differs, and the log BF.

        Args:
            model_class: One class's answer, averaged over scales, in place of the ensemble's.
        """
        if model_class is not None:
            chosen = self._analysis(model_class)
            return self.pooled([each is chosen for each in self._analyses.values()]).inclusion()
        rows = []
        for sides in zip(DIFFERS.T, ~DIFFERS.T, strict=True):
            prior = np.array([self._prior[side].sum() for side in sides])
            shares = [np.where(side, self._log_share, -np.inf) for side in sides]
            posterior = np.array([logsumexp(share) for share in shares])
            with np.errstate(divide="ignore", invalid="ignore"):
                log_bf = np.subtract(*(posterior - np.log(prior)))
                slope = softmax(shares[0]) - softmax(shares[1])
            error = np.linalg.norm((slope * self._noise).sum(axis=(1, 2, 3)))
            rows.append([prior[0], softmax(posterior)[0], log_bf, error])
        index = pd.Index(PROCESSES, name="process")
        table = pd.DataFrame(rows, index, ["prior", "posterior", "log_bf", "error"])
        return mark_unreliable(table, self.reliable)

    def effect_draws(self, model_class: str, conditional: bool = False) -> pd.DataFrame:
        """Draws of each process's standardised effect, averaged over hypotheses and scales.

        The effect is Cohen's d between groups and d_z within people, on the class's own
        parameter. A higher bias means "no" in one class and "yes" in another, so effects are not
        pooled over classes.

        Args:
            model_class: The name of a class.
            conditional: Average only over the hypotheses in which that process differs.
                Otherwise some draws are exactly 0.
        """
        analysis, rng = self._analysis(model_class), np.random.default_rng(self._seed)
        log_posterior = self._log_posterior[list(self._analyses).index(model_class)]
        columns = {}
        for k, process in enumerate(PROCESSES):
            allowed = DIFFERS[:, k] | (not conditional)
            if self._prior[allowed].any():
                mixture = softmax(np.where(allowed, log_posterior, -np.inf))
                columns[process] = estimates.effect_draws(analysis, mixture, rng)[:, k] + 0.0
        return pd.DataFrame(columns)

    def effects(self, conditional: bool = False) -> pd.DataFrame:
        """The median, mean and 95% interval of `effect_draws`, for each class and process."""

        def describe(name: str) -> pd.DataFrame:
            draws = self.effect_draws(name, conditional).rename_axis(columns="process")
            lower, upper = draws.quantile(0.025), draws.quantile(0.975)
            columns = {"mean": draws.mean(), "median": draws.median()}
            return pd.DataFrame(columns | {"lower": lower, "upper": upper})

        return self._by_class(describe)

    def participants(self) -> pd.DataFrame:
        """Each person's posterior mean and 95% interval in each class, averaged over hypotheses.

        Threshold parameters are probabilities. Estimates are for an average item.
        """
        rng = np.random.default_rng(self._seed)
        mixtures = dict(zip(self._analyses, np.exp(self._log_posterior), strict=True))
        return self._by_class(
            lambda name: estimates.person_table(self._analyses[name], mixtures[name], rng)
        )

    def accuracy(self) -> pd.DataFrame:
        """Observed and posterior predictive accuracy, by class, hypothesis, level and trial type.

        Predictions are at the widest prior scale. Each is a quantile of a person's accuracy in a
        repeat of the experiment, averaged over people.
        """
        rng = np.random.default_rng(self._seed)
        table = self._by_class(lambda name: estimates.predicted_accuracy(self._analyses[name], rng))
        return table.join(estimates.observed_accuracy(self._counts), on=["level", "trials"])

    def evidence(
        self, model_class: str, hypothesis: str = "both", scale: float | None = None
    ) -> Evidence:
        """One model's marginal likelihood, for `compare`. The scale defaults to the widest.

        It is the probability of the sequence of responses, so it has no binomial coefficients.
        """
        analysis = self._analysis(model_class)
        cell = analysis.locate(scale), find_hypothesis(hypothesis)
        return replace(analysis.evidence(*cell), data_id=self._counts.fingerprint)

    def model(
        self,
        model_class: str,
        hypothesis: str = "both",
        scale: float | None = None,
        rescaled: bool = True,
    ) -> pm.Model:
        """One model as a PyMC model. The scale defaults to the widest.

        By default its variables are rescaled for fast sampling, as they are in `draws`. With
        `rescaled=False` it is the same model in the textbook non-centred form.
        """
        analysis = self._analysis(model_class)
        prior = analysis.priors[analysis.locate(scale)][find_hypothesis(hypothesis)]
        model = analysis.model(prior, rescaled)
        # Classes sum the same trials in different ways, and their evidence is still comparable.
        observed = fingerprint([analysis.counts.signal.yes, analysis.counts.noise.yes])
        model.data_ids = {observed: self._counts.fingerprint}
        return model

    @property
    def _largest_error(self) -> float:
        return float(self.table_errors.to_numpy().max())

    @cached_property
    def _log_posterior(self) -> np.ndarray:
        """Shaped (class, scale, hypothesis)."""
        analyses = self._analyses.values()
        return np.array([each.log_evidence.log_posterior(self._prior) for each in analyses])

    @cached_property
    def _log_share(self) -> np.ndarray:
        """What each (class, scale, hypothesis) adds to the pool."""
        with np.errstate(divide="ignore"):
            log_weights = np.log(self._weights / self._log_posterior.shape[1])
        return self._log_posterior + log_weights[:, None, None]

    @cached_property
    def _noise(self) -> np.ndarray:
        """Noise in `_log_posterior`, with a first axis of independent sources."""
        blocks = []
        for index, each in enumerate(self._analyses.values()):
            noise = each.log_evidence.posterior_noise(np.exp(self._log_posterior[index]))
            blocks.append(np.zeros((len(noise), *self._log_posterior.shape)))
            blocks[-1][:, index] = noise
        return np.concatenate(blocks)

    def _analysis(self, name: str) -> ClassAnalysis:
        if name not in self._analyses:
            raise ValueError(
                f"No class {name!r} here; there are {quote_all(list(self._analyses))}."
            )
        return self._analyses[name]

    def _by_row(self, values: np.ndarray) -> pd.DataFrame:
        rows = [(name, scale) for name, each in self._analyses.items() for scale in each.scales]
        index = pd.MultiIndex.from_tuples(rows, names=["class", "scale"])
        return pd.DataFrame(values.reshape(len(rows), -1), index, HYPOTHESES)

    def _by_class(self, make: Callable[[str], pd.DataFrame]) -> pd.DataFrame:
        table = pd.concat({name: make(name) for name in self._analyses}, names=["class"])
        return mark_unreliable(table, self.reliable)

    def _summary(self) -> Summary:
        counts = self._counts
        table = self.table.set_axis([f"{name}, r = {r:.3g}" for name, r in self.table.index])
        table.loc["ensemble"] = self.probabilities
        equal = np.ptp(self._weights) == 0
        weights = ", ".join(f"{name!s} {weight:.3g}" for name, weight in self.weights.items())
        notes = [
            counts.describe(),
            *counts.notes,
            f"Prior probabilities of the hypotheses: {', '.join(f'{p:.3g}' for p in self._prior)}. "
            f"Effects: δ ~ Cauchy(0, r). Class weights: {'equal' if equal else weights}.",
            *(each.model_class.describe() for each in self._analyses.values()),
            f"Largest Monte Carlo error of a probability: {self._largest_error:.3f}.",
        ]
        title = f"Which processes differ between {counts.levels[0]!r} and {counts.levels[1]!r}?"
        tables = [table.map(format_probability), format_inclusion(self.inclusion())]
        return Summary(title, tables, notes, self.problems)
