"""All that runs, files, commands and pages may ask about a kind of model."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar

import numpy as np

from explorer.data.preprocessing import AUTO, DataFacts, propose
from explorer.engine import Array
from explorer.engine.backend import Backend
from explorer.engine.model import Model
from explorer.engine.rbm.regularisers import TargetFunction
from explorer.engine.settings import Setting
from explorer.engine.trainer import BaseTrainer, Schedule
from explorer.runs.recipe import BaseRecipe

Shape = tuple[int, int]  # features, units
R = TypeVar("R", bound=BaseRecipe)


class Prompt(NamedTuple):
    """A question to predict, and then to try on a page."""

    name: str
    question: str
    outcome: str
    controls: dict[str, Any]  # as in a link to the page
    compared_with: dict[str, Any] | None = None  # the link of a run that the outcome speaks of

    def with_controls(self, shared: Mapping[str, Any]) -> "Prompt":
        """Return the prompt with the `shared` settings added as defaults to each of its links."""
        other = None if self.compared_with is None else {**shared, **self.compared_with}
        return self._replace(controls={**shared, **self.controls}, compared_with=other)


class Family(ABC, Generic[R]):
    """A kind of model. Only its training is abstract: its defaults and its words are optional."""

    recipe: type[R]
    title: ClassVar[str]  # as in "a plain …"
    regularisers: ClassVar[tuple[str, ...]]  # the settings that shape the code
    plain: ClassVar[Mapping[str, Any]]  # the values that turn them off
    map_axes: ClassVar[Mapping[str, tuple[float, ...]]]  # five values of two or more settings

    estimator: ClassVar[str | None] = None  # the class's name in `explorer`
    menus: ClassVar[tuple[str, ...]] = ()  # the settings that Explore shows above the sliders
    prompts: ClassVar[tuple[Prompt, ...]] = ()  # for Explore
    on_pages: ClassVar[Mapping[str, Any]] = {}  # where a page's defaults differ
    code_views: ClassVar[tuple[str, str]] = "Values", "On or off"  # the raster's two views
    silent: ClassVar[str] = "dead"  # the field's word for a unit that never answers
    memory_axes: ClassVar[Mapping[str, int]] = {}  # of each array that a state may remember
    learns_to_reconstruct: ClassVar[bool] = True  # so that warnings judge its reconstructions

    @property
    def name(self) -> str:
        """The family's name in links, flags and files."""
        return self.recipe.family

    @property
    def full_name(self) -> str:
        """The model's name as HTML, worded to begin a sentence for a new reader."""
        return f"This {self.title}"

    @property
    def settings(self) -> dict[str, Setting]:
        """The declarations of the family's settings, by name."""
        return self.recipe.settings()

    @property
    def neutral(self) -> dict[str, Any]:
        """The default value of each regulariser's setting, by name."""
        return {name: self.settings[name].default for name in self.regularisers}

    def known(self, settings: Mapping[str, Any]) -> dict[str, Any]:
        """Return the given settings that this family defines."""
        return {name: value for name, value in settings.items() if name in self.settings}

    # Training.

    @abstractmethod
    def untrained(self, recipe: R, backend: Backend, data_mean: np.ndarray) -> Model:
        """Return a new model, with initial weights drawn from the recipe's seed."""

    @abstractmethod
    def model(self, recipe: R, backend: Backend, parameters: Array, data_mean: np.ndarray) -> Model:
        """Return a model that is a view of `parameters`, which are on the device."""

    @abstractmethod
    def rule(self, recipe: R, targets: TargetFunction | None, schedule_start: int) -> Schedule:
        """Return the learning rule: the settings that may change in mid-run, for the trainer.

        `targets` is the user's own function for the target activations, if any. `schedule_start` is
        the step at which a falling learning rate began to fall.
        """

    @abstractmethod
    def trainer(self, model: Any, rule: Any, seed: int) -> BaseTrainer[Any, Any]:
        """Return a trainer for this family's model and rule."""

    @abstractmethod
    def sizes(self, shape: Shape) -> tuple[int, int]:
        """Return the lengths of the flat parameter and velocity arrays for a model's shape."""

    def passes(self, recipe: R) -> int:
        """Return the cost of a step, in passes of a batch up to the units and back."""
        return 2

    # Defaults.

    def recipe_for(self, facts: DataFacts, given: dict[str, Any]) -> R:
        """Return a recipe in which the settings that `given` leaves out suit the data."""
        scaling = propose(facts, AUTO, given.get("scaling", AUTO))["scaling"]
        return self.recipe().replace(**given | {"scaling": scaling})

    def usual_rate(self, recipe: R) -> float:
        """Return the learning rate that `learning_rate=None` stands for."""
        return self.recipe.learning_rate

    def target_activity(self, recipe: R) -> float | None:
        """Return the share μ of the examples that a unit is meant to answer, if there is one."""
        return None

    def ranks_examples(self, recipe: R) -> bool:
        """Return whether a batch must be large enough for each unit to have a share μ of it."""
        return False

    def attainable(self, recipe: R, batch: int) -> float | None:
        """Return the mean activity that μ really asks for in batches of `batch` examples.

        Return None if μ sets no such target under this recipe.
        """
        return None

    # Words.

    def method(self, recipe: R) -> tuple[str, list[str]]:
        """Return a name for the regularisers that are on, and the settings that they read."""
        return self.title, list(self.regularisers)

    def idle_slider(self, recipe: R) -> str | None:
        """Return a remark on a slider that the other settings leave without effect."""
        return None

    def unattainable_mu(self, recipe: R, batch: int, rows: int) -> str | None:
        """Return advice, if a batch of `batch` out of `rows` examples cannot be as sparse as μ."""
        return None

    def misfit(self, recipe: R, examples: np.ndarray) -> str | None:
        """Return why the model cannot take the unscaled examples, or None if it can."""
        return None

    def remedy_for_stuck(self, recipe: R, are_any_on: bool) -> str:
        """Return what to change when most units are silent or always on, with no full stop."""
        return f"Change {' or '.join(self.regularisers)}"

    def remedy_for_not_learning(self, recipe: R) -> str:
        """Return what to change when the code says nothing of the examples."""
        return f"{self.remedy_for_stuck(recipe, False)}."

    def cause_of_silence(self, recipe: R) -> str:
        """Return the advice that a page gives when most units are silent."""
        labels = " or ".join(self.settings[name].label for name in self.regularisers)
        return f"Change {labels}, then press Restart."
