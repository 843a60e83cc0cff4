"""An autoencoder's update: Adam on its rule's gradient, with D's rows kept at length 1."""

import math

import numpy as np

from explorer.engine import Array
from explorer.engine.autoencoder.model import Autoencoder
from explorer.engine.autoencoder.rule import Rule
from explorer.engine.batches import Batches
from explorer.engine.kernels.generic import ADAM_DECAYS
from explorer.engine.trainer import BaseTrainer

# b's steps, in learning rates × an example's length. Quicker ones let a masked unit sink below 0,
# where it gets no gradient. With no mask, b alone must make the code sparse.
MASKED_PACE, UNMASKED_PACE = 1 / 8, 1.0
THRESHOLD_RATE = 0.03  # of the spread of a unit's inputs, in a step
_SPREAD_ROWS = 128  # enough to tell that spread, or an example's length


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
        xp, decoder, batch = model.backend.xp, model.decoder, batches.at(self.steps)[0]
        self._move_thresholds(rule.write_gradient(model, batch, self.steps, gradient))
        self._descend(batch[:_SPREAD_ROWS] - model.centre)
        # Decay stops W from learning its examples by heart, which leaves θ too low for new ones.
        # Adam moves each of a row's weights alike, so a longer row needs more to hold it back.
        model.encoder *= max(
            0, 1 - rule.rate_at(self.steps) * rule.weight_decay * math.sqrt(model.shape[0])
        )
        # Without this, D could grow and h shrink, and the L1 cost would mean nothing.
        decoder /= xp.sqrt(xp.einsum("ij,ij->i", decoder, decoder) + 1e-20)[:, None]

    def _descend(self, centred: Array) -> None:
        """Adam. What has the data's units follows the examples' length, so any scale will do."""
        model, gradient, moments = self.model, self._gradient, self.velocity.reshape(2, -1)
        squared_length = (centred * centred).sum() / len(centred)
        pace = (UNMASKED_PACE if model.bias == "none" else MASKED_PACE) * squared_length**0.5
        first, second = (1 - decay ** (self.steps + 1) for decay in ADAM_DECAYS)
        rate = self.rule.rate_at(self.steps) * math.sqrt(second) / first  # the moments start at 0
        floor, end = 1e-10 * squared_length + 1e-14, 2 * model.weights.size
        for part, step in (slice(end), rate), (slice(end, gradient.size), rate * pace):
            arrays = model.parameters[part], moments[0, part], moments[1, part], gradient[part]
            model.backend.kernels.adam(*arrays, step, floor)

    def _move_thresholds(self, z: Array) -> None:
        """θ rises when more than a share μ of z passes it, and so settles at that quantile.

        The mean of each batch's cut-off would not: it lets too many through.
        """
        xp, thresholds, some = self.model.backend.xp, self.model.thresholds, z[:_SPREAD_ROWS]
        passed = (z > thresholds).sum(axis=0, dtype=np.float32) / len(z)
        spread = abs(some - self.model.hidden_bias).mean(axis=0)
        excess = xp.minimum(passed / self.rule.mu - 1, 10 + 2 / (self.rule.mu * len(z)))
        thresholds[...] = xp.maximum(thresholds + THRESHOLD_RATE * spread * excess, 0)
