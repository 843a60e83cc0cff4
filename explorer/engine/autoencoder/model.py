"""A sparse autoencoder: its parameters, and the code of an example on its own."""

from functools import cached_property
from typing import Self

import numpy as np

from explorer.engine import Array
from explorer.engine.autoencoder.masks import BY_THRESHOLD, top_k
from explorer.engine.backend import Backend
from explorer.engine.model import Product


class Autoencoder:
    """Wᵀ and D (both units × features), b and the thresholds θ, as views of one flat array."""

    def __init__(
        self,
        backend: Backend,
        shape: tuple[int, int],
        parameters: Array,
        data_mean: np.ndarray,
        mu: float,
        bias: str,
    ) -> None:
        self.backend, self.shape, self.parameters = backend, shape, parameters
        self.data_mean = np.asarray(data_mean, dtype=np.float32)
        self.mu, self.bias = mu, bias
        self.encoder, self.decoder, self.hidden_bias = self.split(parameters)
        self.weights, self.thresholds = self.encoder.T, parameters[self.learnt_size(shape) :]

    @classmethod
    def untrained(
        cls, backend: Backend, data_mean: np.ndarray, units: int, seed: int, mu: float, bias: str
    ) -> Self:
        """The encoder starts as the decoder's transpose, so a unit answers what it draws."""
        width = len(data_mean)
        rows = np.random.default_rng(seed).standard_normal((units, width), dtype=np.float32)
        rows /= np.linalg.norm(rows, axis=1, keepdims=True)
        # With many units active at once, a full-size encoder would overshoot every example.
        active = units * (0.5 if bias == "none" else mu)
        parts = [rows.ravel() / max(1, active / width), rows.ravel(), np.zeros(2 * units)]
        parameters = backend.to_device(np.concatenate(parts, dtype=np.float32))
        return cls(backend, (width, units), parameters, data_mean, mu, bias)

    @staticmethod
    def learnt_size(shape: tuple[int, int]) -> int:
        """How many parameters follow the gradient: all but θ."""
        return (2 * shape[0] + 1) * shape[1]

    def split(self, flat: Array) -> tuple[Array, Array, Array]:
        """Views of Wᵀ, D and b in any array laid out like the parameters."""
        width, units = self.shape
        end = 2 * width * units
        matrices = flat[:end].reshape(2, units, width)
        return matrices[0], matrices[1], flat[end : end + units]

    @cached_property
    def centre(self) -> Array:
        """c: the data's mean, on the device."""
        return self.backend.to_device(self.data_mean)

    @property
    def filters(self) -> Array:
        return self.decoder

    def inputs(self, v: Array, product: Product | None = None) -> Array:
        """z = (v − c)W + b. Taking cW apart lets the product skip the zeros of v."""
        z = (product or self.backend.kernels.product)(v, self.weights)
        z += self.hidden_bias - (self.encoder * self.centre).sum(axis=1)
        return z

    def encode(self, v: Array, product: Product | None = None) -> Array:
        z = self.inputs(v, product)
        if self.bias == "sparsity":
            z *= top_k(self.backend.kernels, z, self.mu)
        elif self.bias in BY_THRESHOLD:
            z *= z > self.thresholds
        return self.backend.xp.maximum(z, 0, out=z)

    def encode_first(self, v: Array, units: int) -> Array:
        return self.encode(v)[:, :units]

    def decode(self, h: Array, product: Product | None = None) -> Array:
        return (product or self.backend.kernels.product)(h, self.decoder) + self.centre

    def on(self, h: Array) -> Array:
        """A code has no natural size, so any response at all counts as fully on."""
        return (h > 0).astype(np.float32)

    def shades(self, h: Array) -> Array:
        return self.backend.xp.sqrt(h / max(float(h.max()), 1e-30))
