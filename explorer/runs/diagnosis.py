"""Says when a model is useless, and what to change. Estimators, commands and pages share it."""

import math

import numpy as np

from explorer.engine.metrics import Activity
from explorer.engine.ranking import attainable_mean
from explorer.engine.rbm.visible import VISIBLE_UNITS
from explorer.runs.recipe import Recipe

ONE_CODE_RANGE = 0.05  # if no unit's response varies by more, every example has the same code
MU_TOLERANCE = 3  # the targets may average this many times μ without a word
ENOUGH_UPDATES = 500  # from small random weights, fewer may not have begun to learn


class PoorModelWarning(UserWarning):
    """A model has learnt nothing of use, or cannot make varied samples."""


def diagnose(
    activity: Activity, recipe: Recipe, steps: int, examples: np.ndarray | None = None
) -> str | None:
    """Why a model is useless, and what to change.

    Parameters
    ----------
    activity : Activity
        Of the model's code for some examples.
    recipe : Recipe
    steps : int
        The updates that the model has had.
    examples : ndarray of shape (n_examples, n_features), optional
        Those examples, scaled. With them, faults of the data are told from faults of training.

    Returns
    -------
    str or None
        None if nothing is plainly wrong.
    """
    is_several = len(activity.population) > 1
    if examples is not None:
        if misfit := misfit_of(examples, recipe):
            return misfit
        if is_several and (examples == examples[0]).all():
            return _all_the_same(recipe)
    if stuck := stuck_units(activity, recipe):
        return stuck
    if is_several and activity.widest_range < ONE_CODE_RANGE:
        return f"Every example gets almost the same code. {_why_one_code(recipe, steps)}"
    return None


def misfit_of(examples: np.ndarray, recipe: Recipe) -> str | None:
    """Why some scaled `examples` do not suit the visible units, if they do not."""
    # Scaling is fitted on the training examples, so a held-out outlier is no fault of the recipe.
    return VISIBLE_UNITS[recipe.visible].misfit(examples) if recipe.scaling == "none" else None


def stuck_units(activity: Activity, recipe: Recipe) -> str | None:
    """What to change, if most units are silent or always on."""
    silent, on, units = activity.silent.sum(), activity.always_on.sum(), len(activity.silent)
    if silent + on <= units / 2:
        return None
    state = "silent or always on" if silent and on else "silent" if silent else "always on"
    rate = f"learning_rate (now {recipe.learning_rate:g})"
    if recipe.lam:
        remedy = f"Lower lam (now {recipe.lam:g})"
    elif recipe.persistent or recipe.temperatures > 1:
        remedy = f"Persistent chains need gentler updates: lower {rate} and momentum"
        remedy += "" if recipe.centred else ", or set centred=True"
    elif recipe.penalty != "none":
        remedy = f"Lower eta (now {recipe.eta:g}) or raise mu (now {recipe.mu:g})"
    elif recipe.phi and not on:
        remedy = f"Raise mu (now {recipe.mu:g}) or lower {rate}"
    else:
        remedy = f"Lower {rate}"
    return f"{silent + on:,} of {units:,} units are {state}. {remedy}, and train afresh."


def unattainable_mu(recipe: Recipe, batch: int, rows: int) -> str | None:
    """What to change, if a batch of `batch` out of `rows` examples cannot be as sparse as μ."""
    least = attainable_mean((batch, recipe.n_components), recipe.mu, recipe.bias)
    if not recipe.phi or least <= MU_TOLERANCE * recipe.mu:
        return None
    needed = f"{math.ceil(1 / recipe.mu):,}"
    if recipe.bias == "sparsity":
        cause, remedy = f"{recipe.n_components:,} units", f"n_components to {needed}"
    elif rows * recipe.mu >= 1:
        cause, remedy = f"batches of {batch:,}", f"batch_size to {needed}"
    else:
        cause, remedy = f"batches of {batch:,}", f"both the data and batch_size to {needed} rows"
    return (
        f"With {cause} the targets average {least:.2g}, and cannot reach mu={recipe.mu:g}. "
        f"Raise mu, or {remedy}."
    )


def _all_the_same(recipe: Recipe) -> str:
    if recipe.scaling == "binary":
        return "With scaling='binary' the examples are all the same. Use another scaling."
    return "The examples are all the same, so there is nothing to learn. Check the data."


def _why_one_code(recipe: Recipe, steps: int) -> str:
    if recipe.learning_rate and steps < ENOUGH_UPDATES:
        return (
            f"It has had only {steps:,} update{'s' * (steps != 1)}: train for longer (n_iter, or "
            "more steps), or lower batch_size."
        )
    if recipe.lam:
        return f"Lower lam (now {recipe.lam:g})."
    return (
        f"Raise learning_rate (now {recipe.learning_rate:g}), lower weight_decay (now "
        f"{recipe.weight_decay:g}) or train for longer, and check that the features are related."
    )
