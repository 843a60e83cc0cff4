"""One frozen, validated description of a run, and the table of settings behind it.

Widgets, links, command-line flags and saved files all derive from this table. `Recipe` is the
RBM's. Another family's recipe takes its settings from here, and may give them its own meanings.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field, fields, make_dataclass, replace
from functools import cache
from typing import TYPE_CHECKING, Any, ClassVar, Self, TypeVar

from explorer.data.preprocessing import SCALINGS
from explorer.engine.rbm.regularisers import (
    REGULARISERS,
    ActivationBias,
    OwnTargets,
    Regulariser,
    TargetFunction,
)
from explorer.engine.rbm.rule import Rule
from explorer.engine.rbm.samplers import Contrastive, Persistent, Sampler, Tempering
from explorer.engine.rbm.visible import VISIBLE_UNITS, Bernoulli
from explorer.engine.settings import Setting, SettingError, setting

MAX_WEIGHTS = 200_000_000

_Kind = TypeVar("_Kind", bound=Regulariser)


@dataclass(frozen=True)
class BaseRecipe:
    """Its subclasses' fields are settings. All have those that batches, scaling and runs read."""

    family: ClassVar[str]  # its name in `families.FAMILIES`

    if TYPE_CHECKING:  # the fields differ from family to family

        def __getattr__(self, name: str) -> Any: ...

    def __post_init__(self) -> None:
        for name, each in self.settings().items():
            object.__setattr__(self, name, each.checked(getattr(self, name)))

    @classmethod
    @cache
    def settings(cls) -> dict[str, Setting]:
        return {
            each.name: Setting(each.name, each.default, **each.metadata) for each in fields(cls)
        }

    @classmethod
    def check_names(cls, names: Iterable[str]) -> None:
        for name in names:
            if name not in cls.settings():
                whose = f" for the {cls.family}" * (name in SETTINGS)
                known = ", ".join(cls.settings())
                raise SettingError(
                    f"There is no setting {name!r}{whose}. The settings are {known}."
                )

    def but(self, **changes: Any) -> Self:
        """A copy with `changes`."""
        self.check_names(changes)
        return replace(self, **changes)

    def differences(self, other: "BaseRecipe") -> dict[str, Any]:
        """The settings in which this differs from `other`, with this recipe's values."""
        own = {name: getattr(self, name) for name in self.settings()}
        return {name: value for name, value in own.items() if value != getattr(other, name, None)}

    def falls_over(self, start: int) -> range | None:
        """The steps over which the rate falls to 0, if a schedule was chosen at `start`."""
        return range(start, start + self.schedule_steps) if self.schedule == "linear" else None


# The settings that the regularisers declare. They are a recipe's first fields.
_RegulariserSettings: Any = make_dataclass(
    "_RegulariserSettings",
    [
        (each.name, each.type, field(default=each.default, metadata=each.metadata))
        for kind in REGULARISERS
        for each in fields(kind)
        if each.metadata
    ],
    bases=(BaseRecipe,),
    frozen=True,
)


