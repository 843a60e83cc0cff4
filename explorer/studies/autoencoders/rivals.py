"""The rivals. Each has our model, first weights, batches and Adam, and its authors' rule."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from explorer.engine import Array
from explorer.engine.autoencoder.masks import cut_off, top_k
from explorer.engine.autoencoder.model import Autoencoder
from explorer.engine.autoencoder.rule import Rule
from explorer.engine.autoencoder.training import Trainer
from explorer.engine.batches import Batches
from explorer.engine.devices import select_backend

# A unit counts as dead after the examples among which it should have answered so often. The
# papers' own spans are longer than these whole runs.
MISSED_TURNS = 10
L1_GAIN = 0.03


class TopKTrainer(Trainer):
    """Gao et al. (2024): top-k, plus ½α‖ê − e‖², where dead units' ê predicts the residual e."""

    def __init__(
        self, model: Autoencoder, rule: Rule, seed: int, alpha: float = 0.0, k_aux: int = 0
    ) -> None:
        """`k_aux` is the most dead units that predict one residual."""
        super().__init__(model, rule, seed)
        self._alpha, self._k_aux = alpha, k_aux
        self._last_answered = np.zeros(model.shape[1])

    def code(self, z: Array) -> Array:
        return z.clip(0) * top_k(self.model.backend.kernels, z, self.rule.mu)

    def write_gradient(self, x: Array, z: Array, h: Array) -> None:
        super().write_gradient(x, z, h)
        self._last_answered[h.any(axis=0)] = self.steps
        missed_turns = (self.steps - self._last_answered) * len(x) * self.rule.mu
        if self._alpha and len(dead := np.flatnonzero(missed_turns > MISSED_TURNS)):
            residual = x - self.model.backend.kernels.product(h, self.model.decoder)
            self._add_auxiliary_gradient(x, z, residual, dead)
        # D's rows keep their length, so Adam sees only the part of the gradient that turns them.
        decoder, d_decoder = self.model.decoder, self.model.split(self.gradient)[1]
        d_decoder -= np.einsum("ij,ij->i", d_decoder, decoder)[:, None] * decoder

    def _auxiliary_weight(self, x: Array, residual: Array) -> float:
        """Return α, for losses that are each divided by the variance of what they predict."""
        return float(self._alpha * x.var(axis=0).sum() / residual.var(axis=0).sum())

    def _add_auxiliary_gradient(self, x: Array, z: Array, residual: Array, dead: Array) -> None:
        """Add the gradient of the auxiliary loss, in which the residual is a constant."""
        kernels, decoder = self.model.backend.kernels, self.model.decoder[dead]
        h = z.take(dead, axis=1).clip(0)
        if self._k_aux < len(dead):
            h *= h >= np.partition(h, -self._k_aux, axis=1)[:, [-self._k_aux]]
        r = self._auxiliary_weight(x, residual) / len(x) * (kernels.product(h, decoder) - residual)
        dz, part = kernels.product_where(h, r, decoder), np.empty_like(decoder)
        d_encoder, d_decoder, d_bias = self.model.split(self.gradient)
        for whole, left, right in (d_encoder, dz, x), (d_decoder, h, r):
            kernels.transposed_product(left, right, part)
            whole[dead] += part
        d_bias[dead] += dz.sum(axis=0)


class BatchTopKTrainer(TopKTrainer):
    """Bussmann et al. (2024): a batch's k × N largest responses, and one shared threshold."""

    def code(self, z: Array) -> Array:
        least = cut_off(self.model.backend.kernels, z, self.rule.mu)
        self.model.thresholds += 0.1 * (least - self.model.thresholds)
        return z * (z >= least)

    def _auxiliary_weight(self, x: Array, residual: Array) -> float:
        return self._alpha


class L1Trainer(Trainer):
    """λ is steered so that a share μ of the units is active, and no try is spent on finding it.

    The biases start at that activity. From a dense code, λ would overshoot while they caught up.
    """

    def _update(self, batches: Batches) -> None:
        if not self.steps:
            z = self.model.inputs(batches.at(0)[0])
            self.model.hidden_bias[...] = -np.quantile(z, 1 - self.rule.mu)
            self.use(replace(self.rule, lam=2 * float(z.std())))
        super()._update(batches)

    def code(self, z: Array) -> Array:
        excess = np.clip(math.log(max((z > 0).mean(), 1e-9) / self.rule.mu), -1, 1)
        self.use(replace(self.rule, lam=self.rule.lam * math.exp(L1_GAIN * excess)))
        return z.clip(0)


class Method(NamedTuple):
    trainer: type[Trainer]
    bias: str  # which says how a lone example is encoded
    has_auxiliary: bool = False


OURS = "ours"
METHODS = {
    "L1": Method(L1Trainer, "none"),
    "top-k": Method(TopKTrainer, "sparsity"),
    "top-k + auxiliary": Method(TopKTrainer, "sparsity", has_auxiliary=True),
    "BatchTopK": Method(BatchTopKTrainer, "selectivity", has_auxiliary=True),
    OURS: Method(Trainer, "both"),
}


def trained(
    examples: np.ndarray,
    *,
    method: str,
    units: int,
    active: int,
    steps: int,
    batch_size: int,
    learning_rate: float,
    weight_decay: float,
    random_state: int,
    phi: float = 0.0,
    **auxiliary: float,
) -> Autoencoder:
    """Return a model that was trained on the CPU, with a rate that falls to 0."""
    chosen, mu, cpu = METHODS[method], active / units, select_backend("cpu")
    model = Autoencoder.untrained(cpu, examples.mean(axis=0), units, random_state, mu, chosen.bias)
    rule = Rule(learning_rate, range(steps), mu, phi, chosen.bias, 0.0, weight_decay)
    trainer = chosen.trainer(model, rule, random_state, **auxiliary)
    kept_back = trainer.rows_to_keep_back(len(examples))
    trainer.step(Batches(cpu, examples, batch_size, random_state, kept_back), steps)
    return model
