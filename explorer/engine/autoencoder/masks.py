"""Which responses a code keeps: the hard form of Eq. 11's targets."""

import numpy as np

from explorer.engine import Array
from explorer.engine.kernels.generic import Kernels
from explorer.engine.ranking import DOMAINS

BIASES = (*DOMAINS, "none")
BY_THRESHOLD = ("both", "selectivity")  # they rank down a batch, which a lone example cannot
_GOLDEN = 0.6180339887  # its multiples spread evenly from 0 to 1


def active_units(mu: float, units: int) -> int:
    """Top-k's k."""
    return max(1, round(mu * units))


def _places(kernels: Kernels, z: Array, axes: tuple[int, ...]) -> Array:
    """0 for the largest along the last of `axes`, then 1, and so on. At μ = ½, Eq. 11 is a rank."""
    places = kernels.rank_targets(z, 0.5, axes)
    places -= 1
    places *= 1 - z.shape[axes[-1]]
    return places


def top_k(kernels: Kernels, z: Array, mu: float) -> Array:
    return _places(kernels, z, DOMAINS["sparsity"]) < active_units(mu, z.shape[1]) - 0.25


def batch_mask(kernels: Kernels, z: Array, mu: float, bias: str, step: int) -> Array:
    """The mask of a training batch."""
    if bias == "none":
        return z > 0
    if bias == "sparsity":
        return top_k(kernels, z, mu)
    # A unit's share of the batch is seldom a whole number, so units take turns to round it up.
    rows, units = z.shape
    turns = (kernels.xp.arange(step, step + units) * _GOLDEN % 1).astype(np.float32)
    return _places(kernels, z, DOMAINS[bias]) < mu * rows - (0.001 + 0.998 * turns)
