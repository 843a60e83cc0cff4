"""Kinds of visible unit. Each owns its mean, its sample and its share of the energy."""

import math
from typing import Any, Protocol

import numpy as np

from explorer.engine import Array
from explorer.engine.kernels.generic import Kernels
from explorer.engine.noise import Noise


class VisibleUnits(Protocol):
    name: str
    learning_rate: float  # a rate that is safe on scaled data
    mean_field: bool  # whether CD does better to end on these units' means than on a sample
    is_binary: bool  # whether a state is 0 or 1, so that a mean is a brightness and can be flipped

    def misfit(self, values: np.ndarray) -> str | None:
        """Why these units cannot model the values, with the setting to change; or None."""

    def bias_for(self, data_mean: np.ndarray) -> np.ndarray:
        """The bias c that gives each unit the data's mean while W is zero."""

    def mean(self, kernels: Kernels, inputs: Array, bias: Array) -> Array:
        """E[v | h], from inputs = h Wᵀ, which may be overwritten."""

    def sample(self, mean: Array, noise: Noise) -> Array:
        """A draw of v given its mean."""

    def variance(self, mean: np.ndarray) -> np.ndarray:
        """The variance of that draw."""

    def energy(self, v: Array, bias: Array) -> Array:
        """The terms of E(v, h) that hold no h, for each example."""

    def log_partition(self, xp: Any, inputs: Array) -> Array:
        """log Σᵥ exp(−energy(v, inputs)), for each row of inputs."""


class Bernoulli:
    name = "bernoulli"
    learning_rate = 0.1
    mean_field = False
    is_binary = True

    def misfit(self, values: np.ndarray) -> str | None:
        if 0 <= values.min() <= values.max() <= 1:
            return None
        return (
            "Bernoulli visible units need values from 0 to 1. Use scaling='range', or "
            "visible='gaussian' with scaling='standardise'."
        )

    def bias_for(self, data_mean: np.ndarray) -> np.ndarray:
        on = np.clip(data_mean, 1e-3, 1 - 1e-3)
        return np.log(on / (1 - on))

    def mean(self, kernels: Kernels, inputs: Array, bias: Array) -> Array:
        return kernels.activate(inputs, bias)

    def sample(self, mean: Array, noise: Noise) -> Array:
        return noise.bernoulli(mean)

    def variance(self, mean: np.ndarray) -> np.ndarray:
        return mean * (1 - mean)

    def energy(self, v: Array, bias: Array) -> Array:
        return -(v @ bias)

    def log_partition(self, xp: Any, inputs: Array) -> Array:
        return xp.logaddexp(0, inputs).sum(axis=-1)


class Gaussian:
    """Unit variance, so the data must be standardised or whitened."""

    name = "gaussian"
    learning_rate = 0.01
    mean_field = True
    is_binary = False

    def misfit(self, values: np.ndarray) -> str | None:
        sizes = np.sqrt(np.square(values, dtype=np.float64).mean(axis=0))
        if not sizes.any() or 0.05 <= sizes.max() <= 20:
            return None
        return (
            f"Gaussian visible units need values near 1 in size, and these are near "
            f"{float(f'{sizes.max():.2g}'):,.10g}. Use scaling='standardise'."
        )

    def bias_for(self, data_mean: np.ndarray) -> np.ndarray:
        return data_mean

    def mean(self, kernels: Kernels, inputs: Array, bias: Array) -> Array:
        inputs += bias
        return inputs

    def sample(self, mean: Array, noise: Noise) -> Array:
        return mean + noise.normal(mean.shape)

    def variance(self, mean: np.ndarray) -> np.ndarray:
        return np.ones_like(mean)

    def energy(self, v: Array, bias: Array) -> Array:
        return 0.5 * (v * v).sum(axis=1) - v @ bias

    def log_partition(self, xp: Any, inputs: Array) -> Array:
        return 0.5 * (inputs * inputs + math.log(2 * math.pi)).sum(axis=-1)


_KINDS: tuple[VisibleUnits, ...] = (Bernoulli(), Gaussian())
VISIBLE_UNITS: dict[str, VisibleUnits] = {each.name: each for each in _KINDS}
