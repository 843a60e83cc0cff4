"""Units on a torus: in reading order, ⌈√n⌉ to a row, as in a mosaic of their filters.

Ranking a response that is blurred over the torus follows Goh et al. (2011).
"""

import math
from typing import Any

import numpy as np

from explorer.engine import Array
from explorer.engine.caching import cached_on_each_device


def torus_shape(units: int) -> tuple[int, int]:
    """Rows and columns. The last row may end in empty places."""
    columns = math.ceil(math.sqrt(units))
    return -(-units // columns), columns


def smoothed(xp: Any, h: Array, width: float) -> Array:
    """Each unit's mean of H over its neighbours, weighted by a Gaussian of σ = `width`."""
    down, across, totals = _weights(xp, h.shape[1], width)
    return _blurred(xp, h, down, across) / totals


def _blurred(xp: Any, h: Array, down: Array, across: Array) -> Array:
    """A Gaussian is a blur along the rows and then the columns: 2√n terms for a unit, not n."""
    (count, units), rows, columns = h.shape, len(down), len(across)
    grid = xp.zeros((count, rows * columns), dtype=np.float32)
    grid[:, :units] = h
    grid = (grid.reshape(-1, columns) @ across).reshape(count, rows, columns)
    return (down @ grid).reshape(count, -1)[:, :units]


@cached_on_each_device
def _weights(xp: Any, units: int, width: float) -> tuple[Array, Array, Array]:
    """The two blurs and each unit's total weight."""
    down, across = (_ring(size, width) for size in torus_shape(units))
    totals = _blurred(np, np.ones((1, units), np.float32), down, across)
    return xp.asarray(down), xp.asarray(across), xp.asarray(totals)


def _ring(size: int, width: float) -> np.ndarray:
    apart = np.abs(np.arange(size)[:, None] - np.arange(size))
    distance = np.minimum(apart, size - apart)
    # Past 5σ a weight is nothing, and its products would be slow subnormal numbers.
    is_near = distance <= 5 * width
    return (is_near * np.exp(-0.5 * (is_near * distance / width) ** 2)).astype(np.float32)
