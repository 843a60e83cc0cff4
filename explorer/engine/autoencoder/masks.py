"""Which responses a code keeps: the largest of an example, of a unit, or of the whole batch."""

import numpy as np

from explorer.engine import Array
from explorer.engine.kernels.generic import Kernels
from explorer.engine.ranking import DOMAINS

BIASES = (*DOMAINS, "none")
BY_THRESHOLD = ("both", "selectivity")  # they compare the rows of a batch, so a lone row cannot
LEAST_SHARE = 0.01  # × μ. A rarer unit gets no larger gain, so that no gain is infinite.
_GOLDEN = 0.6180339887  # its multiples spread evenly from 0 to 1


def active_units(mu: float, units: int) -> int:
    """Return top-k's k."""
    return max(1, round(mu * units))


def top_k(kernels: Kernels, z: Array, mu: float) -> Array:
    """Return the mask of each example's k largest responses."""
    return kernels.winners(z, active_units(mu, z.shape[1]), axis=1)


def top_examples(kernels: Kernels, z: Array, mu: float, step: int) -> Array:
    """Return the mask of each unit's largest responses, to a share μ of the examples."""
    # A unit's share of the batch is seldom a whole number, so units take turns to round it up.
    rows, units = z.shape
    turns = kernels.xp.arange(step, step + units) * _GOLDEN % 1
    return kernels.winners(z, (mu * rows + turns).astype(np.int32), axis=0)


def gains(kernels: Kernels, shares: Array, mu: float, phi: float) -> Array:
    """Return (μ / f)^φ for each unit, where f is the share of the examples that it answers."""
    return (mu / kernels.xp.maximum(shares, LEAST_SHARE * mu)) ** phi


def cut_off(kernels: Kernels, scores: Array, mu: float) -> Array:
    """Return the score that a share μ of a whole batch's scores reach. It is above 0."""
    return kernels.xp.maximum(kernels.kth_largest(scores, max(1, round(mu * scores.size))), 1e-30)
