"""The kinds of model. Each is a module in this folder, with an object named FAMILY."""

import pkgutil
from dataclasses import replace
from importlib import import_module
from typing import Any

from explorer.engine.settings import Setting
from explorer.runs.families import rbm
from explorer.runs.families.family import Family
from explorer.runs.recipe import BaseRecipe

_MODULES = [rbm, *(import_module(f"{__name__}.{m.name}") for m in pkgutil.iter_modules(__path__))]
FAMILIES: dict[str, Family[Any]] = {
    module.FAMILY.name: module.FAMILY for module in _MODULES if hasattr(module, "FAMILY")
}
DEFAULT_FAMILY = next(iter(FAMILIES))
FAMILY = Setting(
    "family", DEFAULT_FAMILY, "Model", "The kind of model.", live=False, choices=tuple(FAMILIES)
)


def _any_setting(name: str) -> Setting:
    """Return the first declaration of a setting, widened to allow what any family allows."""
    own = [family.settings[name] for family in FAMILIES.values() if name in family.settings]
    return replace(
        own[0],
        choices=tuple(dict.fromkeys(choice for each in own for choice in each.choices)),
        bounds=_widest([each.bounds for each in own]),
        page_bounds=_widest([each.page_bounds or each.bounds for each in own]),
    )


def _widest(bounds: list[tuple[float, float] | None]) -> tuple[float, float] | None:
    """Return the smallest range that covers all the given bounds, or None if there are none."""
    ends = [end for each in bounds if each for end in each]
    return (min(ends), max(ends)) if ends else None


# For a flag, a command or a message, which comes before its family is known.
ANY_SETTINGS = {name: _any_setting(name) for each in FAMILIES.values() for name in each.settings}
SLIDERS = tuple(dict.fromkeys(name for each in FAMILIES.values() for name in each.recipe.sliders()))
REGULARISERS = tuple(dict.fromkeys(name for f in FAMILIES.values() for name in f.regularisers))


def family_named(name: object) -> Family[Any]:
    """Return the family with this name, or raise a SettingError if there is none."""
    return FAMILIES[FAMILY.checked(name)]


def family_of(recipe: BaseRecipe) -> Family[Any]:
    """Return the family to which a recipe belongs."""
    return FAMILIES[recipe.family]
