"""Gibbs chains that start from real digits, and wander on by themselves."""

from dataclasses import replace

import numpy as np

from explorer.engine.noise import Noise
from explorer.live.history.snapshot import Snapshot
from explorer.pictures.gallery import Gallery
from explorer.pictures.picture import Picture
from explorer.pictures.tiles import brightness_bytes

COLUMNS, ROWS = 6, 4
SWEEPS_AT_ONCE = 8
MOST_SWEEPS = 5000


def _coarse_bytes(values: np.ndarray) -> np.ndarray:
    """Return brightnesses as bytes with only 32 greys, which compress well.

    These pictures change several times a second.
    """
    return brightness_bytes(values) | 7


class Dreams:
    """A grid of Gibbs chains. `round` picks the digits that they start from, and their noise."""

    def __init__(self, round: int) -> None:
        self.round, self.sweeps = round, 0
        self._chains: tuple[np.ndarray, np.ndarray] | None = None  # their states and their means

    @property
    def goes_on(self) -> bool:
        """Whether the chains have yet to reach the limit on their sweeps."""
        return self.sweeps < MOST_SWEEPS

    def advance(self, snapshot: Snapshot) -> None:
        """Run every chain for a few more Gibbs sweeps of the snapshot's RBM."""
        rbm = snapshot.rbm
        noise = Noise(rbm.backend.kernels, self.round, f"dream {self.sweeps}")
        for _ in range(SWEEPS_AT_ONCE):
            states = self._chains[0] if self._chains else self.starts(snapshot)
            self._chains = rbm.gibbs(states, noise)
        self.sweeps += SWEEPS_AT_ONCE

    def starts(self, snapshot: Snapshot) -> np.ndarray:
        """Return the examples from which this round's chains start, one in each row."""
        rows = self.round * COLUMNS * ROWS + np.arange(COLUMNS * ROWS)
        return np.asarray(snapshot.source.examples).take(rows, axis=0, mode="wrap")

    def means(self, snapshot: Snapshot) -> np.ndarray:
        """Return each chain's mean visible values, or its starting example before any sweep."""
        return self._chains[1] if self._chains else self.starts(snapshot)

    def heading(self, snapshot: Snapshot, has_learnt: bool) -> str:
        """Return the chains' HTML heading, with their sweeps or the step that they wait for."""
        steps = snapshot.record.recipe.schedule_steps
        state = f"after {self.sweeps:,} sweeps" if has_learnt else f"wait for step {steps:,}"
        return f"<b>The chains now</b> <small>{state}</small>"

    def pictures(self, snapshot: Snapshot) -> dict[str, Picture]:
        """Return pictures of where the chains began and where they are, by their plots' names."""
        names = [f"chain {number}, sweep {self.sweeps}" for number in range(COLUMNS * ROWS)]
        starts = Gallery(
            self.starts(snapshot), names, snapshot.source.dataset, COLUMNS, to_bytes=_coarse_bytes
        )
        context = f"Gibbs chains that began at real digits, after {self.sweeps:,} sweeps"
        chains = replace(starts, vectors=self.means(snapshot), title="Dreams", context=context)
        return {"starts": starts, "chains": chains}
