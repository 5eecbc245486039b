"""What ANOVA and regression results share: a table of models, inclusion, effects, predictions."""

from abc import abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from manymodels.core.comparison import MODELS_SHOWN
from manymodels.core.draws import DataTree, as_arviz, summarise_draws
from manymodels.core.evidence import Evidence, fingerprint
from manymodels.core.model_set import ModelSet
from manymodels.core.montecarlo import Seed
from manymodels.linear.design import Design
from manymodels.linear.people import RandomEffects
from manymodels.linear.space import ModelSpace
from manymodels.linear.spreads import find_unequal_spreads
from manymodels.tables.columns import listed, suggest

type ModelName = str | Iterable[str] | None

SUMMARY_DRAWS = 10_000
RESERVED = ("Intercept", "sigma", "model", "chain", "draw")


def variable_name(term: str) -> str:
    """What `LinearModels.draws` calls a term."""
    return f"{term}_effect" if term in RESERVED else term


@dataclass(frozen=True, eq=False)
class Draws:
    """Posterior draws for the standardised outcome, a row each."""

    models: np.ndarray  # Flags the terms of the model that each came from.
    coefficients: np.ndarray  # Of the column of ones and the design matrix; 0 for a term left out.
    sigma: np.ndarray  # The error SD.
    random_g: np.ndarray  # The variance of each of a person's random effects, over σ².


