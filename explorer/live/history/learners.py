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
    @property
    def steps(self) -> int: ...

    def advance(self, recipes: Sequence[BaseRecipe], steps: int) -> None: ...

    def records(self) -> tuple[Record, ...]:
        """One for each run, or for each layer so far."""


def learner_for(plan: Plan, source: Source, records: Sequence[Record]) -> Learner:
    """Carries `records` on, or with none starts from the seed."""
    if plan.upper_sizes:
        return Stack(plan, source, records)
    if records:
        return Lockstep([Run.resumed(record, source.data) for record in records])
    return Lockstep([Run(run.first, source.data) for run in plan.runs])


class Lockstep:
    def __init__(self, runs: list[Run]) -> None:
        self._runs = runs

    @property
    def steps(self) -> int:
        return min(run.steps for run in self._runs)

    def advance(self, recipes: Sequence[BaseRecipe], steps: int) -> None:
        for run, recipe in zip(self._runs, recipes, strict=True):
            if run.recipe != recipe:
                run.steer(recipe)
            run.step(steps)

    def records(self) -> tuple[Record, ...]:
        return tuple(run.record() for run in self._runs)


class Stack:
    """Its steps count on through the layers. Each learns from a finished one: none is steered."""

    def __init__(self, plan: Plan, source: Source, records: Sequence[Record]) -> None:
        self._sizes, self._finished = plan.upper_sizes, [*records[:-1]]
        data = source.data
        for record in self._finished:
            data = self._data_above(data, record)
        self._first = cast(Recipe, plan.runs[0].first)  # only RBMs are stacked
        self._run = Run.resumed(records[-1], data) if records else Run(self._first, data)

    @property
    def steps(self) -> int:
        return STEPS_A_LAYER * len(self._finished) + self._run.steps

    def advance(self, recipes: Sequence[BaseRecipe], steps: int) -> None:
        while steps:
            if self._run.steps == STEPS_A_LAYER:
                self._begin_next_layer()
            now = min(steps, STEPS_A_LAYER - self._run.steps)
            self._run.step(now)
            steps -= now

    def records(self) -> tuple[Record, ...]:
        return (*self._finished, self._run.record())

    def _begin_next_layer(self) -> None:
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
        """`record`'s code, with the same examples held out."""
        rbm, backend = record.rbm(data.backend), data.backend

        def code(examples: Array) -> np.ndarray:
            pieces = backend.in_pieces(examples, _CODED_ROWS)
            return np.concatenate([backend.to_host(rbm.hidden_mean(each)) for each in pieces])

        above = TrainingData.of(code(data.train), Recipe(holdout=0.0), backend)
        return replace(above, held=backend.to_device(code(data.held)))
