"""An autoencoder's update: Adam on its rule's gradient, with D's rows kept at length 1."""

import math

import numpy as np

from explorer.engine import Array
from explorer.engine.autoencoder.masks import cut_off, gains, top_examples, top_k
from explorer.engine.autoencoder.model import Autoencoder
from explorer.engine.autoencoder.rule import Rule, write_gradient
from explorer.engine.batches import KEPT_BACK_ONE_IN, MOST_KEPT_BACK, Batches
from explorer.engine.kernels.generic import ADAM_DECAYS
from explorer.engine.trainer import BaseTrainer

# b's steps, in learning rates × an example's length. Quicker ones let a masked unit sink below 0,
# where it gets no gradient. With no mask, b alone must make the code sparse.
MASKED_PACE, UNMASKED_PACE = 1 / 8, 1.0
THRESHOLD_RATE = 0.03  # of the spread of a unit's inputs, in a step
SHARE_RATE = 0.05  # how far a unit's running share moves towards a batch's
STARVED_BELOW, FADE_RATE = 0.1, 0.1  # × μ; and the share of a negative b that goes, at φ = 1
CALIBRATE_EVERY, CALIBRATION_ROWS = 10, 20  # steps, and the fewest rows that can place θ alone
LEAST_BLEND = 0.05  # less would make no difference
_SPREAD_ROWS = 128  # enough to tell that spread, or an example's length


class Trainer(BaseTrainer[Autoencoder, Rule]):
    """Its `velocity` is Adam's two moments, one after the other."""

    def __init__(self, model: Autoencoder, rule: Rule, seed: int) -> None:
        size = model.learnt_size(model.shape)
        super().__init__(model, rule, seed, 2 * size)
        self.gradient = model.backend.xp.empty(size, dtype=np.float32)

    def use(self, rule: Rule) -> None:
        self.rule, self.model.mu, self.model.bias = rule, rule.mu, rule.bias

    def rows_to_keep_back(self, rows: int) -> int:
        """Return a tenth of the rows for "both", which places θ on examples that are new to W."""
        count = min(max(rows // KEPT_BACK_ONE_IN, CALIBRATION_ROWS), MOST_KEPT_BACK)
        return count if self.rule.bias == "both" and rows >= 4 * CALIBRATION_ROWS else 0

    @property
    def shares(self) -> Array:
        """Each unit's running share of the examples, which starts at μ."""
        if "shares" in self.memory:
            return self.memory["shares"]
        return self.model.backend.xp.full(self.model.shape[1], self.rule.mu, np.float32)

    def _update(self, batches: Batches) -> None:
        model, xp = self.model, self.model.backend.xp
        x = batches.at(self.steps)[0] - model.centre
        if self.rule.bias == "both":
            x = self._blended(x, batches.count)
        z = model.backend.kernels.product(x, model.weights)
        z += model.hidden_bias
        self.write_gradient(x, z, self.code(z))
        self._descend(x[:_SPREAD_ROWS])
        self._decay()
        if self.rule.bias == "both":
            self._lift_starved_units()
        # Without this, D could grow and h shrink, and the L1 cost would mean nothing.
        decoder = model.decoder
        decoder /= xp.sqrt(xp.einsum("ij,ij->i", decoder, decoder) + 1e-20)[:, None]
        if self.rule.bias == "both" and (
            self.steps == 0 or (self.steps + 1) % CALIBRATE_EVERY == 0
        ):
            self._calibrate(batches.probe)

    def _blended(self, x: Array, rows: int) -> Array:
        """Return a centred batch, with a little of another example added to each if rows are few.

        Where a code has nearly as many active units as the data has features, and the units rival
        the rows in number, W fits the gaps between those rows. Too many units then pass θ for a new
        row. Blends fill the gaps, with the data's own correlations.
        """
        features, units = self.model.shape
        amount = min(1, units / rows) * min(1, 2 * self.rule.mu * units / features)
        if amount < LEAST_BLEND:
            return x
        others = amount * self.model.backend.xp.roll(x, 1, axis=0)
        others[::2] *= -1
        return x + others

    def code(self, z: Array) -> Array:
        """Return a training batch's code, and move the thresholds that encode a lone example."""
        rule, kernels = self.rule, self.model.backend.kernels
        if rule.bias == "both":
            return z * self._compete(z)
        self._move_thresholds(z)
        h = kernels.xp.maximum(z, 0)
        if rule.bias == "sparsity":
            h *= top_k(kernels, z, rule.mu)
        elif rule.bias == "selectivity":
            h *= top_examples(kernels, z, rule.mu, self.steps)
        return h

    def _compete(self, z: Array) -> Array:
        """Return the mask of "both", and update the units' running shares."""
        kernels, shares = self.model.backend.kernels, self.shares
        scores = z * self._gains()
        mask = scores >= cut_off(kernels, scores, self.rule.mu)
        answered = mask.sum(axis=0, dtype=np.float32) / len(z)
        self.memory = {"shares": shares + SHARE_RATE * (answered - shares)}
        return mask

    def _lift_starved_units(self) -> None:
        """Let a starved unit's negative b fade, since no gain helps inputs that are all below 0."""
        model, rule = self.model, self.rule
        is_starved = (self.shares < STARVED_BELOW * rule.mu).astype(np.float32)
        negative_part = model.backend.xp.minimum(model.hidden_bias, 0)
        model.hidden_bias -= FADE_RATE * rule.phi * is_starved * negative_part

    def _gains(self) -> Array:
        return gains(self.model.backend.kernels, self.shares, self.rule.mu, self.rule.phi)

    def _calibrate(self, probe: Array) -> None:
        """Place θ so that the same contest lets a share μ of the responses to `probe` through.

        Training examples would not do. W learns to keep their losing responses just under the
        cut-off, and after a few hundred rows twice as many pass for a new example.
        """
        model, gain = self.model, self._gains()
        wanted = cut_off(model.backend.kernels, model.inputs(probe) * gain, self.rule.mu) / gain
        weight = min(1, len(probe) / CALIBRATION_ROWS) if self.steps else 1
        model.thresholds += weight * (wanted - model.thresholds)

    def write_gradient(self, x: Array, z: Array, h: Array) -> None:
        """Fill `gradient`, for the centred examples `x` with the inputs `z` and the code `h`."""
        write_gradient(self.model, x, h, self.rule.lam, self.gradient)

    def _decay(self) -> None:
        """Shrink W, so that it does not learn its examples by heart and leave θ too low."""
        model, rule, xp = self.model, self.rule, self.model.backend.xp
        # Adam moves each of a row's weights alike, so a longer row needs more to hold it back.
        decay = min(1, rule.rate_at(self.steps) * rule.weight_decay * math.sqrt(model.shape[0]))
        if rule.bias == "both":
            # A silent unit has no gradient, and would shrink until no gain could reach it.
            model.encoder *= 1 - decay * xp.minimum(self.shares / rule.mu, 1)[:, None]
        else:
            model.encoder *= 1 - decay

    def _descend(self, centred: Array) -> None:
        """Adam. What has the data's units follows the examples' length, so any scale will do."""
        model, gradient, moments = self.model, self.gradient, self.velocity.reshape(2, -1)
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
