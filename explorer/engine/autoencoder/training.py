"""An autoencoder's update: Adam on its rule's gradient, with D's rows kept at length 1."""

import math

import numpy as np

from explorer.engine import Array
from explorer.engine.autoencoder.model import Autoencoder
from explorer.engine.autoencoder.rule import Rule
from explorer.engine.batches import Batches
from explorer.engine.kernels.generic import ADAM_DECAYS
from explorer.engine.trainer import BaseTrainer

ADAM_FLOOR = 1e-8
THRESHOLD_RATE = 0.03  # of the spread of a unit's inputs, in a step
_SPREAD_ROWS = 128  # enough to tell that spread


class Trainer(BaseTrainer[Autoencoder, Rule]):
    """Its `velocity` is Adam's two moments, one after the other."""

    def __init__(self, model: Autoencoder, rule: Rule, seed: int) -> None:
        size = model.learnt_size(model.shape)
        super().__init__(model, rule, seed, 2 * size)
        self._gradient = model.backend.xp.empty(size, dtype=np.float32)

    def use(self, rule: Rule) -> None:
        self.rule, self.model.mu, self.model.bias = rule, rule.mu, rule.bias

    def _update(self, batches: Batches) -> None:
        model, rule, gradient = self.model, self.rule, self._gradient
        xp, decoder = model.backend.xp, model.decoder
        z = rule.write_gradient(model, batches.at(self.steps)[0], self.steps, gradient)

        first, second = (1 - decay ** (self.steps + 1) for decay in ADAM_DECAYS)
        rate = rule.rate_at(self.steps) * math.sqrt(second) / first  # the moments start from 0
        learnt, moments = model.parameters[: gradient.size], self.velocity.reshape(2, -1)
        model.backend.kernels.adam(learnt, moments[0], moments[1], gradient, rate, ADAM_FLOOR)
        # Decay stops W from learning its examples by heart, which leaves θ too low for new ones.
        # Adam moves each of a row's weights alike, so a longer row needs more to hold it back.
        model.encoder *= max(
            0, 1 - rule.rate_at(self.steps) * rule.weight_decay * math.sqrt(model.shape[0])
        )
        # Without this, D could grow and h shrink, and the L1 cost would mean nothing.
        decoder /= xp.sqrt(xp.einsum("ij,ij->i", decoder, decoder) + 1e-20)[:, None]
        self._move_thresholds(z)

    def _move_thresholds(self, z: Array) -> None:
        """θ rises when more than a share μ of z passes it, and so settles at that quantile.

        The mean of each batch's cut-off would not: it lets too many through.
        """
        xp, thresholds, some = self.model.backend.xp, self.model.thresholds, z[:_SPREAD_ROWS]
        passed = (z > thresholds).sum(axis=0, dtype=np.float32) / len(z)
        spread = abs(some - self.model.hidden_bias).mean(axis=0)
        excess = xp.minimum(passed / self.rule.mu - 1, max(10, 2 / (self.rule.mu * len(z))))
        thresholds[...] = xp.maximum(thresholds + THRESHOLD_RATE * spread * excess, 0)
