"""What frames are drawn from: a model at one step, with its answers to the held-out examples."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from explorer.data.truth import Match, match_truth
from explorer.engine.metrics import Activity, squared_error
from explorer.engine.rbm import stack
from explorer.engine.rbm.model import RBM
from explorer.live.history.sources import Source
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
        return self.record.rbm(self.source.cpu)

    @cached_property
    def code(self) -> np.ndarray:
        """The held-out examples' hidden probabilities."""
        rbm, below = self.rbm, self.below
        inputs = below.code @ rbm.weights if below else self.source.examples_times(rbm.weights)
        return rbm.backend.kernels.activate(inputs, rbm.hidden_bias)

    @cached_property
    def activity(self) -> Activity:
        return Activity(self.code)

    @cached_property
    def match(self) -> Match | None:
        """Of the filters to the features that were planted in the data, if any were."""
        planted = self.source.dataset.truth
        return None if planted is None else match_truth(planted, self.filters)

    @cached_property
    def error(self) -> float:
        """Of the held-out examples' reconstructions from this layer."""
        return squared_error(self.source.examples, stack.decode(self.stack, self.code))

    @property
    def stack(self) -> list[RBM]:
        """The layers up to this one."""
        return [*(self.below.stack if self.below else ()), self.rbm]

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
