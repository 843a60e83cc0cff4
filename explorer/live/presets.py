"""Named starting points. Each gives a data set and the settings that differ from its own."""

from functools import cache
from typing import Any, NamedTuple

from explorer.data.dataset import Dataset
from explorer.live.sources import built_in
from explorer.recipe import Recipe, recipe_for

PLAIN: dict[str, Any] = {"phi": 0.0}
# The Algorithm page's. With a stronger bias, a Gibbs chain falls silent within a few sweeps.
GENTLE: dict[str, Any] = {"mu": 0.1, "phi": 0.2}


def live_recipe(dataset: Dataset, **settings: Any) -> Recipe:
    """With more weight decay than usual, so that a run soon forgets a slider's last position."""
    return recipe_for(dataset, **{"weight_decay": 1e-3, **settings})


@cache
def built_in_recipe(name: str) -> Recipe:
    """Proposing a recipe reads all the data, and every slider's move asks for this one."""
    return live_recipe(built_in(name))


class Preset(NamedTuple):
    settings: dict[str, Any]
    data: str | None = None  # None keeps the data that is in use


PRESETS = {
    "Selective and sparse": Preset({}),
    "Plain RBM": Preset(PLAIN),
    "Selectivity only": Preset({"bias": "selectivity"}),
    "Sparsity only": Preset({"bias": "sparsity"}),
    "Sparse response (L1)": Preset({**PLAIN, "lam": 0.3}),
    "Lee's penalty": Preset({**PLAIN, "penalty": "lee", "eta": 10.0, "mu": 0.06}),
    "Nair and Hinton's penalty": Preset({**PLAIN, "penalty": "nair-hinton", "mu": 0.07}),
    "Natural image patches": Preset({"mu": 0.02, "phi": 1.0}, "photos"),
}


def _columns(*names: str) -> list[dict[str, Any]]:
    return [PRESETS[name].settings for name in names]


COMPARISONS = {
    "domains": (
        "Plain, selectivity, sparsity, both",
        _columns("Plain RBM", "Selectivity only", "Sparsity only", "Selective and sparse"),
    ),
    "l1": (
        "The bias against L1",
        [*_columns("Plain RBM", "Selective and sparse", "Sparse response (L1)"), {"lam": 0.15}],
    ),
    "penalties": (
        "The bias against mean-activity penalties",
        _columns("Plain RBM", "Lee's penalty", "Nair and Hinton's penalty", "Selective and sparse"),
    ),
    "mu": ("Four values of μ", [{"mu": mu} for mu in (0.3, 0.1, 0.05, 0.01)]),
}
