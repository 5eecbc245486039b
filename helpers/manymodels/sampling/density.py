"""A PyMC model as a compiled function of one flat, unbounded parameter vector.

Data and their lengths are arguments of the compiled code, not part of it. PyTensor's disk cache
therefore serves a model of new data, and a caller can reuse the code outright.
"""

import copy
from collections.abc import Callable, Hashable
from functools import wraps
from typing import Any, Self

import numpy as np
import pymc as pm
import pytensor
import pytensor.tensor as pt
import xarray as xr
from pymc.pytensorf import rewrite_pregrad
from pytensor.compile.mode import NUMBA, Mode
from pytensor.graph import graph_replace, vectorize_graph
from pytensor.link.numba.dispatch.basic import numba_njit
from pytensor.link.numba.linker import NumbaLinker

from manymodels.core.montecarlo import in_batches

_compiled: dict[Hashable, Callable[..., Any]] = {}


class Density:
    """The joint log density of a model's data and parameters, with Jacobians.

    Args:
        model: A model whose free variables are all continuous.
        gradient: Whether a sampler will need the gradient, which takes longer to compile.
        reuse: Models with the same key must differ only in their `pm.Data`; they are compiled once.
    """

    def __init__(self, model: pm.Model, gradient: bool = True, reuse: Hashable = None) -> None:
        self.model = model
        point = model.initial_point(random_seed=0)
        starts = [point[value.name] for value in model.value_vars]
        self.start = np.concatenate([start.ravel() for start in starts]).astype(float)
        self._layout = np.concatenate(
            [np.cumsum([0, *(start.size for start in starts)]), *(start.shape for start in starts)]
        ).astype(np.int64)
        self._stretch = (np.zeros((0, self.start.size)),) * 2
        self._data = {each.name: np.array(each.get_value(), order="C") for each in model.data_vars}
        self._shapes = [start.shape for start in starts]
        self._function = _compiled.get(reuse) or _compile(model, gradient)
        if reuse is not None:
            _compiled[reuse] = self._function
        self(self.start[None])  # Compile now, before several chains ask at once.

    def position(self, name: str) -> int:
        """Where a free variable starts in the flat vector."""
        return int(self._layout[self.model.free_RVs.index(self.model[name])])

    def with_data(self, **data: np.ndarray) -> Self:
        """The same density with other values in some `pm.Data`, of unchanged shape."""
        changed = copy.copy(self)
        changed._data = self._data | data
        return changed

    def stretched(self, left: np.ndarray, right: np.ndarray) -> Self:
        """The density as a function of y, where the point is y + left'(right y)."""
        changed = copy.copy(self)
        changed._stretch = np.ascontiguousarray(left), np.ascontiguousarray(right)
        return changed

    def __call__(self, points: np.ndarray) -> np.ndarray:
        """The log density at each row of `points`."""
        return np.array([self._evaluate(point)[0] for point in np.ascontiguousarray(points)])

    def value_and_gradient(self, point: np.ndarray) -> tuple[float, np.ndarray]:
        """The log density and its gradient at one point."""
        value, gradient = self._evaluate(point)
        return float(value), np.ascontiguousarray(gradient)

    def variables(self, points: np.ndarray) -> xr.Dataset:
        """The model's named variables at points shaped (chain, draw, parameter)."""
        pieces = np.split(points, self._layout[1 : len(self._shapes)], axis=-1)
        draws = {
            value: piece.reshape(-1, *shape)
            for value, piece, shape in zip(self.model.value_vars, pieces, self._shapes, strict=True)
        }
        variables = self.model.free_RVs + self.model.deterministics
        data = {each: pt.constant(self._data[each.name]) for each in self.model.data_vars}
        outputs = graph_replace(self.model.replace_rvs_by_values(variables), data, strict=False)
        named = {}
        for variable, column in zip(variables, evaluate_for_draws(outputs, draws), strict=True):
            values = column.reshape(points.shape[:2] + column.shape[1:])
            given = self.model.named_vars_to_dims.get(variable.name) or [None] * variable.ndim
            dims = [dim or f"{variable.name}_dim_{axis}" for axis, dim in enumerate(given)]
            # A value that all observations share, such as a lone intercept, is computed only once.
            sizes = [len(self.model.coords.get(dim) or [0]) for dim in dims]
            values = np.broadcast_to(values, np.broadcast_shapes(values.shape, tuple(sizes)))
            named[variable.name] = (["chain", "draw", *dims], values.copy())
        dataset = xr.Dataset(named)
        labels = {dim: self.model.coords.get(dim) or range(n) for dim, n in dataset.sizes.items()}
        return dataset.assign_coords({dim: list(values) for dim, values in labels.items()})

    def _evaluate(self, point: np.ndarray) -> tuple[np.ndarray, ...]:
        return self._function(point, self._layout, *self._stretch, *self._data.values())


