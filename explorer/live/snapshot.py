"""What frames are drawn from: a model at one step, with its answers to the held-out examples."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from explorer.engine.backend import select_backend
from explorer.engine.metrics import Activity
from explorer.engine.rbm import RBM
from explorer.live.sources import Source
from explorer.recipe import Recipe
from explorer.record import Record
from explorer.run import Run


@dataclass(frozen=True, eq=False)
class Snapshot:
    source: Source
    record: Record
    rbm: RBM  # on the CPU
    code: np.ndarray  # the held-out examples' hidden probabilities
    activity: Activity

    @classmethod
    def of(cls, record: Record, source: Source, below: Self | None = None) -> Self:
        backend = select_backend("cpu")
        rbm, kernels = record.rbm(backend), backend.kernels
        v = below.code if below else np.asarray(source.examples)
        code = kernels.activate(kernels.product(v, rbm.weights), rbm.hidden_bias)
        return cls(source, record, rbm, code, Activity(code))

    def run(self, recipe: Recipe) -> Run:
        """A run of its own that would go on from here with `recipe`."""
        run = Run.resumed(self.record, self.source.feed)
        run.steer(recipe)
        return run

    @property
    def step(self) -> int:
        return self.record.state.steps

    @property
    def filters(self) -> np.ndarray:
        return self.rbm.weights.T
