"""A restricted Boltzmann machine: its parameters and its conditional distributions."""

from functools import cached_property
from typing import Self

import numpy as np

from explorer.engine import Array
from explorer.engine.backend import Backend
from explorer.engine.model import Product
from explorer.engine.noise import Noise
from explorer.engine.rbm.visible import VisibleUnits


class RBM:
    """W (visible × hidden), b (hidden) and c (visible), as views of one flat array.

    One array lets a single pass update, check or copy them all.
    """

    def __init__(
        self,
        backend: Backend,
        visible: VisibleUnits,
        shape: tuple[int, int],
        parameters: Array,
        data_mean: np.ndarray | None = None,
    ) -> None:
        self._data_mean = data_mean
        self.backend = backend
        self.visible = visible
        self.shape = shape
        self.parameters = parameters
        self.weights, self.hidden_bias, self.visible_bias = self.split(parameters)

    @classmethod
    def untrained(
        cls,
        backend: Backend,
        visible: VisibleUnits,
        data_mean: np.ndarray,
        n_hidden: int,
        seed: int,
    ) -> Self:
        shape = len(data_mean), n_hidden
        weights = 0.01 * np.random.default_rng(seed).standard_normal(shape, dtype=np.float32)
        parts = [weights.ravel(), np.zeros(n_hidden), visible.bias_for(data_mean)]
        parameters = backend.to_device(np.concatenate(parts, dtype=np.float32))
        return cls(backend, visible, shape, parameters, data_mean)

    @cached_property
    def data_mean(self) -> np.ndarray:
        """The training examples' mean, on the host: the base of centring and of annealing.

        If none was given, it is the mean that the visible biases alone imply.
        """
        if self._data_mean is not None:
            return np.asarray(self._data_mean, dtype=np.float32)
        silence = self.backend.xp.zeros((1, self.shape[1]), dtype=np.float32)
        return self.backend.to_host(self.visible_mean(silence))[0]

    @cached_property
    def visible_centre(self) -> Array:
        """The data's mean, on the device."""
        return self.backend.to_device(self.data_mean)

    @cached_property
    def base_bias(self) -> Array:
        """The bias of independent visible units that have the data's mean."""
        return self.backend.to_device(self.visible.bias_for(self.data_mean))

    def split(self, flat: Array) -> tuple[Array, Array, Array]:
        """Views of W, b and c in any array laid out like the parameters."""
        n_visible, n_hidden = self.shape
        end = n_visible * n_hidden
        return flat[:end].reshape(self.shape), flat[end : end + n_hidden], flat[end + n_hidden :]

    def hidden_mean(self, v: Array) -> Array:
        """Eq. 1: Pr(h | v) = sigm(b + vW)."""
        return self.backend.formulas.activate(v @ self.weights, self.hidden_bias)

    def visible_mean(self, h: Array) -> Array:
        """Eq. 2: sigm(c + hWᵀ), or c + hWᵀ for Gaussian units."""
        return self.visible.mean(self.backend.formulas, h @ self.weights.T, self.visible_bias)

    # What any family's model offers: see `engine/model.py`.

    @property
    def filters(self) -> Array:
        return self.weights.T

    def encode(self, v: Array, product: Product | None = None) -> Array:
        if product is None:
            return self.hidden_mean(v)
        return self.backend.kernels.activate(product(v, self.weights), self.hidden_bias)

    def encode_first(self, v: Array, units: int) -> Array:
        return self.backend.formulas.activate(v @ self.weights[:, :units], self.hidden_bias[:units])

    def decode(self, h: Array, product: Product | None = None) -> Array:
        if product is None:
            return self.visible_mean(h)
        return self.visible.mean(
            self.backend.kernels, product(h, self.weights.T), self.visible_bias
        )

    def on(self, h: Array) -> Array:
        return h

    def shades(self, h: Array) -> Array:
        return h

    def reconstruct(self, v: Array) -> Array:
        return self.visible_mean(self.hidden_mean(v))

    def gibbs(self, v: Array, noise: Noise) -> tuple[Array, Array]:
        """One sweep v → h → v. Gives the new visible state and the mean it was drawn from."""
        mean = self.visible_mean(noise.bernoulli(self.hidden_mean(v)))
        return self.visible.sample(mean, noise), mean

    def free_energy(self, v: Array) -> Array:
        """F(v) = −log Σₕ exp(−E(v, h)), for each example."""
        softplus = self.backend.xp.logaddexp(0, v @ self.weights + self.hidden_bias)
        return self.visible.energy(v, self.visible_bias) - softplus.sum(axis=1)
