"""The built-in data, and named starting points on it."""

from contextlib import suppress
from typing import Any, NamedTuple

from explorer.data.preprocessing import DataFacts
from explorer.live.references import DatasetRef
from explorer.runs.families import DEFAULT_FAMILY, FAMILIES, REGULARISERS, family_named, family_of
from explorer.runs.recipe import BaseRecipe, SettingError

_IMAGES = DataFacts(0.0, 1.0, are_images=True)
_PATCHES = DataFacts(0.0, 1.0, are_images=True, are_patches=True)
_SUMS = DataFacts(-3.0, 3.0)
BUILT_IN = {
    data.id: data
    for data in (
        DatasetRef("digits", "digits", 784, _IMAGES),
        DatasetRef("photos", "photos", 196, _PATCHES),
        DatasetRef("colour", "colour", 192, _PATCHES, {"n_components": 100}),
        DatasetRef("bars", "bars", 64, _IMAGES, {"n_components": 24}, has_truth=True),
        DatasetRef(
            "superposition", "superposition", 32, _SUMS, {"n_components": 128}, has_truth=True
        ),
    )
}
DIGITS = BUILT_IN["digits"]
SUBJECTS = {  # what the examples are, for a stranger
    "digits": "handwritten digits",
    "photos": "small pieces of photographs",
    "colour": "small pieces of colour photographs",
    "bars": "pictures of crossing bars",
    "superposition": "sums of a few hidden vectors",
}

CUSTOM = "Custom"  # what a menu of presets says when none fits
PORTABLE = (*REGULARISERS, "seed")  # the settings that make sense on any data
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


AUTOENCODER: dict[str, Any] = {"family": "autoencoder"}
# So many units for so few at a time that top-k leaves a good share of them out.
CROWDED: dict[str, Any] = {**AUTOENCODER, "n_components": 256, "mu": 0.016}


def live_recipe(data: DatasetRef, family: str = DEFAULT_FAMILY, **settings: Any) -> Any:
    """Return the recipe that pages use for this data and family, with `settings` on top."""
    return data.recipe(family, **{**family_named(family).on_pages, **settings})


def portable(recipe: BaseRecipe) -> dict[str, Any]:
    """Return the settings that a recipe keeps on other data, as arguments for `live_recipe`."""
    names = "family", *family_of(recipe).regularisers, "seed"
    return {name: getattr(recipe, name) for name in names}


def in_family(recipe: BaseRecipe, data: DatasetRef, family: str) -> BaseRecipe:
    """Return the recipe converted to another family of models, or unchanged if it is in `family`.

    The result is that family's usual recipe, with the number of hidden units and those moved
    sliders that the family can take.
    """
    if recipe.family == family:
        return recipe
    other, usual = FAMILIES[family], family_of(recipe).neutral
    kept = {"n_components": recipe.n_components}
    for name, value in other.known(portable(recipe)).items():
        if value != usual.get(name):
            with suppress(SettingError):
                kept[name] = other.settings[name].checked(value, on_page=True)
    return live_recipe(data, family, **kept)


class Preset(NamedTuple):
    """A named starting point: some settings, and perhaps the built-in data to use them on."""

    settings: dict[str, Any]
    data: str | None = None  # None keeps the data that is in use

    @property
    def whole(self) -> dict[str, Any]:
        """The preset's settings, with its family and the regularisers it leaves at defaults."""
        family = FAMILIES[self.settings.get("family", DEFAULT_FAMILY)]
        return {"family": family.name, **family.neutral, **self.settings}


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
    "Autoencoder: top-k loses units": Preset({**CROWDED, "bias": "sparsity"}, "digits"),
    "Autoencoder: φ keeps them": Preset({**CROWDED, "phi": 0.5}, "digits"),
    "Autoencoder: superposition": Preset({**AUTOENCODER, "mu": 0.025, "phi": 0.5}, "superposition"),
}


def _columns(*names: str) -> list[dict[str, Any]]:
    """Return the settings of each named preset, as the columns of a comparison."""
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
    "autoencoders": (
        "Autoencoders beside the RBM",
        [
            {**CROWDED, "bias": "sparsity"},
            CROWDED,
            {**CROWDED, "phi": 1.0},
            {**CROWDED, "family": DEFAULT_FAMILY},
        ],
    ),
}
