"""A plan: all that a run's weights depend on. Equal plans give equal weights at every step."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from operator import attrgetter
from typing import Any, NamedTuple, Self

from explorer.live.sources import Data, SourceRequest, short_hash
from explorer.runs.recipe import Recipe
from explorer.runs.steering import Change

_START = attrgetter("start")


class Leg(NamedTuple):
    """The settings from step `start` on."""

    start: int
    recipes: tuple[Recipe, ...]  # one for each run in lockstep
    changed: dict[str, Any]  # in the first of them, since the leg before
    key: str  # the same for everyone whose run has had the same past


class OpenedModel(NamedTuple):
    name: str
    file: str  # its Record, in the workspace's folder
    step: int


@dataclass(frozen=True)
class Plan:
    data: Data
    legs: tuple[Leg, ...]
    opened: OpenedModel | None = None
    upper_sizes: tuple[int, ...] = ()  # the layers to stack on the first, one after another

    @classmethod
    def of(
        cls,
        data: Data,
        recipes: Sequence[Recipe],
        opened: OpenedModel | None = None,
        upper_sizes: tuple[int, ...] = (),
    ) -> Self:
        key = short_hash(data.id, tuple(recipes), opened, upper_sizes)
        first = Leg(opened.step if opened else 0, tuple(recipes), {}, key)
        return cls(data, (first,), opened, upper_sizes)

    @property
    def first_step(self) -> int:
        return self.legs[0].start

    @property
    def changes(self) -> list[Change]:
        return [Change(leg.start, leg.changed) for leg in self.legs[1:]]

    @cached_property
    def source_request(self) -> SourceRequest:
        model_file = self.opened.file if self.opened else None
        return SourceRequest(self.data, self.legs[0].recipes[0], model_file)

    def leg_at(self, step: int) -> Leg:
        """The leg of the update that follows `step`."""
        return self.legs[bisect_right(self.legs, step, key=_START) - 1]

    def key_at(self, step: int) -> str:
        """Names the weights at `step`, together with the step."""
        return self.legs[max(bisect_left(self.legs, step, key=_START) - 1, 0)].key

    def next_change(self, step: int) -> int | None:
        place = bisect_right(self.legs, step, key=_START)
        return self.legs[place].start if place < len(self.legs) else None

    def until(self, step: int) -> Self:
        """Without the changes after `step`."""
        return replace(self, legs=self.legs[: bisect_right(self.legs, step, key=_START)])

    def steered(self, step: int, recipes: Sequence[Recipe]) -> Self:
        """With `recipes` from `step` on, in place of any later changes."""
        if step == 0:
            return self.of(self.data, recipes, self.opened, self.upper_sizes)
        legs = self.legs[: max(bisect_left(self.legs, step, key=_START), 1)]
        if (recipes := tuple(recipes)) != legs[-1].recipes:
            changed = recipes[0].differences(legs[-1].recipes[0])
            legs += (Leg(step, recipes, changed, short_hash(legs[-1].key, step, recipes)),)
        return replace(self, legs=legs)
