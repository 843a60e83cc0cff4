"""The built-in data, and named starting points on it."""

from typing import Any, NamedTuple

from explorer.data.preprocessing import DataFacts
from explorer.live.history.sources import DatasetRef
from explorer.runs.recipe import REGULARISER_SETTINGS, Recipe

_IMAGES = DataFacts(0.0, 1.0, are_images=True)
_PATCHES = DataFacts(0.0, 1.0, are_images=True, are_patches=True)
BUILT_IN = {
    data.id: data
    for data in (
        DatasetRef("digits", "digits", 784, _IMAGES),
        DatasetRef("photos", "photos", 196, _PATCHES),
        DatasetRef("colour", "colour", 192, _PATCHES, {"n_components": 100}),
        DatasetRef("bars", "bars", 64, _IMAGES, {"n_components": 24}, has_truth=True),
    )
}
DIGITS = BUILT_IN["digits"]

CUSTOM = "Custom"  # what a menu of presets says when none fits
PORTABLE = (*REGULARISER_SETTINGS, "seed")  # the settings that make sense on any data
PLAIN: dict[str, Any] = {"phi": 0.0}
# The Algorithm page's. With a stronger bias, a Gibbs chain falls silent within a few sweeps.
GENTLE: dict[str, Any] = {"mu": 0.1, "phi": 0.2}
# A good generative model. Its dreams are sharp once the rate has fallen to 0.
DREAMER: dict[str, Any] = {
    **PLAIN,
    "persistent": True,
    "centred": True,
    "schedule": "linear",
    "schedule_steps": 3000,
    "momentum": 0.5,
    "weight_decay": 5e-4,
}


def live_recipe(data: DatasetRef, **settings: Any) -> Recipe:
    """With more weight decay than usual, so that a run soon forgets a slider's last position."""
    return data.recipe(**{"weight_decay": 1e-3, **settings})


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
    "Bars, with a known answer": Preset({"mu": 0.02, "phi": 0.1}, "bars"),
    "A map, as in visual cortex": Preset(
        {"phi": 1.0, "topography": 1.0, "whitening": 1.0}, "photos"
    ),
    "Colour patches": Preset({"mu": 0.02, "phi": 1.0}, "colour"),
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