@dataclass(frozen=True)
class Recipe(_RegulariserSettings):
    family: ClassVar[str] = "rbm"

    # fmt: off
    n_components: int = setting(
        144, "Hidden units", "The number of hidden units.",
        live=False, bounds=(1, 10**6), page_bounds=(2, 1024))
    visible: str = setting(
        Bernoulli.name, "Visible units",
        "Bernoulli for values from 0 to 1, Gaussian for real values.",
        live=False, choices=tuple(VISIBLE_UNITS))
    learning_rate: float = setting(
        Bernoulli.learning_rate, "Learning rate ε",
        "The size of an update. Gaussian units need about a tenth.",
        bounds=(0, 10**6), page_bounds=(0, 10))
    schedule: str = setting(
        "constant", "Schedule", "Keep the learning rate, or let it fall in a line to 0.",
        choices=("constant", "linear"))
    schedule_steps: int = setting(
        5000, "Steps of the fall", "The updates that a linear schedule takes to reach 0.",
        bounds=(1, 10**12), page_bounds=(1, 100_000))
    centred: bool = setting(
        False, "Centred gradient", "Measure each unit from its mean, which steadies learning.")
    momentum: float = setting(
        0.9, "Momentum", "The share of the last update that is repeated.", bounds=(0, 0.999))
    weight_decay: float = setting(
        2e-4, "Weight decay", "The L2 cost of the weights.", bounds=(0, 1))
    batch_size: int = setting(
        100, "Batch size", "Examples in one update. Targets cannot average below 1 / this.",
        bounds=(1, 10**7), page_bounds=(1, 1000))
    gibbs_steps: int = setting(
        1, "Gibbs steps k", "Sweeps in the negative phase: the k of CD-k.",
        bounds=(1, 10**4), page_bounds=(1, 25))
    persistent: bool = setting(
        False, "Persistent chains", "Carry the negative phase's chains on between updates.")
    temperatures: int = setting(
        1, "Temperatures", "Above 1, persistent chains swap with hotter ones: parallel tempering.",
        bounds=(1, 1000), page_bounds=(1, 20))
    reconstruction: str = setting(
        "auto", "Reconstruction V⁻",
        "End CD on a sample or on the mean. Auto samples Bernoulli units.",
        choices=("auto", "sample", "mean"))
    scaling: str = setting(
        "none", "Scaling", "How the data is scaled, as fitted on the training examples.",
        live=False, choices=SCALINGS)
    whitening: float = setting(
        0.3, "Whitening α", "Added to each eigenvalue, times their mean. Larger whitens less.",
        live=False, bounds=(1e-6, 100))
    holdout: float = setting(
        0.1, "Held out", "The share of the examples kept back for measuring.",
        live=False, bounds=(0, 0.9))
    seed: int = setting(
        0, "Seed", "Fixes the first weights, the batches and every sample.",
        live=False, bounds=(0, 2**32 - 1))
    # fmt: on

    def but(self, **changes: Any) -> Self:
        """New visible units bring their default learning rate."""
        if changes.get("visible", self.visible) != self.visible:
            units = VISIBLE_UNITS[SETTINGS["visible"].checked(changes["visible"])]
            changes.setdefault("learning_rate", units.learning_rate)
        return super().but(**changes)

    @property
    def sweeps(self) -> int:
        """The Gibbs sweeps of one batch that a step costs."""
        return self.sampler().sweeps

    def sampler(self) -> Sampler:
        if self.temperatures > 1:
            return Tempering(self.gibbs_steps, self.temperatures)
        if self.persistent:
            return Persistent(self.gibbs_steps)
        if self.reconstruction == "auto":
            return Contrastive(self.gibbs_steps, VISIBLE_UNITS[self.visible].mean_field)
        return Contrastive(self.gibbs_steps, self.reconstruction == "mean")

    def regulariser(self, kind: type[_Kind]) -> _Kind:
        """One of REGULARISERS, with this recipe's values for its fields."""
        declared: Any = kind
        return kind(**{each.name: getattr(self, each.name) for each in fields(declared)})

    def rule(self, targets: TargetFunction | None = None, schedule_start: int = 0) -> Rule:
        """`schedule_start` is the step at which a falling rate began to fall."""
        regularisers = (
            OwnTargets(targets, self.phi)
            if targets and kind is ActivationBias
            else self.regulariser(kind)
            for kind in REGULARISERS
        )
        return Rule(
            learning_rate=self.learning_rate,
            falls_over=self.falls_over(schedule_start),
            momentum=self.momentum,
            weight_decay=self.weight_decay,
            centred=self.centred,
            sampler=self.sampler(),
            regularisers=tuple(each for each in regularisers if each.is_on),
        )


SETTINGS: dict[str, Setting] = Recipe.settings()
REGULARISER_SETTINGS = tuple(each.name for each in fields(_RegulariserSettings))


def borrowed(name: str, default: Any = None, **details: Any) -> Any:
    """A field for another family's recipe: the RBM's setting, but for these `details`."""
    own = next(each for each in fields(Recipe) if each.name == name)
    return field(
        default=own.default if default is None else default, metadata=own.metadata | details
    )


def restarting(changes: Any) -> list[str]:
    """Those of the named settings that a running model cannot take."""
    return [name for name in changes if not SETTINGS[name].live]


def check_size(n_visible: int, n_hidden: int, limit: int = MAX_WEIGHTS) -> None:
    if n_visible * n_hidden > limit:
        raise SettingError(
            f"{n_visible:,} features × {n_hidden:,} hidden units is past the limit of {limit:,} "
            "weights. Use fewer units or fewer features."
        )
