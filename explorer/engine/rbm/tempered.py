"""An RBM at inverse temperature β, for tempering and annealing.

At β = 1 it is the RBM. At β = 0 its visible units are independent and have the data's mean.
Between, W and b are times β, and c lies on the line from that base to the RBM's own.
"""

from typing import NamedTuple

import numpy as np

from explorer.engine import Array
from explorer.engine.noise import Noise
from explorer.engine.rbm.model import RBM


class Position(NamedTuple):
    """All that any temperature needs to know of some visible states v."""

    inputs: Array  # b + vW
    tilt: Array  # v · (c − the base's bias)


class Tempered:
    def __init__(self, rbm: RBM) -> None:
        self._rbm, self._kernels = rbm, rbm.backend.kernels
        self._shift = rbm.visible_bias - rbm.base_bias
        self._no_bias = rbm.backend.xp.zeros_like(rbm.hidden_bias)

    def position(self, v: Array) -> Position:
        inputs = self._kernels.product(v, self._rbm.weights)
        inputs += self._rbm.hidden_bias
        return Position(inputs, v @ self._shift)

    def hidden_mean(self, at: Position, beta: float) -> Array:
        return self._kernels.activate(beta * at.inputs, self._no_bias)

    def draw_visible(self, h: Array, beta: float, noise: Noise) -> Array:
        """Draw hidden states with the probabilities `h`, and visible states from them."""
        rbm = self._rbm
        from_hidden = self._kernels.product(beta * noise.bernoulli(h), rbm.weights.T)
        mean = rbm.visible.mean(self._kernels, from_hidden, rbm.base_bias + beta * self._shift)
        return rbm.visible.sample(mean, noise)

    def gain(self, at: Position, before: float, after: float) -> Array:
        """How much each state's unnormalised log-probability rises between two values of β."""
        sums = self._kernels.softplus_sums
        return sums(at.inputs, after) - sums(at.inputs, before) + (after - before) * at.tilt

    def base_log_partition(self) -> float:
        """log Z at β = 0."""
        rbm = self._rbm
        base = rbm.backend.to_host(rbm.base_bias).astype(np.float64)
        return float(rbm.visible.log_partition(np, base) + rbm.shape[1] * np.log(2))
