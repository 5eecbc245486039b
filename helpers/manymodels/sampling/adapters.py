"""PyMC and Bambi models behind one interface."""

import logging
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pymc as pm
import xarray as xr
from pytensor.graph import graph_replace

from manymodels.core.evidence import Fitted, fingerprint
from manymodels.core.words import quote_all
from manymodels.sampling.density import evaluate_for_draws
from manymodels.sampling.priors import Potentials, check_model, to_unbounded


class PyMCAdapter:
    """A PyMC model. Its draws are already those of its own variables."""

    def __init__(self, model: pm.Model) -> None:
        self.model = model

    def to_points(self, draws: xr.DataTree) -> np.ndarray:
        """A user's draws on the unbounded scale, shaped (chain, draw, parameter)."""
        posterior, free = self._own_variables(draws), self.model.free_RVs
        if missing := [each.name for each in free if each.name not in posterior]:
            raise ValueError(
                f"The draws lack {quote_all(missing)}. Are they from this model, and did the "
                "sampler keep every free variable?"
            )
        given = {each: each.type() for each in free}
        outputs = [to_unbounded(self.model, each, given[each]) for each in free]
        arrays = [posterior[each.name].transpose("chain", "draw", ...).to_numpy() for each in free]
        for each, array in zip(free, arrays, strict=True):
            known = zip(each.type.shape, array.shape[2:], strict=False)
            if array.ndim != each.ndim + 2 or any(size not in (None, n) for size, n in known):
                raise ValueError(f"The draws of {each.name!r} do not have the model's shape.")
        columns = evaluate_for_draws(
            graph_replace(outputs, given, strict=False),
            {given[each]: np.concatenate(array) for each, array in zip(free, arrays, strict=True)},
        )
        return np.concatenate([each.reshape(*arrays[0].shape[:2], -1) for each in columns], axis=2)

    def for_user(self, draws: xr.DataTree) -> xr.DataTree:
        """Draws of the PyMC model's variables, as the user's library would have returned them."""
        return draws

    def predict(self, draws: xr.DataTree, data: Any, rng: np.random.Generator) -> xr.Dataset:
        """Posterior predictive draws, leaving the user's model as it was."""
        used = {each.name: each for each in self.model.data_vars}
        changes = {
            name: x for name, x in dict({} if data is None else data).items() if name in used
        }
        before = {name: used[name].get_value() for name in changes}
        try:
            pm.set_data(changes, model=self.model)
            with quiet():
                if self.model.free_RVs:
                    predicted = pm.sample_posterior_predictive(
                        draws, self.model, random_seed=rng, progressbar=False
                    )
                    return predicted["posterior_predictive"].to_dataset()
                size = draws["posterior"].sizes["draw"]
                predicted = pm.sample_prior_predictive(size, self.model, random_seed=rng)
                return predicted["prior_predictive"].to_dataset()
        finally:
            pm.set_data(before, model=self.model)

    def fitted(self, make_draws: Callable[[], xr.DataTree]) -> Fitted:
        """The model with its draws, which must be in the form that its own library uses."""
        return Fitted(make_draws, self.predict, {each.name for each in self.model.data_vars})

    def observations(self) -> list[np.ndarray]:
        """The values of the observed variables."""
        observed = [self.model.rvs_to_values[each] for each in self.model.observed_RVs]
        return [np.asarray(each.eval(mode="FAST_COMPILE")) for each in observed]

    def data_id(self) -> str | None:
        """A fingerprint of the observations, whatever their order or names."""
        if not self.model.observed_RVs:
            return None
        own = fingerprint(self.observations())
        # A model of summed trials may say which trials those were.
        return getattr(self.model, "data_ids", {}).get(own, own)

    def check_fitted_to_same_data(self, draws: xr.DataTree) -> None:
        """Refuse draws that record other observations than the model holds."""
        names = [each.name for each in self.model.observed_RVs]
        recorded: Any = draws.children.get("observed_data", {})
        if not (names and all(name in recorded for name in names)):
            return
        theirs = [recorded[name].to_numpy() for name in names]
        if fingerprint(theirs) != fingerprint(self.observations()):
            raise ValueError("These draws come from other data than the model now holds.")

    def _own_variables(self, draws: xr.DataTree) -> xr.Dataset:
        return draws["posterior"].to_dataset()


