"""What a run leaves behind: how it was steered, its state and its learning curves."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, Self, cast

import numpy as np

from explorer.data.preprocessing import Preprocessing
from explorer.engine.backend import Backend
from explorer.engine.model import Model
from explorer.engine.rbm.model import RBM
from explorer.engine.settings import SettingError
from explorer.engine.trainer import State
from explorer.runs.families import family_of
from explorer.runs.fingerprint import Origin
from explorer.runs.recipe import BaseRecipe


class Change(NamedTuple):
    """Settings that took effect once `step` updates had been made."""

    step: int
    settings: dict[str, Any]


@dataclass(frozen=True)
class Steering:
    """The history of a run's settings: its first recipe, and the changes made during training."""

    first: BaseRecipe
    changes: tuple[Change, ...] = ()

    @cached_property
    def last(self) -> BaseRecipe:
        """The recipe in force after all the changes."""
        # The changes are merged first, since checking a recipe is the slow part.
        merged = {name: value for each in self.changes for name, value in each.settings.items()}
        return replace(self.first, **merged) if merged else self.first

    @property
    def schedule_start(self) -> int:
        """The step at which the last schedule was chosen. A falling rate counts from there."""
        return max((each.step for each in self.changes if "schedule" in each.settings), default=0)

    def values_of(self, name: str) -> set[object]:
        """Return every value that the named setting has had."""
        later = (each.settings[name] for each in self.changes if name in each.settings)
        return {getattr(self.first, name), *later}

    def until(self, step: int) -> Self:
        """Return a steering without the changes that were made after `step`."""
        if not self.changes or self.changes[-1].step <= step:
            return self
        return replace(self, changes=tuple(each for each in self.changes if each.step <= step))

    def steered(self, step: int, recipe: BaseRecipe) -> Self:
        """Return a steering that uses `recipe` from `step` on, in place of any changes from there.

        Raise a SettingError if the recipe changes the family, or a setting that needs a new run.
        """
        is_alike = recipe.family == self.first.family
        if fixed := recipe.restarting(recipe.differences(self.first)) if is_alike else ["family"]:
            raise SettingError(f"{', '.join(fixed)} cannot change in mid-run. Start a new run.")
        if step == 0:
            return type(self)(recipe)
        past = self.until(step - 1)
        if settings := recipe.differences(past.last):
            return replace(past, changes=(*past.changes, Change(step, settings)))
        return past


class Point(NamedTuple):
    """One point of the learning curves."""

    step: int
    error: float
    mean_activity: float
    lifetime: float
    population: float


@dataclass(frozen=True, eq=False)
class Record:
    """Everything needed to carry a run on, as host arrays. This is what is saved."""

    steering: Steering
    history: tuple[Point, ...]
    preprocessing: Preprocessing
    state: State
    data_mean: np.ndarray  # of the scaled training examples
    has_own_targets: bool = False
    origin: Origin = field(default_factory=Origin)  # the data that it last trained on

    @property
    def recipe(self) -> BaseRecipe:
        """The run's latest recipe."""
        return self.steering.last

    @property
    def shape(self) -> tuple[int, int]:
        """The number of features and the number of hidden units."""
        return len(self.preprocessing.offset), self.steering.first.n_components

    def model(self, backend: Backend) -> Model:
        """Return a model with the recorded parameters, on the backend's device."""
        parameters = backend.to_device(self.state.parameters)
        return family_of(self.recipe).model(self.recipe, backend, parameters, self.data_mean)

    def rbm(self, backend: Backend) -> RBM:
        """Return the recorded model typed as an RBM, for callers that need an RBM's own methods."""
        return cast(RBM, self.model(backend))
