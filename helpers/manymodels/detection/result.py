"""The result of an ensemble analysis."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd
import pymc as pm
from scipy.special import softmax

from manymodels.core.draws import DataTree, as_arviz, summarise_draws
from manymodels.core.evidence import Evidence, fingerprint
from manymodels.core.inclusion import weigh_terms
from manymodels.core.result import Result
from manymodels.core.weights import Weights, normalise
from manymodels.core.words import quote_all
from manymodels.detection import estimates, prediction
from manymodels.detection.account import EnsembleAccount
from manymodels.detection.analysis import ClassAnalysis
from manymodels.detection.counts import Counts
from manymodels.detection.hypotheses import DIFFERS, HYPOTHESES, PROCESSES
from manymodels.detection.model import build_model


class Ensemble(Result):
    """Posterior probabilities of the four hypotheses, within each class and pooled.

    Every method returns the same numbers each time it is called.

    Attributes:
        levels: The two groups or conditions. Effects are the first minus the second.
        counts: The data as they were read.
        classes: Each `ModelClass`, by name.
        weights: Each class's weight in the pool.
        prior: The hypotheses' prior probabilities.
        draws: Call it for model-averaged draws of each class's `effect`, or with a class's name
            for all the draws of its model "both" at the widest scale.
    """

    _account_type = EnsembleAccount

    def __init__(
        self,
        analyses: Mapping[str, ClassAnalysis],
        counts: Counts,
        weights: Weights,
        prior: Weights,
        precision: float,
        seed: int,
    ) -> None:
        self._analyses, self._precision, self._seed = analyses, precision, seed
        self.counts, self.levels, self.reading = counts, list(counts.levels), counts.notes
        self.classes = {name: each.model_class for name, each in analyses.items()}
        self.scale = max(scale for each in analyses.values() for scale in each.scales)
        shares = normalise(weights, list(analyses), "weights")
        self.weights = pd.Series(shares, pd.Index(analyses, name="class"), name="weight")
        self.prior = pd.Series(normalise(prior, HYPOTHESES, "prior"), HYPOTHESES, name="prior")
        self.draws = _Draws(self)

        # These are shaped (class, scale, hypothesis).
        evidence = [each.log_evidence for each in analyses.values()]
        self._log_posterior = np.array([x.log_posterior(self.prior.to_numpy()) for x in evidence])
        with np.errstate(divide="ignore"):
            log_weights = np.log(shares / self._log_posterior.shape[1])[:, None, None]
        self._log_share = self._log_posterior + log_weights

        self.largest_error = error = float(self.table_errors.to_numpy().max())
        self.problems = tuple(problem for each in analyses.values() for problem in each.problems)
        if error > 2 * precision:
            self.problems += (f"A probability's error is {error:.3f}, not the {precision} wanted.",)

    @property
    def table(self) -> pd.DataFrame:  # type: ignore[override]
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
        weights = self.weights if weights is None else weights
        prior = self.prior if prior is None else prior
        return Ensemble(self._analyses, self.counts, weights, prior, self._precision, self._seed)

    def pooled_by(self, level: str) -> pd.DataFrame:
        """The hypotheses' probabilities for each "class", or the ensemble's for each "scale"."""
        if level == "class":
            return self.table.groupby(level=level, sort=False).mean()
        return self.table.mul(self.weights, axis=0, level="class").groupby(level=level).sum()

    def with_scale(self, scale: float) -> "Ensemble":
        """The ensemble at one prior scale. Nothing is refitted."""
        analyses = {name: each.with_scale(scale) for name, each in self._analyses.items()}
        return Ensemble(
            analyses, self.counts, self.weights, self.prior, self._precision, self._seed
        )

    def inclusion(self, model_class: str | None = None, *, matched: bool = False) -> pd.DataFrame:
        """A row a process: the prior and posterior probability that it differs, and the log BF.

        Args:
            model_class: One class's answer, averaged over scales, in place of the ensemble's.
            matched: Changes nothing, since there are no interactions.
        """
        if model_class is not None:
            chosen = self._analysis(model_class)
            return self.pooled([each is chosen for each in self._analyses.values()]).inclusion()
        rows = len(self.table)
        with np.errstate(divide="ignore"):
            log_prior = np.tile(np.log(self.prior), rows)
        terms, models = pd.Index(PROCESSES, name="process"), np.tile(DIFFERS, (rows, 1))
        noise = self._noise.reshape(len(self._noise), -1)
        return self._flagged(weigh_terms(terms, models, log_prior, self._log_share.ravel(), noise))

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
            allowed = DIFFERS[:, k] if conditional else np.full(len(HYPOTHESES), True)
            if self.prior[allowed].any():
                mixture = softmax(np.where(allowed, log_posterior, -np.inf))
                columns[process] = estimates.effect_draws(analysis, mixture, rng)[:, k] + 0.0
        return pd.DataFrame(columns)

    def estimates(self, conditional: bool = False, level: float = 0.95) -> pd.DataFrame:
        """A summary of `effect_draws`, for each class and process. Also `effects`."""
        table = self._by_class(lambda x: summarise_draws(self.effect_draws(x, conditional), level))
        return table.rename_axis(["class", "process"])

    effects = estimates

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
        return self._by_class(lambda name: prediction.accuracy(self._analyses[name], rng))

    def check_fit(self) -> pd.DataFrame:
        """Six features of the data, beside what each class and hypothesis predicts for new people.

        A row has the observed value, the central 95% of 1,000 simulated experiments, and a
        two-sided p. Unlike `accuracy`, this does not reuse the fitted people, so it can fail.
        """
        rng = np.random.default_rng(self._seed)
        return self._by_class(lambda name: prediction.check_fit(self._analyses[name], rng))

    def evidence(
        self, model_class: str, hypothesis: str = "both", scale: float | None = None
    ) -> Evidence:
        """One model's marginal likelihood, for `compare`. The scale defaults to the widest.

        It is the probability of the sequence of responses, so it has no binomial coefficients.
        """
        analysis = self._analysis(model_class)
        evidence = analysis.evidence(*analysis.locate(scale, hypothesis))
        return replace(evidence, data_id=self.counts.fingerprint)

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
        row, column = analysis.locate(scale, hypothesis)
        prior = analysis.priors[row][column]
        model = build_model(analysis.model_class, analysis.counts, prior, rescaled)
        # Classes sum the same trials in different ways, and their evidence is still comparable.
        observed = fingerprint([analysis.counts.signal.yes, analysis.counts.noise.yes])
        model.data_ids = {observed: self.counts.fingerprint}
        return model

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
            raise ValueError(f"No class {name!r} here; there are {quote_all(list(self.classes))}.")
        return self._analyses[name]

    def _by_row(self, values: np.ndarray) -> pd.DataFrame:
        rows = [(name, scale) for name, each in self._analyses.items() for scale in each.scales]
        index = pd.MultiIndex.from_tuples(rows, names=["class", "scale"])
        return pd.DataFrame(values.reshape(len(rows), -1), index, HYPOTHESES)

    def _by_class(self, make: Callable[[str], pd.DataFrame]) -> pd.DataFrame:
        table = pd.concat({name: make(name) for name in self._analyses}, names=["class"])
        return self._flagged(table)


class _Draws:
    """`Ensemble.draws`. Copies of the first edition's chapters index it, so that works too."""

    def __init__(self, result: Ensemble) -> None:
        self._result = result

    def __call__(self, model_class: str | None = None) -> DataTree:
        if model_class is not None:
            analysis = self._result._analysis(model_class)
            return analysis.source(analysis.widest[-1]).fit.to_arviz()
        labels = {"class": list(self._result.classes), "process": PROCESSES}
        effects = np.stack([self._result.effect_draws(name) for name in labels["class"]], axis=1)
        return as_arviz({"effect": effects}, {"effect": list(labels)}, labels)

    __getitem__ = __call__
