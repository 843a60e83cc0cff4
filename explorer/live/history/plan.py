"""A plan: all that a run's weights depend on. Equal plans give equal weights at every step."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Annotated, NamedTuple, Self

from explorer.errors import UserError
from explorer.live.history.sources import SourceRequest
from explorer.live.references import DatasetRef, OpenedModel, short_hash
from explorer.runs.families import DEFAULT_FAMILY
from explorer.runs.recipe import BaseRecipe
from explorer.runs.record import Change, Steering

MOST_CHANGES = 5000


class Segment(NamedTuple):
    """The stretch of a plan between two changes."""

    recipes: tuple[BaseRecipe, ...]  # one for each run in lockstep
    key: str  # the same for everyone whose run has had the same past


@dataclass(frozen=True)
class Plan:
    """The data, the first recipes and the later changes, which fix the weights at every step."""

    data: DatasetRef
    runs: Annotated[tuple[Steering, ...], range(1, 5)]  # only a single one is ever steered
    opened: OpenedModel | None = None
    upper_sizes: Annotated[tuple[int, ...], range(4)] = ()  # of layers to stack on the first

    def __post_init__(self) -> None:
        """Refuse a plan whose changes are invalid or too many, or that stacks a non-RBM."""
        steps = [self.first_step - 1, *self._starts]
        names = {name for change in self.changes for name in change.settings}
        self.runs[0].first.check_names(names)
        if self.upper_sizes and self.runs[0].first.family != DEFAULT_FAMILY:
            raise ValueError("No such model can be stacked.")
        if any(a >= b for a, b in pairwise(steps)) or self.runs[0].first.restarting(names):
            raise ValueError("No run can be steered like this.")
        if len(self.changes) > MOST_CHANGES:
            raise UserError(f"A run can have {MOST_CHANGES:,} changes at most. Press Restart.")

    @classmethod
    def of(
        cls,
        data: DatasetRef,
        recipes: Sequence[BaseRecipe],
        opened: OpenedModel | None = None,
        upper_sizes: tuple[int, ...] = (),
    ) -> Self:
        """Return a plan with one run for each recipe, and no changes yet."""
        return cls(data, tuple(map(Steering, recipes)), opened, upper_sizes)

    @property
    def first_step(self) -> int:
        """The step at which the plan starts: that of an opened model file, or else 0."""
        return self.opened.step if self.opened else 0

    @property
    def changes(self) -> tuple[Change, ...]:
        """The changes of settings in the first run, which is the only one that is steered."""
        return self.runs[0].changes

    @cached_property
    def source_request(self) -> SourceRequest:
        """The request for the scaled data that this plan trains on."""
        return SourceRequest(self.data, self.runs[0].first, self.opened)

    def recipes_at(self, step: int) -> tuple[BaseRecipe, ...]:
        """Return the recipes, one for each run, that the update after `step` will use."""
        return self._segment(bisect_right(self._starts, step)).recipes

    def key_at(self, step: int) -> str:
        """Return a hash of all that led up to `step`. With the step, it identifies the weights."""
        return self._segment(bisect_left(self._starts, step)).key

    def last_change(self, step: int) -> int:
        """Return the step from which the settings have been as they are at `step`."""
        place = bisect_right(self._starts, step)
        return self._starts[place - 1] if place else self.first_step

    def next_change(self, step: int) -> int | None:
        """Return the step of the first change after `step`, or None if there is none."""
        place = bisect_right(self._starts, step)
        return self._starts[place] if place < len(self._starts) else None

    def until(self, step: int) -> Self:
        """Return a copy of the plan without the changes after `step`."""
        return replace(self, runs=tuple(run.until(step) for run in self.runs))

    def steered(self, step: int, recipes: Sequence[BaseRecipe]) -> Self:
        """Return a copy of the plan that uses `recipes` from `step` on, with no later changes."""
        pairs = zip(self.runs, recipes, strict=True)
        return replace(self, runs=tuple(run.steered(step, recipe) for run, recipe in pairs))

    @cached_property
    def _starts(self) -> list[int]:
        """The steps at which the changes take effect, in order."""
        return [change.step for change in self.changes]

    @cached_property
    def _segments(self) -> dict[int, Segment]:
        """The segments made so far, each under the number of changes that come before it."""
        return {}

    def _segment(self, count: int) -> Segment:
        """Return the segment that follows the first `count` changes.

        Segments are made on demand, since a dragged slider makes many and few are asked for.
        """
        if count not in self._segments:
            runs = [replace(run, changes=run.changes[:count]) for run in self.runs]
            key = short_hash(self.data.id, runs, self.opened and self.opened.id, self.upper_sizes)
            self._segments[count] = Segment(tuple(run.last for run in runs), key)
        return self._segments[count]
