"""What frames are drawn from: a model at one step, with its answers to the held-out examples."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from explorer.data.truth import Match, match_truth
from explorer.engine.metrics import Activity, squared_error, unexplained_variance
from explorer.engine.model import Model, activity_of
from explorer.engine.rbm.model import RBM
from explorer.live.history.sources import Source
from explorer.runs.descriptions import UnitDescription, unit_descriptions
from explorer.runs.families import family_of
from explorer.runs.recipe import BaseRecipe
from explorer.runs.record import Record
from explorer.runs.run import Run


@dataclass(frozen=True, eq=False)
class Snapshot:
    """One model at one step, whose responses and measures are computed when first asked for."""

    record: Record
    source: Source
    below: "Snapshot | None" = None  # in a stack

    @cached_property
    def model(self) -> Model:
        """The model, on the CPU."""
        return self.record.model(self.source.cpu)

    @cached_property
    def rbm(self) -> RBM:
        """The model as an RBM on the CPU, for the pages that are about the RBM."""
        return self.record.rbm(self.source.cpu)

    @cached_property
    def code(self) -> np.ndarray:
        """The hidden units' activities on the held-out examples, as examples × units."""
        if self.below:
            return self.model.encode(self.below.code, self.source.cpu.kernels.product)
        times = self.source.examples_times
        return self.model.encode(self.source.examples, lambda _, weights: times(weights))

    @cached_property
    def activity(self) -> Activity:
        """The measures of the code's activity, such as its lifetime and population ratios."""
        return activity_of(self.model, self.code)

    @cached_property
    def descriptions(self) -> list[UnitDescription]:
        """A description of what each unit has learnt, as the held-out examples show it."""
        source, codes = self.source, [(self.code, self.model.on(self.code))]
        columns = source.dataset.column_names
        return unit_descriptions(codes, self.filters, columns, source.names, source.labels)

    @cached_property
    def match(self) -> Match | None:
        """The match of the filters to the features planted in the data, or None if none were."""
        planted = self.source.dataset.truth
        return None if planted is None else match_truth(planted, self.filters)

    @cached_property
    def error(self) -> float:
        """The squared error of the held-out examples' reconstructions from this layer."""
        return squared_error(self.source.examples, self.decoded(self.code))

    @cached_property
    def unexplained(self) -> float | None:
        """The share of the held-out examples' variance that reconstructions leave unexplained.

        It is None for a family that is not judged by its reconstructions.
        """
        if not family_of(self.record.recipe).learns_to_reconstruct:
            return None
        return unexplained_variance(self.source.examples, self.decoded(self.code))

    def decoded(self, code: np.ndarray) -> np.ndarray:
        """Return the inputs reconstructed from a code, down through this layer and any below."""
        inputs = self.model.decode(code)
        return self.below.decoded(inputs) if self.below else inputs

    @property
    def stack(self) -> list[RBM]:
        """The RBM of each layer, from the first up to this one."""
        return [*(self.below.stack if self.below else ()), self.rbm]

    def run(self, recipe: BaseRecipe) -> Run:
        """Return a new, separate run that would go on from this snapshot with `recipe`."""
        run = Run.resumed(self.record, self.source.data)
        run.steer(recipe)
        return run

    @property
    def step(self) -> int:
        return self.record.state.steps

    @property
    def filters(self) -> np.ndarray:
        return self.model.filters
