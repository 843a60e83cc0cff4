"""A recipe: the frozen, validated settings of a run.

Each family's recipe adds its own settings to those here. Widgets, links, command-line flags and
saved files all derive from the declarations.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field, fields, replace
from functools import cache
from typing import Any, ClassVar, Self

from explorer.data.preprocessing import SCALINGS
from explorer.engine.settings import Setting, SettingError, setting

MAX_WEIGHTS = 200_000_000


@dataclass(frozen=True, kw_only=True)
class BaseRecipe:
    """The settings that every family has, because batches, scaling and runs read them."""

    family: ClassVar[str]  # its name in links, flags and files

    # fmt: off
    n_components: int = setting(
        144, "Hidden units", "The number of hidden units.",
        live=False, bounds=(1, 10**6), page_bounds=(2, 1024))
    learning_rate: float = setting(
        0.01, "Learning rate ε", "The size of an update.",
        bounds=(0, 10**6), page_bounds=(0, 10))
    schedule: str = setting(
        "constant", "Schedule", "Keep the learning rate, or let it fall in a line to 0.",
        choices=("constant", "linear"))
    schedule_steps: int = setting(
        5000, "Steps of the fall", "The updates that a linear schedule takes to reach 0.",
        bounds=(1, 10**12), page_bounds=(1, 100_000))
    batch_size: int = setting(
        100, "Batch size", "Examples in one update.",
        bounds=(1, 10**7), page_bounds=(1, 1000))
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

    def __post_init__(self) -> None:
        """Check every setting, and raise a SettingError for a value that is not allowed."""
        for name, each in self.settings().items():
            object.__setattr__(self, name, each.checked(getattr(self, name)))

    @classmethod
    @cache
    def settings(cls) -> dict[str, Setting]:
        """Return each setting's declaration by name, with the family's own settings first."""
        shared = {each.name for each in fields(BaseRecipe)}
        ordered = sorted(fields(cls), key=lambda each: each.name in shared)
        return {each.name: Setting(each.name, each.default, **each.metadata) for each in ordered}

    @classmethod
    def sliders(cls) -> list[str]:
        """Return the names of the settings that pages show as sliders."""
        return [name for name, each in cls.settings().items() if each.slider]

    @classmethod
    def check_names(cls, names: Iterable[str]) -> None:
        """Raise a SettingError for the first name that is not one of the family's settings."""
        for name in names:
            if name not in cls.settings():
                raise SettingError(
                    f"There is no setting {name!r} for the family {cls.family!r}. "
                    f"Its settings are {', '.join(cls.settings())}."
                )

    @classmethod
    def restarting(cls, names: Iterable[str]) -> list[str]:
        """Return the named settings that cannot change in mid-run, and so need a new run."""
        return [name for name in names if not cls.settings()[name].live]

    @property
    def needs_unit_range(self) -> bool:
        """Whether the model can take only values from 0 to 1."""
        return False

    def described(self, name: str) -> str:
        """Return a setting's label and value as a page shows them, such as "μ 0.05"."""
        declared = self.settings()[name]
        return f"{declared.label} {declared.shown(getattr(self, name))}"

    def replace(self, **changes: Any) -> Self:
        """Return a copy with the given settings changed, or raise a SettingError for a bad one."""
        self.check_names(changes)
        return replace(self, **changes)

    def differences(self, other: "BaseRecipe") -> dict[str, Any]:
        """Return the settings in which this recipe differs from `other`, with this one's values."""
        own = {name: getattr(self, name) for name in self.settings()}
        return {name: value for name, value in own.items() if value != getattr(other, name, None)}

    def falls_over(self, start: int) -> range | None:
        """Return the steps over which the learning rate falls to 0, or None if it is constant.

        `start` is the step at which the schedule was chosen.
        """
        return range(start, start + self.schedule_steps) if self.schedule == "linear" else None


def overridden(name: str, default: Any = None, **details: Any) -> Any:
    """Return the field of a shared setting, with a family's own default or `details`."""
    shared = next(each for each in fields(BaseRecipe) if each.name == name)
    return field(
        default=shared.default if default is None else default, metadata=shared.metadata | details
    )


def check_size(n_visible: int, n_hidden: int, limit: int = MAX_WEIGHTS) -> None:
    """Raise a SettingError if a model of this shape would have more than `limit` weights."""
    if n_visible * n_hidden > limit:
        raise SettingError(
            f"{n_visible:,} features × {n_hidden:,} hidden units is past the limit of {limit:,} "
            "weights. Use fewer units or fewer features."
        )
