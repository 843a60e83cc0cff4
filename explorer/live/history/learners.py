"""What makes a plan's updates: runs in lockstep, or a stack that learns layer by layer."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Protocol, cast

import numpy as np

from explorer.engine import Array
from explorer.live.history.plan import Plan
from explorer.live.history.sources import Source
from explorer.runs.families.rbm import Recipe
from explorer.runs.recipe import BaseRecipe
from explorer.runs.record import Record
from explorer.runs.run import Run
from explorer.runs.training_data import TrainingData

STEPS_A_LAYER = 1500
# The upper layers' share of λ. A sparse code drives them weakly, so all of it would silence them.
UPPER_COST = 0.2
# A code for photographs is sparser still. It needs bolder steps, and its samples are mostly noise.
UPPER_COST_ON_PHOTOS = 0.02
ABOVE_PHOTOS = {"learning_rate": 0.5, "weight_decay": 2e-5, "reconstruction": "mean"}
_CODED_ROWS = 8192  # at a time, since all of them may not fit on a card


class Learner(Protocol):
    """The trainer of a plan's models, which may be runs side by side or a stack of layers."""

    @property
    def steps(self) -> int:
        """The number of steps made so far."""

    def advance(self, recipes: Sequence[BaseRecipe], steps: int) -> None:
        """Train for `steps` more steps, with one recipe for each run."""

    def records(self) -> tuple[Record, ...]:
        """Return a record of each run, or of each layer that a stack has so far."""


def learner_for(plan: Plan, source: Source, records: Sequence[Record]) -> Learner:
    """Return a learner that trains on from `records`, or from the seed if there are none."""
    if plan.upper_sizes:
        return Stack(plan, source, records)
    if records:
        return Lockstep([Run.resumed(record, source.data) for record in records])
    return Lockstep([Run(run.first, source.data) for run in plan.runs])


class Lockstep:
    """A learner that trains one or more runs side by side, for the same number of steps."""

    def __init__(self, runs: list[Run]) -> None:
        self._runs = runs

    @property
    def steps(self) -> int:
        """The number of steps that every run has made."""
        return min(run.steps for run in self._runs)

    def advance(self, recipes: Sequence[BaseRecipe], steps: int) -> None:
        """Give each run its recipe, and train it for `steps` more steps."""
        for run, recipe in zip(self._runs, recipes, strict=True):
            if run.recipe != recipe:
                run.steer(recipe)
            run.step(steps)

    def records(self) -> tuple[Record, ...]:
        """Return a record of each run's present state."""
        return tuple(run.record() for run in self._runs)


class Stack:
    """A learner that trains a stack of RBMs, one layer after another.

    Its steps count on through the layers. Each layer learns from a finished one, so none is
    steered.
    """

    def __init__(self, plan: Plan, source: Source, records: Sequence[Record]) -> None:
        self._sizes, self._finished = plan.upper_sizes, [*records[:-1]]
        data = source.data
        for record in self._finished:
            data = self._data_above(data, record)
        self._first = cast(Recipe, plan.runs[0].first)  # only RBMs are stacked
        self._run = Run.resumed(records[-1], data) if records else Run(self._first, data)

    @property
    def steps(self) -> int:
        """The number of steps made so far, over all the layers."""
        return STEPS_A_LAYER * len(self._finished) + self._run.steps

    def advance(self, recipes: Sequence[BaseRecipe], steps: int) -> None:
        """Train for `steps` more steps, beginning new layers when due. `recipes` is ignored."""
        while steps:
            if self._run.steps == STEPS_A_LAYER:
                self._begin_next_layer()
            now = min(steps, STEPS_A_LAYER - self._run.steps)
            self._run.step(now)
            steps -= now

    def records(self) -> tuple[Record, ...]:
        """Return a record of each finished layer, and then of the layer in training."""
        return (*self._finished, self._run.record())

    def _begin_next_layer(self) -> None:
        """Finish the current layer, and start a run for the next layer on its code."""
        below = self._run.record()
        is_of_digits = self._first.needs_unit_range
        recipe = self._first.replace(
            **({} if is_of_digits else ABOVE_PHOTOS),
            lam=(UPPER_COST if is_of_digits else UPPER_COST_ON_PHOTOS) * self._first.lam,
            n_components=self._sizes[len(self._finished)],
            visible="bernoulli",
            scaling="none",
            holdout=0.0,
            seed=(self._run.recipe.seed + 1) % 2**32,
        )
        self._finished.append(below)
        self._run = Run(recipe, self._data_above(self._run.data, below))

    def _data_above(self, data: TrainingData, record: Record) -> TrainingData:
        """Return the next layer's training data: `data` encoded by the RBM in `record`.

        The same examples stay held out.
        """
        rbm, backend = record.rbm(data.backend), data.backend

        def code(examples: Array) -> np.ndarray:
            """Return the hidden units' means for the examples, computed a piece at a time."""
            pieces = backend.in_pieces(examples, _CODED_ROWS)
            return np.concatenate([backend.to_host(rbm.hidden_mean(each)) for each in pieces])

        above = TrainingData.of(code(data.train), Recipe(holdout=0.0), backend)
        return replace(above, held=backend.to_device(code(data.held)))