def without_c[**P, R](function: Callable[P, R]) -> Callable[P, R]:
    """Keep PyTensor from calling a C compiler for the small graphs that are evaluated once."""

    @wraps(function)
    def wrapped(*args: P.args, **kwargs: P.kwargs) -> R:
        with pytensor.config.change_flags(cxx=""):
            return function(*args, **kwargs)

    return wrapped


def evaluate_for_draws(outputs: list[Any], draws: dict[Any, np.ndarray]) -> list[np.ndarray]:
    """Evaluate a graph in NumPy, for inputs that each have an extra first axis of draws."""
    batched = {each: pt.tensor(shape=(None, *each.type.shape), dtype=each.dtype) for each in draws}
    function = pytensor.function(
        list(batched.values()),
        vectorize_graph(outputs, batched),
        mode="FAST_COMPILE",
        on_unused_input="ignore",
        allow_input_downcast=True,
    )
    length = len(next(iter(draws.values())))
    chunks = []
    for rows in in_batches(np.arange(length), 1, 2000):
        results = function(*(values[rows] for values in draws.values()))
        shapes = [
            (len(rows), *r.shape[r.ndim - o.ndim :]) for r, o in zip(results, outputs, strict=True)
        ]
        chunks.append(list(map(np.broadcast_to, results, shapes)))
    return [np.concatenate(column) for column in zip(*chunks, strict=True)]


def _compile(model: pm.Model, gradient: bool) -> Callable[..., Any]:
    point, layout = pt.dvector("point"), pt.lvector("layout")
    left, right = pt.dmatrix("left"), pt.dmatrix("right")
    outputs = [model.logp()]
    if gradient:
        log_density = rewrite_pregrad(outputs[0])
        parts = pt.grad(log_density, model.value_vars, disconnected_inputs="ignore")
        outputs = [log_density, _stretch(pt.concatenate([p.ravel() for p in parts]), right, left)]
    pieces = _split(_stretch(point, left, right), layout, model.value_vars)
    data = {each: each.type(each.name) for each in model.data_vars}
    mode = Mode(_ThreadedLinker(), NUMBA.provided_optimizer)
    # With fast maths, fresh and cached code round differently, and a seed would not repeat.
    with model, pytensor.config.change_flags(numba__fastmath=False):
        function = pm.compile(
            [point, layout, left, right, *data.values()],
            graph_replace(outputs, pieces | data, strict=False),
            mode=mode if model.check_bounds else mode.including("local_remove_all_assert"),
            on_unused_input="ignore",
        )
    # Shared variables that are not pm.Data (lengths of dimensions) follow the explicit inputs.
    others = [np.asarray(each.get_value()) for each in function.get_shared()]
    jitted = function.vm.jit_fn
    return (lambda *inputs: jitted(*inputs, *others)) if others else jitted


class _ThreadedLinker(NumbaLinker):
    """Releases the interpreter lock, so that chains run on separate cores."""

    def jit_compile(self, fn_and_cache: tuple[Any, str | None]) -> Callable[..., Any]:
        function, key = fn_and_cache
        return numba_njit(function.py_func, final_function=True, cache=key is not None, nogil=True)


def _stretch(vector: Any, left: Any, right: Any) -> Any:
    return vector + (left * (right * vector).sum(axis=1)[:, None]).sum(axis=0)


def _split(point: Any, layout: Any, values: list[Any]) -> dict[Any, Any]:
    """Cut the flat point into the variables. `layout` has their offsets, then their shapes."""
    pieces = {}
    at = len(values) + 1
    for index, value in enumerate(values):
        if value.ndim == 0:
            piece = point[layout[index]]
        else:
            shape = [size or layout[at + axis] for axis, size in enumerate(value.type.shape)]
            piece = point[layout[index] : layout[index + 1]]
            piece = piece if value.ndim == 1 else piece.reshape(shape)
            piece = pt.specify_shape(piece, value.type.shape)
        pieces[value] = piece.astype(value.dtype)
        at += value.ndim
    return pieces
