"""The defaults that depend on the data. Estimators, commands and pages all take them from here."""

import math
from dataclasses import replace
from typing import Any

from explorer.data.preprocessing import AUTO, DataFacts, propose
from explorer.engine.rbm.visible import VISIBLE_UNITS
from explorer.engine.settings import Setting
from explorer.runs.recipe import SETTINGS, Recipe, check_names
from explorer.runs.unit_range import check_suits

CHOSEN_FROM_DATA = ("visible", "scaling")  # the settings that may be "auto"
# The value with which each of these settings asks to be chosen.
AUTOMATIC: dict[str, str | None] = dict.fromkeys(CHOSEN_FROM_DATA, AUTO)
AUTOMATIC |= dict.fromkeys(("learning_rate", "batch_size", "schedule_steps"))
DEFAULT_EPOCHS, LEAST_DEFAULT_STEPS = 10, 2000
DEFAULT_LENGTH = f"{DEFAULT_EPOCHS} epochs, or {LEAST_DEFAULT_STEPS:,} updates if that is more"
_ACTIVE_IN_BATCH = 2  # examples for each unit. The targets then average at most 1.3 μ.
_LARGEST_BATCH = 50_000  # past this, a batch's memory is the user's to ask for


def recipe_for(data: Any, **settings: Any) -> Recipe:
    """The recipe for a `Dataset` or its `DataFacts`, with every "auto" resolved.

    The learning rate follows the units unless it is given. Units that cannot take the data are
    refused.
    """
    given, facts = given_settings(settings), DataFacts.of(data)
    chosen = propose(facts, given.get("visible", AUTO), given.get("scaling", AUTO))
    recipe = Recipe().but(**given | chosen)
    check_suits(recipe, facts)
    return recipe


def carried_on(before: Recipe, **settings: Any) -> Recipe:
    """`before` with `settings`. A run keeps what "auto" chose at its start."""
    given = given_settings(settings)
    if settings.get("learning_rate", 0) is None:
        given["learning_rate"] = VISIBLE_UNITS[before.visible].learning_rate
    return before.but(**given)


def given_settings(settings: dict[str, Any]) -> dict[str, Any]:
    """`settings`, checked, without those that ask to be chosen."""
    check_names(settings)
    given = {}
    for name, value in settings.items():
        may_be_auto = name in CHOSEN_FROM_DATA
        if not (is_auto(value) if may_be_auto else value is None and name in AUTOMATIC):
            given[name] = setting_with_auto(name).checked(value)
    return given


def setting_with_auto(name: str) -> Setting:
    """The named setting, with "auto" among its choices if the data can decide it."""
    setting = SETTINGS[name]
    if name in CHOSEN_FROM_DATA:
        return replace(setting, default=AUTO, choices=(AUTO, *setting.choices))
    return setting


def is_auto(value: object) -> bool:
    return isinstance(value, str) and value == AUTO


def with_batch_for_mu(recipe: Recipe) -> Recipe:
    """With the default batch. Targets ranked across N examples cannot average below 1/N."""
    size = Recipe.batch_size
    if recipe.phi and recipe.bias != "sparsity":
        size = min(max(size, math.ceil(_ACTIVE_IN_BATCH / recipe.mu)), _LARGEST_BATCH)
    return recipe.but(batch_size=size)


def length_in_steps(epochs: int | None, rows: int, batch_size: int) -> int:
    """The updates in `epochs` over `rows` examples. None asks for the default length."""
    per_epoch = math.ceil(rows / batch_size)
    if epochs is None:
        return max(DEFAULT_EPOCHS * per_epoch, LEAST_DEFAULT_STEPS)
    return epochs * per_epoch
