"""All that runs, files, commands and pages may ask about a kind of model."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np

from explorer.data.preprocessing import DataFacts
from explorer.engine import Array
from explorer.engine.backend import Backend
from explorer.engine.model import Model
from explorer.engine.rbm.regularisers import TargetFunction
from explorer.engine.settings import Setting
from explorer.engine.trainer import BaseTrainer, Schedule
from explorer.runs.recipe import BaseRecipe

Shape = tuple[int, int]  # features, units


class Family(ABC):
    recipe: ClassVar[type[BaseRecipe]]
    title: ClassVar[str]  # as in "a plain …"
    estimator: ClassVar[str]  # the class's name in `explorer`
    regularisers: ClassVar[tuple[str, ...]]  # the settings that shape the code
    plain: ClassVar[Mapping[str, Any]]  # the values that turn them off
    on_pages: ClassVar[Mapping[str, Any]] = {}  # where a page's defaults differ
    map_axes: ClassVar[Mapping[str, tuple[float, ...]]]  # five values of each. Two come first.
    code_views: ClassVar[tuple[str, str]]  # names for the code as it is, and as on or off
    silent: ClassVar[str]  # the field's word for a unit that never answers
    memory_axes: ClassVar[Mapping[str, int]] = {}  # of each array that a state may remember

    @property
    def name(self) -> str:
        return self.recipe.family

    @property
    def settings(self) -> dict[str, Setting]:
        return self.recipe.settings()

    @property
    def neutral(self) -> dict[str, Any]:
        """The regularisers' defaults."""
        return {name: self.settings[name].default for name in self.regularisers}

    def known(self, settings: Mapping[str, Any]) -> dict[str, Any]:
        """Those of `settings` that it has."""
        return {name: value for name, value in settings.items() if name in self.settings}

    # Defaults.

    @abstractmethod
    def recipe_for(self, facts: DataFacts, given: dict[str, Any]) -> BaseRecipe:
        """With what `given` leaves out chosen to suit the data."""

    def usual_rate(self, recipe: Any) -> float:
        return float(self.recipe.learning_rate)  # type: ignore[attr-defined]

    @abstractmethod
    def ranks_examples(self, recipe: Any) -> bool:
        """Whether a batch must be large enough for each unit to have a share μ of it."""

    # Training.

    @abstractmethod
    def untrained(self, recipe: Any, backend: Backend, data_mean: np.ndarray) -> Model: ...

    @abstractmethod
    def model(
        self, recipe: Any, backend: Backend, parameters: Array, data_mean: np.ndarray
    ) -> Model:
        """A view of `parameters`, which are on the device."""

    @abstractmethod
    def rule(
        self, recipe: Any, targets: TargetFunction | None, schedule_start: int
    ) -> Schedule: ...

    @abstractmethod
    def trainer(self, model: Any, rule: Any, seed: int) -> BaseTrainer[Any, Any]: ...

    # Cost.

    @abstractmethod
    def sizes(self, shape: Shape) -> tuple[int, int]:
        """Of a state's parameters and velocity."""

    @abstractmethod
    def passes(self, recipe: Any) -> int:
        """What a step costs, in passes of a batch up to the units and back."""

    # Words.

    @abstractmethod
    def method(self, recipe: Any) -> tuple[str, list[str]]:
        """A name for the regularisers that are on, and the settings that they read."""

    @abstractmethod
    def attainable(self, recipe: Any, batch: int) -> float | None:
        """The mean activity that the bias can ask for in place of μ, if the bias is on."""

    @abstractmethod
    def why_mu_is_idle(self, recipe: Any) -> str | None: ...

    @abstractmethod
    def unattainable_mu(self, recipe: Any, batch: int, rows: int) -> str | None:
        """What to change, if a batch of `batch` out of `rows` examples cannot be as sparse as μ."""

    def misfit(self, recipe: Any, examples: np.ndarray) -> str | None:
        """Why it cannot model some unscaled examples, if it cannot."""
        return None

    @abstractmethod
    def remedy_for_stuck(self, recipe: Any, are_any_on: bool) -> str:
        """What to change when most units are silent or always on, with no full stop."""

    @abstractmethod
    def remedy_for_one_code(self, recipe: Any) -> str: ...

    @abstractmethod
    def cause_of_silence(self, recipe: Any) -> str:
        """For a page, where a slider is the remedy."""
