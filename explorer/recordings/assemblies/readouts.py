"""How each method turns counts into activity. A bin's activity depends on that bin alone."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from explorer.recordings.counts import inverse

ACTIVE_ABOVE = {"rbm": 0.5, "ica": 5.0}


@dataclass(frozen=True, eq=False)
class HiddenUnits:
    """One hidden unit of an RBM for each assembly."""

    levels: np.ndarray  # a unit is on when its count is above its level
    weights: np.ndarray  # units × assemblies
    biases: np.ndarray
    peaks: np.ndarray  # the responses that count as full activity

    def __call__(self, counts: np.ndarray) -> np.ndarray:
        return self.of_binary(np.ascontiguousarray(counts > self.levels, np.float32))

    def of_binary(self, on: np.ndarray) -> np.ndarray:
        """Return the activity in bins that say only which units are on."""
        inputs = on @ self.weights + self.biases
        return np.minimum(np.exp(-np.logaddexp(0, -inputs)) / self.peaks, 1)

    def only(self, kept: np.ndarray) -> Self:
        return replace(
            self, weights=self.weights[:, kept], biases=self.biases[kept], peaks=self.peaks[kept]
        )


@dataclass(frozen=True, eq=False)
class Projections:
    """Weights on counts that are z-scored as those in which the assemblies were found."""

    means: np.ndarray
    deviations: np.ndarray
    weights: np.ndarray  # units × assemblies

    def __call__(self, counts: np.ndarray) -> np.ndarray:
        z = np.subtract(counts, self.means, dtype=np.float32)
        z *= inverse(self.deviations).astype(np.float32)
        # Less each unit's own square, so that no unit can activate an assembly alone.
        return (z @ self.weights) ** 2 - z**2 @ self.weights**2
