"""What frames are drawn from: a model at one step, with its answers to the held-out examples."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from explorer.engine.devices import select_backend
from explorer.engine.metrics import Activity
from explorer.engine.rbm.model import RBM
from explorer.live.sources import Source
from explorer.runs.recipe import Recipe
from explorer.runs.record import Record
from explorer.runs.run import Run


@dataclass(frozen=True, eq=False)
class Snapshot:
    record: Record
    source: Source
    below: "Snapshot | None" = None  # in a stack

    @cached_property
    def rbm(self) -> RBM:
        return self.record.rbm(select_backend("cpu"))

    @cached_property
    def code(self) -> np.ndarray:
        """The held-out examples' hidden probabilities."""
        rbm, below = self.rbm, self.below
        inputs = below.code @ rbm.weights if below else self.source.examples_times(rbm.weights)
        return rbm.backend.kernels.activate(inputs, rbm.hidden_bias)

    @cached_property
    def activity(self) -> Activity:
        return Activity(self.code)

    def run(self, recipe: Recipe) -> Run:
        """A run of its own that would go on from here with `recipe`."""
        run = Run.resumed(self.record, self.source.data)
        run.steer(recipe)
        return run

    @property
    def step(self) -> int:
        return self.record.state.steps

    @property
    def filters(self) -> np.ndarray:
        return self.rbm.weights.T
