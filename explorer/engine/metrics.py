"""Measures of a code. Activations are examples × units."""

from math import prod
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index
from numpy.typing import ArrayLike

from explorer.engine import Array
from explorer.errors import UserError

SILENT_BELOW = 0.05  # a unit whose strongest response is weaker than this is silent
ALWAYS_ON_ABOVE = 0.95  # and one whose weakest response is stronger than this is always on


def refuse_masked(values: object) -> None:
    """NumPy drops a mask in silence, and what lies under one is not data."""
    if isinstance(values, np.ma.MaskedArray) and np.ma.is_masked(values):
        raise UserError(
            f"{np.ma.count_masked(values):,} of the values are masked. Fill them in with "
            "X.filled(value), or drop their rows with np.ma.compress_rows(X)."
        )


def activity_ratio(x: ArrayLike, axis: int | None = None) -> Any:
    """Eq. 12: mean(x)² / mean(x²). Nearer 0 is more selective, or sparser.

    Parameters
    ----------
    x : array-like or sparse matrix, usually of shape (n_examples, n_units)
    axis : int, optional
        0 gives each unit's lifetime ratio, and 1 each example's population ratio. By default all
        the values make one ratio.

    Returns
    -------
    float or ndarray
        From 0 to 1, whatever the values' scale. NaN where all values are zero.

    Examples
    --------
    >>> activity_ratio([[1, 0, 0, 0], [1, 1, 1, 1]], axis=1).tolist()
    [0.25, 1.0]
    """
    refuse_masked(x)
    values = x if hasattr(x, "tocoo") else np.asarray(x, dtype=np.float64)
    if 0 in np.shape(values):
        raise UserError("The activity ratio of no values is undefined.")
    with np.errstate(invalid="ignore"):
        if not isinstance(values, np.ndarray):
            return _sparse_ratios(values, axis)
        values = values / np.abs(values).max(axis=axis, keepdims=True)  # no square can underflow
    return np.minimum(values.mean(axis=axis) ** 2 / np.square(values).mean(axis=axis), 1)


def _sparse_ratios(matrix: Any, axis: int | None) -> Any:
    """Eq. 12 from the stored values alone."""
    stored = matrix.astype(np.float64).tocoo()
    stored.sum_duplicates()
    if axis is not None:
        axis = normalize_axis_index(axis, stored.ndim)
    if axis is None or stored.ndim == 1:
        return _grouped_ratios(stored.data, np.zeros(stored.nnz, int), 1, prod(stored.shape))[0]
    kept = 1 - axis
    return _grouped_ratios(stored.data, stored.coords[kept], stored.shape[kept], stored.shape[axis])


def _grouped_ratios(values: np.ndarray, group: np.ndarray, groups: int, size: int) -> np.ndarray:
    peaks = np.zeros(groups)
    np.maximum.at(peaks, group, np.abs(values))
    values = values / peaks[group]
    sums, squares = (np.bincount(group, each, groups) for each in (values, values * values))
    return np.minimum(sums**2 / (size * squares), 1)


def _ratios(h: Array, axis: int) -> Array:
    """Eq. 12 on the code's own device. It is NaN where all is zero."""
    with np.errstate(invalid="ignore", divide="ignore"):
        return h.mean(axis=axis) ** 2 / (h * h).mean(axis=axis)


class Activity:
    """The activity ratios of a code. Silent and always-on units are counted apart.

    Eq. 12 gives both kinds a ratio near 1, which says nothing about selectivity. Their lifetime
    ratio is NaN here, as is the population ratio of an example that no unit answers.
    `on` says how far each response counts as on, from 0 to 1. By default the code says so itself.
    """

    def __init__(self, h: Array, to_host: Any = np.asarray, on: Array = None) -> None:
        on = h if on is None else on
        self.mean = float(on.mean())
        strongest, weakest = to_host(on.max(axis=0)), to_host(on.min(axis=0))
        self.silent = strongest < SILENT_BELOW
        self.always_on = weakest > ALWAYS_ON_ABOVE
        self.widest_range = float((strongest - weakest).max())  # of any unit, over the examples
        unanswered = to_host(on.max(axis=1)) < SILENT_BELOW
        self.lifetime = np.where(self.silent | self.always_on, np.nan, to_host(_ratios(h, 0)))
        self.population = np.where(unanswered, np.nan, to_host(_ratios(h, 1)))

    def summary(self) -> dict[str, float]:
        lifetime, lifetime_sd = mean_and_sd(self.lifetime)
        population, population_sd = mean_and_sd(self.population)
        return {
            "mean_activity": self.mean,
            "lifetime": lifetime,
            "lifetime_sd": lifetime_sd,
            "population": population,
            "population_sd": population_sd,
            "silent": int(self.silent.sum()),
            "always_on": int(self.always_on.sum()),
        }


def mean_and_sd(values: np.ndarray) -> tuple[float, float]:
    """Of the values that are not NaN; NaN if there are none."""
    known = values[~np.isnan(values)]
    return (float(known.mean()), float(known.std())) if known.size else (np.nan, np.nan)


def squared_error(v: Array, reconstruction: Array) -> float:
    """The mean squared difference for one visible unit."""
    difference = v - reconstruction
    return float((difference * difference).mean())


def unexplained_variance(v: Array, reconstruction: Array) -> float:
    """Return the squared error as a share of the variance. Predicting the mean example gives 1.

    It is NaN if the examples are all the same.
    """
    variance = squared_error(v, v.mean(axis=0, dtype=np.float64))
    return squared_error(v, reconstruction) / variance if variance else np.nan


def class_entropy(h: np.ndarray, labels: np.ndarray) -> float:
    """⟨H⟩ in bits: the entropy of each unit's activity over the classes, averaged over units."""
    totals = np.stack([h[labels == label].sum(axis=0) for label in np.unique(labels)])
    return float(_bits(totals / totals.sum(axis=0)).sum(axis=0).mean())


def code_entropy(h: np.ndarray) -> float:
    """Bits to send one sampled code, if each unit is coded alone by its mean activity."""
    on = h.mean(axis=0, dtype=np.float64)
    return float((_bits(on) + _bits(1 - on)).sum())


def _bits(p: np.ndarray) -> np.ndarray:
    return -p * np.log2(np.maximum(p, 1e-30))