class LinearModels(ModelSet):
    """Subsets of one formula's terms, the null first. Evidence is relative to the null.

    Wherever a method takes `model`, it is a name from `table` or a list of terms, and the answer
    then rests on that model alone. Summaries of draws are the same each time they are asked for.
    """

    _scale_factors = 2.0 ** np.arange(-2, 2.1, 0.5)
    _reference = 0
    _size_posterior: np.ndarray

    def __init__(
        self, design: Design, space: ModelSpace, random: RandomEffects, settings: Any, seed: int
    ) -> None:
        # There may be a million models, so their names and `Evidence` are made only on request.
        self.design, self.space, self.random, self.settings = design, space, random, settings
        self.scale, self.reading, self._seed = settings.scale, design.notes, seed
        self.term_names, self.parts = space.names, space.needs
        self.problems = find_unequal_spreads(design)

    @cached_property
    def names(self) -> list[str]:  # type: ignore[override]
        """Each model's free terms, joined by plus signs."""
        return self._name(self._models)

    @cached_property
    def terms(self) -> dict[str, tuple[str, ...]]:  # type: ignore[override]
        """The terms of each model."""
        listing = (tuple(compress(self.space.names, row)) for row in self._models.tolist())
        return dict(zip(self.names, listing, strict=True))

    @cached_property
    def evidence(self) -> dict[str, Evidence]:  # type: ignore[override]
        """Each model's evidence, relative to the null."""
        null = np.compress(self.space.kept, self.term_names).tolist() + self.random.terms
        # A null that has terms of its own depends on their priors too.
        data_id = fingerprint([self.design.matrix[:, -1]])
        data_id += repr((null, self.settings) if null else null)
        return {
            name: Evidence(value, error, "linear model", self.problems, (), data_id, relative=True)
            for name, value, error in zip(self.names, self._log_evidence, self._errors, strict=True)
        }

    def top_terms(self, count: int = MODELS_SHOWN) -> pd.DataFrame:
        """Whether each of the most probable models holds each term."""
        models = self._models[self._best_rows(count)]
        return pd.DataFrame(models, self._name(models), self.space.names)

    @property
    def best(self) -> str:
        """The most probable model."""
        return self.top(1).index[0]

    @property
    def median(self) -> str:
        """The model with every term whose inclusion probability is above one half."""
        return self._name(self.inclusion()["posterior"].to_numpy()[None] > 0.5)[0]

    def model_sizes(self) -> pd.DataFrame:
        """The prior and posterior probability of each number of terms, kept ones aside."""
        columns = {"prior": self.space.size_prior, "posterior": self._size_posterior}
        return pd.DataFrame(columns).rename_axis("terms")

    def draws(
        self,
        names: str | Sequence[str] | None = None,
        absent: float | Mapping[str, float] | None = 0.0,
        size: int = 4000,
        seed: Seed = None,
        model: ModelName = None,
    ) -> DataTree:
        """Model-averaged draws of "Intercept", "sigma" and each term, in ArviZ's format.

        A factor has an effect for each level, and they sum to zero. A covariate has a slope per
        unit. The intercept is the outcome at the covariates' means. A term that a model lacks
        takes the value `absent`. The coordinate `model` says where each draw came from. A term
        that has one of these names itself gets the ending "_effect".
        """
        drawn, design = self._draw(size, np.random.default_rng(seed), model), self.design
        values = {"Intercept": self._to_outcome(drawn.coefficients[:, 0])}
        values["sigma"] = drawn.sigma * design.response.sd
        dims, coords = {}, dict[str, list[object]]()
        for at, (name, term) in enumerate(zip(design.term_names, design.terms, strict=True)):
            name = variable_name(name)
            factors = {f"{each}_level": x for each, x in design.factors_of(term).items()}
            filler = absent.get(name, 0.0) if isinstance(absent, Mapping) else absent or 0.0
            effects = np.where(drawn.models[:, [at]], self._effects_of(at, drawn), filler)
            values[name] = effects.reshape(size, *map(len, factors.values()))
            dims[name], coords = list(factors), coords | factors
        for name in (wanted := listed(names) or list(values)):
            if name not in values:
                raise ValueError(f"There are no draws of {name!r}. {suggest(name, values)}")
        chosen = {name: values[name] for name in wanted}
        return as_arviz(chosen, dims, coords, self._name(drawn.models))

    def estimates(
        self, conditional: bool = False, level: float = 0.95, model: ModelName = None
    ) -> pd.DataFrame:
        """The mean, median, SD and central interval of each effect in `draws`. Also `effects`.

        Args:
            conditional: Average only over the models that hold the term. Otherwise its posterior
                has a spike at 0.
            level: The probability inside the interval.
            model: Use this model alone. If `conditional`, the terms that it lacks are left out.
        """
        rng, design = np.random.default_rng(self._seed), self.design
        drawn = self._summary_draws if model is None else self._draw(SUMMARY_DRAWS, rng, model)
        columns = {"Intercept": self._to_outcome(drawn.coefficients[:, 0])}
        tables = [summarise_draws(pd.DataFrame(columns), level)]
        for at, term in enumerate(design.terms):
            source = drawn
            if conditional and model is not None and not drawn.models[0, at]:
                continue
            if conditional and model is None and drawn.models[:, at].sum() < 2000:
                source = self._draw_given(self._pick(2000, rng, holding=at), rng)
            effects = self._effects_of(at, source)
            if conditional:
                effects = effects[source.models[:, at]]
            named = pd.DataFrame(effects, columns=design.effect_names(term))
            tables.append(summarise_draws(named, level))
        return self._flagged(pd.concat(tables).rename_axis("effect"))

    effects = estimates

    def predict(
        self, data: Any = None, size: int = 4000, seed: Seed = None, model: ModelName = None
    ) -> DataTree:
        """Predictive draws of the outcome for new rows, or the fitted ones, in ArviZ's format.

        In a repeated-measures design each row is taken to come from a new person.
        """
        rng, name = np.random.default_rng(seed), self.design.outcome
        frame, drawn = self._rows(data), self._draw(size, rng, model)
        values, labels = {name: self._simulate(frame, drawn, rng)[1]}, {"row": frame.index}
        origin = self._name(drawn.models)
        return as_arviz(values, {name: ["row"]}, labels, origin, "posterior_predictive")

    def predictions(
        self, data: Any = None, level: float = 0.95, model: ModelName = None
    ) -> pd.DataFrame:
        """For each new row, the mean, SD and central interval of the outcome predicted for it."""
        rng, frame = np.random.default_rng(self._seed), self._rows(data)
        drawn, tables = self._draw(4000, rng, model), []
        for start in range(0, len(frame), 1000):
            expected, outcome = self._simulate(frame.iloc[start : start + 1000], drawn, rng)
            table = summarise_draws(pd.DataFrame(outcome), level)
            tables.append(table.assign(mean=expected.mean(axis=0)))
        return self._flagged(pd.concat(tables).set_axis(frame.index))

    def residuals(self) -> pd.DataFrame:
        """Each row's model-averaged `fitted` value, with its person's effects, and `residual`."""
        design, drawn = self.design, self._summary_draws
        expected = design.matrix[:, :-1] @ drawn.coefficients.mean(axis=0)
        if self.random.terms:
            g = np.median(drawn.random_g, axis=0)
            expected += self.random.fit(design.matrix[:, -1] - expected, g)
        fitted = self._to_outcome(expected)
        return pd.DataFrame({"fitted": fitted, "residual": design.frame[design.outcome] - fitted})

    @abstractmethod
    def _draw_given(self, models: np.ndarray, rng: np.random.Generator) -> Draws:
        """One posterior draw from each of these models."""

    def _log_evidence_of(self, model: ModelName) -> float:
        return self._log_evidence[(self._models == self._flags(model)).all(axis=1)].item()

    def _pick(self, size: int, rng: np.random.Generator, holding: int | None = None) -> np.ndarray:
        """Models, each as often as its probability; only those `holding` a term, if given."""
        rows = slice(None) if holding is None else self._models[:, holding]
        weights = np.exp(self._log_joint[rows] - self._log_joint[rows].max())
        return rng.choice(self._models[rows], size, p=weights / weights.sum())

    def _draw(self, size: int, rng: np.random.Generator, model: ModelName) -> Draws:
        models = self._pick(size, rng) if model is None else np.tile(self._flags(model), (size, 1))
        return self._draw_given(models, rng)

    @cached_property
    def _summary_draws(self) -> Draws:
        return self._draw(SUMMARY_DRAWS, np.random.default_rng(self._seed), None)

    def _effects_of(self, term: int, drawn: Draws) -> np.ndarray:
        own = drawn.coefficients[:, 1:][:, self.design.term_of == term]
        return own @ self.design.to_effects(self.design.terms[term]).T

    def _to_outcome(self, standardised: np.ndarray) -> np.ndarray:
        return self.design.response.mean + self.design.response.sd * standardised

    def _rows(self, data: pd.DataFrame | None) -> pd.DataFrame:
        return self.design.frame if data is None else self.design.read_new(data)

    def _simulate(
        self, frame: pd.DataFrame, drawn: Draws, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """The expected and a simulated outcome, each shaped (draw, row)."""
        expected = drawn.coefficients @ self.design.encode(frame).T
        spread = np.sqrt(1 + drawn.random_g @ self.design.encode(frame, self.random.terms).T ** 2)
        outcome = rng.normal(expected, drawn.sigma[:, None] * spread)
        return self._to_outcome(expected), self._to_outcome(outcome)

    def _flags(self, model: ModelName) -> np.ndarray:
        if isinstance(model, str) and model not in self.space.names:
            # A plus sign inside a term, as in I(a + b), does not divide it.
            free = [name for name in self.space.names if f" + {name} + " in f" + {model} + "]
            if model == "null":
                model = []
            else:
                model = free if " + ".join(free) == model else model.split(" + ")
        flags = self.space.select(listed(model)) | self.space.kept
        if (self.space.needs[flags] & ~flags).any():
            raise ValueError(f"{model!r} is not a model: an interaction needs all of its parts.")
        return flags

    def _name(self, models: np.ndarray) -> list[str]:
        free = (models & ~self.space.kept).tolist()
        return [" + ".join(compress(self.space.names, row)) or "null" for row in free]

    def _names_of(self, rows: np.ndarray) -> list[str]:
        return self._name(self._models[rows])
