"""The kinds of model. This table is the only place that lists them."""

from dataclasses import replace

from explorer.engine.settings import Setting
from explorer.runs.families.autoencoder import AutoencoderFamily
from explorer.runs.families.family import Family
from explorer.runs.families.rbm import RBMFamily
from explorer.runs.recipe import BaseRecipe

FAMILIES: dict[str, Family] = {each.name: each for each in (RBMFamily(), AutoencoderFamily())}
DEFAULT_FAMILY = next(iter(FAMILIES))
FAMILY = Setting(
    "family", DEFAULT_FAMILY, "Model", "The kind of model.", live=False, choices=tuple(FAMILIES)
)


def _any_setting(name: str) -> Setting:
    own = [family.settings[name] for family in FAMILIES.values() if name in family.settings]
    return replace(own[0], choices=tuple(dict.fromkeys(c for each in own for c in each.choices)))


# For a flag or a control, which is made before its family is known.
ANY_SETTINGS = {name: _any_setting(name) for each in FAMILIES.values() for name in each.settings}


def family_named(name: object) -> Family:
    return FAMILIES[FAMILY.checked(name)]


def family_of(recipe: BaseRecipe) -> Family:
    return FAMILIES[recipe.family]
