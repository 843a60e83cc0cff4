"""The defaults that depend on the data. Estimators, commands and pages all take them from here."""

import math
from dataclasses import replace
from typing import Any, TypeVar

from explorer.data.preprocessing import AUTO, DataFacts
from explorer.engine.settings import Setting, SettingError
from explorer.runs.families import ANY_SETTINGS, DEFAULT_FAMILY, family_named, family_of
from explorer.runs.families.family import Family
from explorer.runs.recipe import BaseRecipe

AnyRecipe = TypeVar("AnyRecipe", bound=BaseRecipe)

CHOSEN_FROM_DATA = ("visible", "scaling")  # the settings that may be "auto"
# The value with which each of these settings asks to be chosen.
AUTOMATIC: dict[str, str | None] = dict.fromkeys(CHOSEN_FROM_DATA, AUTO)
AUTOMATIC |= dict.fromkeys(("learning_rate", "batch_size", "schedule_steps"))
DEFAULT_EPOCHS, LEAST_DEFAULT_STEPS = 10, 2000
DEFAULT_LENGTH = f"{DEFAULT_EPOCHS} epochs, or {LEAST_DEFAULT_STEPS:,} updates if that is more"
_ACTIVE_IN_BATCH = 2  # examples for each unit. The targets then average at most 1.3 μ.
_LARGEST_BATCH = 50_000  # past this, a batch's memory is the user's to ask for


def recipe_for(data: Any, family: str = DEFAULT_FAMILY, **settings: Any) -> Any:
    """Return the family's recipe for a `Dataset` or its `DataFacts`, with every "auto" resolved."""
    chosen = family_named(family)
    return chosen.recipe_for(DataFacts.of(data), given_settings(settings, chosen))


def carried_on(before: AnyRecipe, **settings: Any) -> AnyRecipe:
    """Return the recipe with which a run continues: `before`, with `settings` applied.

    A run keeps what "auto" chose at its start, but `learning_rate=None` gives the family's usual
    rate. A change of family raises a SettingError.
    """
    family = family_of(before)
    if settings.pop("family", family.name) != family.name:
        raise SettingError(f"family cannot change in mid-run: this run's is {family.name!r}.")
    given = given_settings(settings, family)
    if settings.get("learning_rate", 0) is None:
        given["learning_rate"] = family.usual_rate(before)
    return before.replace(**given)


def given_settings(settings: dict[str, Any], family: Family[Any]) -> dict[str, Any]:
    """Return the checked settings, without any whose "auto" or None asks for a default."""
    family.recipe.check_names(settings)
    given = {}
    for name, value in settings.items():
        may_be_auto = name in CHOSEN_FROM_DATA
        if not (is_auto(value) if may_be_auto else value is None and name in AUTOMATIC):
            given[name] = setting_with_auto(name, family).checked(value)
    return given


def setting_with_auto(name: str, family: Family[Any] | None = None) -> Setting:
    """Return a setting's declaration, with "auto" as its default if the data can decide it.

    With no `family`, the declaration allows every value that any family allows.
    """
    setting = (family.settings if family else ANY_SETTINGS)[name]
    if name in CHOSEN_FROM_DATA:
        return replace(setting, default=AUTO, choices=(AUTO, *setting.choices))
    return setting


def is_auto(value: object) -> bool:
    """Return whether the value is the string "auto"."""
    return isinstance(value, str) and value == AUTO


def with_batch_for_mu(recipe: AnyRecipe) -> AnyRecipe:
    """Return the recipe with the default batch size, raised if the target activity μ needs more.

    Targets ranked across N examples cannot average below 1/N.
    """
    family, size = family_of(recipe), type(recipe).batch_size
    if family.ranks_examples(recipe) and (mu := family.target_activity(recipe)):
        size = min(max(size, math.ceil(_ACTIVE_IN_BATCH / mu)), _LARGEST_BATCH)
    return recipe.replace(batch_size=size)


def length_in_steps(epochs: int | None, rows: int, batch_size: int) -> int:
    """Return the number of updates in `epochs` passes over `rows` examples.

    With `epochs=None`, return the default length of a run.
    """
    per_epoch = math.ceil(rows / batch_size)
    if epochs is None:
        return max(DEFAULT_EPOCHS * per_epoch, LEAST_DEFAULT_STEPS)
    return epochs * per_epoch
