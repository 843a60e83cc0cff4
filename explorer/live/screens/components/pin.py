"""A run's activity ratios at one step, kept as an outline."""

from dataclasses import dataclass
from typing import Annotated, Self

import numpy as np

from explorer.live.history.plan import Plan
from explorer.live.history.snapshot import Snapshot
from explorer.live.presets import live_recipe
from explorer.runs.families import family_of

MOST_RATIOS = 10_000
Ratios = Annotated[bytes, range(4, 4 * MOST_RATIOS + 1, 4)]  # as float32


def describe_run(snapshot: Snapshot, plan: Plan) -> str:
    """Return a line that gives the model, the data, the step and the settings that matter."""
    recipe = snapshot.record.recipe
    changed = recipe.differences(live_recipe(plan.data, recipe.family))
    settings = ", ".join(map(recipe.described, dict.fromkeys([*recipe.sliders(), *changed])))
    return f"{family_of(recipe).title} on {plan.data.name}, step {snapshot.step:,}, {settings}"


@dataclass(frozen=True)
class Pin:
    label: str  # which data, step and settings it shows
    lifetime: Ratios
    population: Ratios
    is_own: bool = True  # the visitor made it, so a branch leaves it alone

    def __post_init__(self) -> None:
        if any((each < 0).any() or (each > 1.001).any() for each in self.ratios.values()):
            raise ValueError("A ratio runs from 0 to 1.")

    @classmethod
    def of(cls, snapshot: Snapshot, plan: Plan, is_own: bool) -> Self:
        lifetime, population = (
            each[:MOST_RATIOS].astype(np.float32).tobytes()
            for each in (snapshot.activity.lifetime, snapshot.activity.population)
        )
        return cls(describe_run(snapshot, plan), lifetime, population, is_own)

    @property
    def ratios(self) -> dict[str, np.ndarray]:
        both = {"lifetime": self.lifetime, "population": self.population}
        return {kind: np.frombuffer(content, np.float32) for kind, content in both.items()}