class BambiAdapter(PyMCAdapter):
    """A Bambi model, whose draws have a shifted intercept and lack the group offsets."""

    def __init__(self, model: Any) -> None:
        if model.backend is None:
            model.build()
        super().__init__(model.backend.model)
        self._bambi = model

    def for_user(self, draws: xr.DataTree) -> xr.DataTree:
        """Undo the centring of the predictors, as `Model.fit` does."""
        ours, shifted = draws["posterior"].to_dataset(), self._own_variables(draws)
        # Bambi offers the shift in one direction only; going back is subtracting it.
        result = draws.copy()
        result["posterior"] = xr.DataTree(ours - (shifted[list(ours)] - ours))
        return result

    def predict(self, draws: xr.DataTree, data: Any, rng: np.random.Generator) -> xr.Dataset:
        """Posterior predictive draws for a data frame."""
        with quiet():
            predicted = self._bambi.predict(
                draws, kind="response", data=data, inplace=False, random_seed=rng
            )
        return predicted["posterior_predictive"].to_dataset()

    def check_priors_are_stated(self) -> None:
        """Refuse default priors that Bambi tunes to the outcome or to the other terms."""
        model = self._bambi
        link = model.family.link[model.family.likelihood.parent].name
        is_fixed = model.family.name in ("bernoulli", "binomial") and link in ("logit", "probit")
        parent = model.parameters[model.family.likelihood.parent]
        terms = parent.group_specific_terms if is_fixed else parent.terms
        priors = {name: getattr(term, "prior", None) for name, term in terms.items()}
        if model.family.name in ("gaussian", "t"):
            priors["sigma"] = getattr(model.parameters["sigma"], "prior", None)
        tuned = [name for name, prior in priors.items() if getattr(prior, "auto_scale", False)]
        if model.auto_scale and tuned:
            raise ValueError(
                f"Bambi chose the priors of {quote_all(tuned, 20)} by looking at the data, and "
                "chooses differently for each formula, which would distort a Bayes factor. State "
                'them, as in bmb.Model(..., priors={"x": bmb.Prior("Normal", mu=0, sigma=1)}), or '
                "pass trust_priors=True to take the ones that print(model) shows."
            )

    def _own_variables(self, draws: xr.DataTree) -> xr.Dataset:
        with quiet():
            return self._bambi._re_center_intercept(draws)["posterior"].to_dataset()


def adapt(model: Any, potentials: Potentials, trust_priors: bool) -> PyMCAdapter:
    """Wrap a model, once it has passed the checks on its priors."""
    # Whoever has a Bambi model has imported Bambi, and nobody else needs it installed.
    bambi = sys.modules.get("bambi")
    adapter: PyMCAdapter
    if bambi is not None and isinstance(model, bambi.Model):
        adapter = BambiAdapter(model)
        if not trust_priors:
            adapter.check_priors_are_stated()
    elif isinstance(model, pm.Model):
        adapter = PyMCAdapter(model)
    else:
        raise TypeError(f"Expected a PyMC or Bambi model; got a {type(model).__name__}.")
    check_model(adapter.model, potentials, trust_priors)
    return adapter


@contextmanager
def quiet() -> Iterator[None]:
    """Hold back PyMC's running commentary, and a deprecation that Bambi's own code trips."""
    logger = logging.getLogger("pymc")
    level = logger.level
    logger.setLevel(logging.WARNING)
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "DataTree.ds is deprecated", FutureWarning)
            yield
    finally:
        logger.setLevel(level)
