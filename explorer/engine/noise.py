"""Random draws that depend only on a seed and a position, so they need no saved state."""

import hashlib
import math

from explorer.engine import Array
from explorer.engine.kernels.generic import Kernels


class Noise:
    """The draws of one `occasion`, such as a step's number. The same on every device."""

    def __init__(self, kernels: Kernels, seed: int, occasion: int | str) -> None:
        self._kernels = kernels
        self._name = f"{seed} {occasion}"
        self._draws = 0

    def _next_key(self) -> int:
        self._draws += 1
        digest = hashlib.blake2b(f"{self._name} {self._draws}".encode(), digest_size=8).digest()
        return int.from_bytes(digest, "little")

    def bernoulli(self, probabilities: Array) -> Array:
        return self._kernels.bernoulli(probabilities, self._next_key())

    def normal(self, shape: tuple[int, ...]) -> Array:
        """Standard normal numbers, by the Box–Muller transform."""
        xp = self._kernels.xp
        radius, angle = self._kernels.uniform((2, *shape), self._next_key())
        return xp.sqrt(-2 * xp.log(1 - radius)) * xp.cos(2 * math.pi * angle)
