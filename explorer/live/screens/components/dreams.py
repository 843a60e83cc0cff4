"""Gibbs chains that start from real digits, and wander on by themselves."""

import numpy as np

from explorer.engine.noise import Noise
from explorer.live.frames import parts
from explorer.live.frames.pages.algorithm import SHAPE
from explorer.live.frames.parts import Figure, Frame
from explorer.live.history.snapshot import Snapshot
from explorer.pictures import brightness_bytes, mosaic

COLUMNS, ROWS = 6, 4
SWEEPS_AT_ONCE = 8
MOST_SWEEPS = 5000


class Dreams:
    def __init__(self, round: int) -> None:
        self.round, self.sweeps = round, 0
        self._chains: tuple[np.ndarray, np.ndarray] | None = None  # their states and their means

    @property
    def goes_on(self) -> bool:
        return self.sweeps < MOST_SWEEPS

    def advance(self, snapshot: Snapshot) -> None:
        rbm = snapshot.rbm
        noise = Noise(rbm.backend.kernels, self.round, f"dream {self.sweeps}")
        for _ in range(SWEEPS_AT_ONCE):
            states = self._chains[0] if self._chains else self.starts(snapshot)
            self._chains = rbm.gibbs(states, noise)
        self.sweeps += SWEEPS_AT_ONCE

    def starts(self, snapshot: Snapshot) -> np.ndarray:
        rows = self.round * COLUMNS * ROWS + np.arange(COLUMNS * ROWS)
        return np.asarray(snapshot.source.examples).take(rows, axis=0, mode="wrap")

    def means(self, snapshot: Snapshot) -> np.ndarray:
        return self._chains[1] if self._chains else self.starts(snapshot)

    def figure(self, snapshot: Snapshot) -> Figure:
        titles = [f"chain {n}, sweep {self.sweeps}" for n in range(COLUMNS * ROWS)]
        return Figure("images", (self.means(snapshot), titles, snapshot.source.dataset))

    def frame(self, snapshot: Snapshot, has_learnt: bool) -> Frame:
        steps = snapshot.record.recipe.schedule_steps
        state = f"after {self.sweeps:,} sweeps" if has_learnt else f"wait for step {steps:,}"
        frame = {"chains.title": parts.html(f"<b>The chains now</b> <small>{state}</small>")}
        for name, rows in ("starts", self.starts(snapshot)), ("chains", self.means(snapshot)):
            picture = mosaic(brightness_bytes(rows) | 7, SHAPE, COLUMNS)
            frame[f"{name}.images"] = parts.images(parts.placed(picture, 0, 0, COLUMNS, ROWS))
        return frame
