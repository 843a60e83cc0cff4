"""What a run leaves behind: its state, how it was steered and how it did."""

from dataclasses import dataclass, field
from typing import NamedTuple, cast

import numpy as np

from explorer.data.preprocessing import Preprocessing
from explorer.engine.backend import Backend
from explorer.engine.model import Model
from explorer.engine.rbm.model import RBM
from explorer.engine.trainer import State
from explorer.runs.families import family_of
from explorer.runs.fingerprint import Origin
from explorer.runs.recipe import BaseRecipe
from explorer.runs.steering import Steering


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
        return self.steering.last

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.preprocessing.offset), self.steering.first.n_components

    def model(self, backend: Backend) -> Model:
        parameters = backend.to_device(self.state.parameters)
        return family_of(self.recipe).model(self.recipe, backend, parameters, self.data_mean)

    def rbm(self, backend: Backend) -> RBM:
        """For what only an RBM can do."""
        return cast(RBM, self.model(backend))
