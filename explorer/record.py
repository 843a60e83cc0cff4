"""What a run leaves behind: its state, how it was steered and how it did."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from explorer.data.preprocessing import Preprocessing
from explorer.engine.backend import Backend
from explorer.engine.rbm import RBM
from explorer.engine.training import State
from explorer.engine.visible import VISIBLE_UNITS
from explorer.recipe import Recipe


class Point(NamedTuple):
    """One point of the learning curves."""

    step: int
    error: float
    mean_activity: float
    lifetime: float
    population: float


class Change(NamedTuple):
    """Settings that took effect once `step` updates had been made."""

    step: int
    settings: dict[str, Any]


@dataclass(frozen=True, eq=False)
class Record:
    """Everything needed to carry a run on, as host arrays. This is what is saved."""

    first_recipe: Recipe
    changes: tuple[Change, ...]
    history: tuple[Point, ...]
    preprocessing: Preprocessing
    state: State
    data_mean: np.ndarray  # of the scaled training examples
    has_own_targets: bool = False

    @property
    def recipe(self) -> Recipe:
        return steered(self.first_recipe, self.changes)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.preprocessing.offset), self.first_recipe.n_components

    def rbm(self, backend: Backend) -> RBM:
        visible = VISIBLE_UNITS[self.first_recipe.visible]
        parameters = backend.to_device(self.state.parameters)
        return RBM(backend, visible, self.shape, parameters, self.data_mean)


def steered(recipe: Recipe, changes: Iterable[Change]) -> Recipe:
    """`recipe` after `changes`. They are merged first, since checking a recipe is the slow part."""
    return recipe.but(**{k: v for change in changes for k, v in change.settings.items()})
