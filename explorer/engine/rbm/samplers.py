"""The negative phase's samplers, and the tempered RBM that tempering and annealing use.

At β = 1 it is the RBM. At β = 0 its visible units are independent and have the data's mean.
Between, W and b are times β, and c lies on the line from that base to the RBM's own.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple, Protocol, TypeAlias

import numpy as np

from explorer.engine import Array
from explorer.engine.noise import Noise
from explorer.engine.rbm.model import RBM

# Named arrays that one update hands to the next. They are saved with the model, and are replaced
# rather than changed. Every sampler leaves its H⁻ as "chain", so any other can take over from it.
Memory: TypeAlias = Mapping[str, Array]
# What samplers remember, with each array's number of axes. The last axis is the hidden units.
REMEMBERED = {"chain": 2, "hot_chains": 3}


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


class Sampler(Protocol):
    @property
    def sweeps(self) -> int:
        """The Gibbs sweeps of one batch that a draw costs."""

    def draw(self, rbm: RBM, h_pos: Array, memory: Memory, noise: Noise) -> tuple[Array, Memory]:
        """V⁻, and the memory for the next draw, in which "chain" is H⁻."""


@dataclass(frozen=True)
class Contrastive:
    """CD-k: the chains start afresh from the data's H, never from S."""

    sweeps: int
    mean_field: bool = False  # end on visible means instead of a sample

    def draw(self, rbm: RBM, h_pos: Array, memory: Memory, noise: Noise) -> tuple[Array, Memory]:
        kernels, h = rbm.backend.kernels, h_pos
        for sweep in range(1, self.sweeps + 1):
            from_hidden = kernels.product(noise.bernoulli(h), rbm.weights.T)
            v = rbm.visible.mean(kernels, from_hidden, rbm.visible_bias)
            if sweep < self.sweeps or not self.mean_field:
                v = rbm.visible.sample(v, noise)
            h = kernels.activate(kernels.product(v, rbm.weights), rbm.hidden_bias)
        return v, {"chain": h}


@dataclass(frozen=True)
class Persistent:
    """Persistent CD: the chains go on from where the last update left them."""

    sweeps: int

    def draw(self, rbm: RBM, h_pos: Array, memory: Memory, noise: Noise) -> tuple[Array, Memory]:
        return Contrastive(self.sweeps).draw(rbm, memory.get("chain", h_pos), memory, noise)


@dataclass(frozen=True)
class Tempering:
    """Parallel tempering: persistent chains at evenly spaced β from 1 to 0 trade their states.

    Hot chains cross freely between modes, and hand what they find down to β = 1. The method is
    that of Desjardins et al. (2010).
    """

    gibbs_steps: int
    temperatures: int

    @property
    def sweeps(self) -> int:
        return self.gibbs_steps * self.temperatures

    def draw(self, rbm: RBM, h_pos: Array, memory: Memory, noise: Noise) -> tuple[Array, Memory]:
        xp, model = rbm.backend.xp, Tempered(rbm)
        betas = np.linspace(1, 0, self.temperatures).tolist()
        cold, hot = memory.get("chain", h_pos), memory.get("hot_chains")
        chains = [cold] * self.temperatures
        if hot is not None and hot.shape == (self.temperatures - 1, *cold.shape):
            chains[1:] = [hot[level] for level in range(len(hot))]

        for _ in range(self.gibbs_steps):
            v = [model.draw_visible(h, beta, noise) for h, beta in zip(chains, betas, strict=True)]
            at = [model.position(each) for each in v]
            # Even pairs and then odd ones, so that a state can keep moving in one direction.
            for low in (*range(0, len(betas) - 1, 2), *range(1, len(betas) - 1, 2)):
                (cool, warm), (a, b) = betas[low : low + 2], at[low : low + 2]
                odds = model.gain(b, warm, cool) - model.gain(a, warm, cool)
                swap = noise.bernoulli(xp.exp(xp.minimum(odds, 0)).astype(np.float32)) > 0
                at[low : low + 2] = (
                    Position(
                        xp.where(swap[:, None], other.inputs, own.inputs),
                        xp.where(swap, other.tilt, own.tilt),
                    )
                    for own, other in ((a, b), (b, a))
                )
                if low == 0:  # of the visible states, only the coldest is needed again
                    v_neg = xp.where(swap[:, None], v[1], v[0])
            chains = [model.hidden_mean(each, beta) for each, beta in zip(at, betas, strict=True)]
        return v_neg, {"chain": chains[0], "hot_chains": xp.stack(tuple(chains[1:]))}
