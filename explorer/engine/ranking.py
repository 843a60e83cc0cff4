"""Eq. 11 of Goh, Thome and Cord, as the plain formula that every fast path must match."""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from explorer.engine import Array
from explorer.engine.caching import cached_on_each_device
from explorer.engine.metrics import refuse_masked
from explorer.errors import UserError

# The axes that each bias domain ranks along, in order: 1 is across units, 0 across examples.
DOMAINS = {"both": (1, 0), "selectivity": (0,), "sparsity": (1,)}

# Smaller targets move no float32 weight, and their products are slow subnormal numbers.
NEGLIGIBLE = 1e-20


def rank_targets(activations: ArrayLike, mu: float, bias: str = "both") -> np.ndarray:
    """Eq. 11: target activations P = rank^(1/μ − 1), for ranks from 0 to 1.

    Parameters
    ----------
    activations : array-like of shape (n_examples, n_units)
    mu : float
        The targets' mean, between 0 and 1. N ranked items cannot average less than 1/N.
    bias : {"both", "selectivity", "sparsity"}
        "selectivity" ranks each unit's examples, "sparsity" ranks each example's units, and
        "both" ranks the second's ranks across examples.

    Returns
    -------
    ndarray of shape (n_examples, n_units)
        Equal values share the mean of their targets, so shuffling the input only shuffles P.

    Examples
    --------
    >>> rank_targets([[0.2, 0.9, 0.4]], mu=0.25, bias="sparsity").tolist()
    [[0.0, 1.0, 0.125]]
    """
    refuse_masked(activations)
    values = np.asarray(activations, dtype=np.float64)
    if values.ndim != 2 or values.size == 0:
        raise UserError(f"activations must be examples × units, not of shape {values.shape}.")
    if np.isnan(values).any():
        raise UserError("activations hold NaN, which has no rank.")
    if not 0 < mu < 1:
        raise UserError(f"mu must lie between 0 and 1, not {mu!r}.")
    if bias not in DOMAINS:
        raise UserError(f"bias must be one of {', '.join(DOMAINS)}, not {bias!r}.")
    return ranked_targets(np, values, float(mu), ranked_axes(values.shape, bias))


def ranked_axes(shape: tuple[int, ...], bias: str) -> tuple[int, ...]:
    """The axes to rank along. A lone item has no rank, so "both" falls back on the other axis."""
    return tuple(axis for axis in DOMAINS[bias] if shape[axis] > 1) or DOMAINS[bias][-1:]


@lru_cache(maxsize=256)
def target_table(count: int, mu: float) -> np.ndarray:
    """The target of each position among `count` sorted items. A lone item gets μ."""
    if count == 1:
        return np.array([mu])
    table = np.linspace(0, 1, count) ** (1 / mu - 1)
    return np.where(table < NEGLIGIBLE, 0, table)


@cached_on_each_device
def summed_targets(xp: Any, count: int, mu: float) -> Array:
    """Running totals of the table, from 0."""
    return xp.asarray(np.concatenate([[0], np.cumsum(target_table(count, mu))]))


def attainable_mean(shape: tuple[int, int], mu: float, bias: str) -> float:
    """The mean of P, which is at least 1/N because the top item always gets 1."""
    return float(target_table(shape[ranked_axes(shape, bias)[-1]], mu).mean())


def ranked_targets(xp: Any, values: Array, mu: float, axes: tuple[int, ...]) -> Array:
    """Eq. 11 along `axes`, on any array module."""
    # A first pass hands on integer ranks: its powers would underflow and tie.
    keys = [values] if len(axes) == 1 else [values, _tie_spans(xp, [values])[0]]
    across_examples = axes[-1] == 0
    first, stop = _tie_spans(xp, [key.T for key in keys] if across_examples else keys)
    totals = summed_targets(xp, first.shape[1], mu)
    targets = ((totals[stop] - totals[first]) / (stop - first)).astype(np.float32)
    return xp.ascontiguousarray(targets.T) if across_examples else targets


def _tie_spans(xp: Any, keys: list[Array]) -> tuple[Array, Array]:
    """For each item, the positions [first, stop) that it and its equals take in its sorted row.

    The last key decides, and earlier ones break its ties.
    """
    rows, count = keys[0].shape
    order = xp.argsort(keys[0], axis=1, kind="stable")
    for key in keys[1:]:
        resorted = xp.argsort(xp.take_along_axis(key, order, axis=1), axis=1, kind="stable")
        order = xp.take_along_axis(order, resorted, axis=1)

    opens_group = xp.zeros((rows, count), dtype=bool)
    opens_group[:, 0] = True
    for key in keys:
        in_order = xp.take_along_axis(key, order, axis=1)
        opens_group[:, 1:] |= in_order[:, 1:] != in_order[:, :-1]
    groups = xp.cumsum(opens_group)

    group_of = xp.empty((rows, count), dtype=groups.dtype)
    xp.put_along_axis(group_of, order, groups.reshape(rows, count), axis=1)
    row_start = xp.arange(rows)[:, None] * count
    return (
        xp.searchsorted(groups, group_of, side="left") - row_start,
        xp.searchsorted(groups, group_of, side="right") - row_start,
    )
