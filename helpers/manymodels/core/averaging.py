"""Mixtures of the models' posterior draws and predictions."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import softmax

from manymodels.core.draws import SUMMARIES, DataTree, summarise_draws
from manymodels.core.evidence import Evidence, Fitted, warn_unreliable
from manymodels.core.montecarlo import Seed

LONGEST_VECTOR = 12


def summarise(
    evidence: Mapping[str, Evidence], weights: Mapping[str, float], conditional: bool, level: float
) -> pd.DataFrame:
    """See `ModelSet.estimates`. `weights` holds the log weight of each model to use."""
    counted = [name for name in weights if weights[name] > -np.inf]
    if not counted or any(evidence[name].fitted is None for name in counted):
        return pd.DataFrame(columns=SUMMARIES, dtype=float)
    tables = [_as_table(evidence[name].posterior) for name in counted]
    lengths = [len(table) for table in tables]
    log_weights = np.repeat([weights[name] for name in counted] - np.log(lengths), lengths)
    draws = pd.concat(tables) if conditional else pd.concat(tables).fillna(0)
    rows = [
        summarise_draws(draws[[name]].dropna(), level, softmax(log_weights[draws[name].notna()]))
        for name in draws
    ]
    return pd.concat(rows) if rows else pd.DataFrame(columns=SUMMARIES, dtype=float)


def _as_table(draws: DataTree) -> pd.DataFrame:
    posterior = draws["posterior"].to_dataset().stack(sample=("chain", "draw"))
    columns = {}
    for name, values in posterior.data_vars.items():
        if values.ndim == 1:
            columns[name] = values.to_numpy()
        elif values.ndim == 2 and len(values) <= LONGEST_VECTOR:
            for label, row in zip(values[values.dims[0]].values, values.values, strict=True):
                columns[f"{name}[{label}]"] = row
    return pd.DataFrame(columns, range(posterior.sizes["sample"]))


class Mixture:
    """`size` draws, shared among the models of a `ModelSet.table` by their probabilities."""

    def __init__(
        self, evidence: Mapping[str, Evidence], table: pd.DataFrame, size: int, seed: Seed
    ) -> None:
        self._rng, self._size = np.random.default_rng(seed), size
        self._problems = [problem for each in evidence.values() for problem in each.problems]
        self._fits = {name: each.fitted for name, each in evidence.items() if each.fitted}
        shares = pd.Series(self._rng.multinomial(size, table["posterior"]), table.index)
        self._shares = shares[table["posterior"] > 0].to_dict()

    def posterior(
        self, names: str | Sequence[str] | None, absent: float | Mapping[str, float] | None
    ) -> DataTree:
        """See `ModelSet.draws`."""
        known: dict[Any, Any] = {}
        for fitted in self._fits.values():
            known |= fitted.draws["posterior"].data_vars
        wanted = [names] if isinstance(names, str) else list(names or known)
        if unknown := [name for name in wanted if name not in known]:
            raise ValueError(f"No model has draws of {unknown[0]!r}.")

        def variables(model: str, fitted: Fitted) -> Any:
            posterior = fitted.draws["posterior"].to_dataset()
            for name in set(wanted) - set(posterior):
                value = absent.get(name) if isinstance(absent, Mapping) else absent
                if value is None:
                    raise ValueError(
                        f"Model {model!r} has no {name!r}. Say what it is there with absent=, "
                        "such as absent=0 for a slope."
                    )
                one_draw = known[name].isel(chain=0, draw=0, drop=True) * 0.0 + value
                posterior[name] = one_draw.expand_dims(chain=posterior.chain, draw=posterior.draw)
            return posterior[wanted]

        return self._mix("posterior", variables)

    def predictions(self, data: Any) -> DataTree:
        """See `ModelSet.predict`."""
        inputs = sorted({name for fitted in self._fits.values() for name in fitted.inputs})
        if isinstance(data, Mapping) and (unused := [name for name in data if name not in inputs]):
            raise ValueError(f"No model has a pm.Data called {unused[0]!r}; they have {inputs}.")
        return self._mix("posterior_predictive", lambda _, fit: fit.predict(data, self._rng))

    def _mix(self, group: str, draws_of: Callable[[str, Fitted], Any]) -> DataTree:
        import xarray as xr  # Imported here because most analyses never ask for draws.

        parts = []
        for name, share in self._shares.items():
            if name not in self._fits:
                raise ValueError(f"Model {name!r} was given as a number, so it has no draws.")
            draws = draws_of(name, self._fits[name])
            draws = draws.stack(sample=("chain", "draw"), create_index=False)
            available = draws.sizes["sample"]
            rows = self._rng.choice(available, share, replace=share > available)
            chosen = draws.isel(sample=rows).drop_vars(["chain", "draw"], errors="ignore")
            parts.append(chosen.assign_coords(model=("sample", np.full(share, name, dtype=object))))
        if len({frozenset(part.data_vars) for part in parts}) > 1:
            raise ValueError("To average predictions, every model must name its outcome alike.")
        order = self._rng.permutation(self._size)
        mixture = xr.concat(parts, "sample", join="exact").isel(sample=order).rename(sample="draw")
        mixture = mixture.assign_coords(draw=range(self._size)).expand_dims(chain=[0])
        warn_unreliable(self._problems)
        tree = xr.DataTree.from_dict({group: mixture.transpose("chain", "draw", ...)})
        tree.attrs["reliable"] = int(not self._problems)
        return tree
