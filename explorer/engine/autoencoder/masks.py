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


def top_k(kernels: Kernels, z: Array, mu: float) -> Array:
    return kernels.winners(z, active_units(mu, z.shape[1]), DOMAINS["sparsity"])


def batch_mask(kernels: Kernels, z: Array, mu: float, bias: str, step: int) -> Array:
    """The mask of a training batch."""
    if bias == "none":
        return z > 0
    if bias == "sparsity":
        return top_k(kernels, z, mu)
    # A unit's share of the batch is seldom a whole number, so units take turns to round it up.
    rows, units = z.shape
    turns = kernels.xp.arange(step, step + units) * _GOLDEN % 1
    return kernels.winners(z, (mu * rows + turns).astype(np.int32), DOMAINS[bias])
