"""The rivals. Each has our model, first weights, batches and optimiser, and a rule of its own."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, cast

import numpy as np

from explorer.engine import Array
from explorer.engine.autoencoder.masks import active_units
from explorer.engine.autoencoder.model import Autoencoder
from explorer.engine.autoencoder.rule import Rule
from explorer.engine.autoencoder.training import Trainer
from explorer.engine.batches import Batches
from explorer.engine.devices import select_backend

MISSED_TURNS = 10  # a unit is dead after the examples among which it should have answered so often
L1_GAIN = 0.03


@dataclass(frozen=True)
class AuxiliaryTopK(Rule):
    """Gao et al. (2024): top-k, plus ½α‖ê − e‖², where dead units' ê predicts the residual e."""

    alpha: float
    k_aux: int  # the most dead units that predict one residual
    last: dict[str, Array] = field(default_factory=dict)  # the mask, and when each unit answered

    def kept(self, model: Autoencoder, z: Array, step: int) -> Array:
        return super().mask(model, z, step)

    def mask(self, model: Autoencoder, z: Array, step: int) -> Array:
        self.last["mask"] = self.kept(model, z, step) & (z > 0)
        return self.last["mask"]

    def write_gradient(self, model: Autoencoder, batch: Array, step: int, out: Array) -> Array:
        z, kernels = super().write_gradient(model, batch, step, out), model.backend.kernels
        answered = self.last.setdefault("answered", np.zeros(z.shape[1]))
        answered[self.last["mask"].any(axis=0)] = step
        dead = np.flatnonzero((step - answered) * len(batch) * self.mu > MISSED_TURNS)
        if not len(dead):
            return z
        x, decoder, h = batch - model.centre, model.decoder[dead], z.take(dead, axis=1).clip(0)
        if self.k_aux < len(dead):
            h *= h >= np.partition(h, -self.k_aux, axis=1)[:, [-self.k_aux]]
        residual = x - kernels.product(z * self.last["mask"], model.decoder)  # a constant
        r = self.alpha / len(x) * (kernels.product(h, decoder) - residual)
        dz, part = kernels.product_where(h, r, decoder), np.empty_like(decoder)
        d_encoder, d_decoder, d_bias = model.split(out)
        for whole, left, right in (d_encoder, dz, x), (d_decoder, h, r):
            kernels.transposed_product(left, right, part)
            whole[dead] += part
        d_bias[dead] += dz.sum(axis=0)
        return z


@dataclass(frozen=True)
class BatchTopK(AuxiliaryTopK):
    """Bussmann et al. (2024): the batch's largest k × N responses, with the same auxiliary loss."""

    def kept(self, model: Autoencoder, z: Array, step: int) -> Array:
        count = active_units(self.mu, z.shape[1]) * len(z)
        self.last["cut"] = np.partition(z.ravel(), -count)[-count]
        return z >= self.last["cut"]


class BatchTopKTrainer(Trainer):
    rule: BatchTopK

    def _move_thresholds(self, z: Array) -> None:
        """All units share one: the running mean of the batches' cuts."""
        self.model.thresholds += 0.1 * (max(self.rule.last["cut"], 0) - self.model.thresholds)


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

    def _move_thresholds(self, z: Array) -> None:
        excess = np.clip(math.log(max((z > 0).mean(), 1e-9) / self.rule.mu), -1, 1)
        self.use(replace(self.rule, lam=self.rule.lam * math.exp(L1_GAIN * excess)))


class Method(NamedTuple):
    rule: type[Rule]
    trainer: type[Trainer]
    bias: str  # which also says how a lone example is encoded

    @property
    def has_auxiliary(self) -> bool:
        return issubclass(self.rule, AuxiliaryTopK)


METHODS = {
    "L1": Method(Rule, L1Trainer, "none"),
    "top-k + auxiliary": Method(AuxiliaryTopK, Trainer, "sparsity"),
    "BatchTopK": Method(BatchTopK, BatchTopKTrainer, "selectivity"),
    "top-k": Method(Rule, Trainer, "sparsity"),
    "both": Method(Rule, Trainer, "both"),
}
RIVALS = ("L1", "top-k + auxiliary", "BatchTopK")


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
    shares: Sequence[float] = (),
    **auxiliary: float,
) -> Autoencoder:
    """With a rate that falls to 0, on the CPU. `shares` gives each unit a μ of its own."""
    (rule, trainer, bias), mu, cpu = METHODS[method], active / units, select_backend("cpu")
    model = Autoencoder.untrained(cpu, examples.mean(axis=0), units, random_state, mu, bias)
    own = cast(float, np.array(shares, np.float32)) if shares else mu
    chosen = rule(learning_rate, range(steps), own, bias, 0.0, weight_decay, **auxiliary)
    batches = Batches(cpu, examples, batch_size, random_state)
    trainer(model, chosen, random_state).step(batches, steps)
    return model
