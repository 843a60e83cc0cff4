"""Says when a model is useless, and what to change. Estimators, commands and pages share it."""

import numpy as np

from explorer.engine.metrics import Activity
from explorer.runs.families import family_of
from explorer.runs.recipe import BaseRecipe

ONE_CODE_RANGE = 0.05  # if no unit's response varies by more, every example has the same code
# Shares of the variance left unexplained: as good as the mean example, and worth more units.
NO_BETTER_THAN_THE_MEAN, ROOM_TO_IMPROVE = 0.95, 0.25
ENOUGH_UPDATES = 500  # from small random weights, fewer may not have begun to learn


class PoorModelWarning(UserWarning):
    """A model has learnt nothing of use, or cannot make varied samples."""


def diagnose(
    activity: Activity,
    recipe: BaseRecipe,
    steps: int,
    examples: np.ndarray | None = None,
    unexplained: float | None = None,
) -> str | None:
    """Return a message that says why a model is useless and what to change, or None.

    Parameters
    ----------
    activity : Activity
        Of the model's code for some examples.
    recipe : BaseRecipe
    steps : int
        The updates that the model has had.
    examples : ndarray of shape (n_examples, n_features), optional
        Those examples, scaled. With them, faults of the data are told from faults of training.
    unexplained : float, optional
        The share of their variance that the reconstructions miss, for a model that is judged by it.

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
    stuck = stuck_units(activity, recipe, unexplained)
    if unexplained is not None and unexplained >= NO_BETTER_THAN_THE_MEAN:
        return (
            "The reconstructions are no better than the mean example: the unexplained share of "
            f"the variance is {unexplained:.2f}. {stuck or _why_not_learning(recipe, steps)}"
        )
    if stuck:
        return stuck
    if is_several and activity.widest_range < ONE_CODE_RANGE:
        return f"Every example gets almost the same code. {_why_not_learning(recipe, steps)}"
    return None


def misfit_of(examples: np.ndarray, recipe: BaseRecipe) -> str | None:
    """Return why the scaled `examples` do not suit the recipe's model, or None if they do."""
    # Scaling is fitted on the training examples, so a held-out outlier is no fault of the recipe.
    return family_of(recipe).misfit(recipe, examples) if recipe.scaling == "none" else None


def needs_its_units(unexplained: float | None) -> bool:
    """Return whether idle units matter, given the share of the variance left unexplained.

    Idle units do not matter if the reconstructions are good. They always do if the share is None.
    """
    return unexplained is None or unexplained > ROOM_TO_IMPROVE


def stuck_units(
    activity: Activity, recipe: BaseRecipe, unexplained: float | None = None
) -> str | None:
    """Return advice if most units are silent or always on, and otherwise None.

    There is no advice either if `unexplained` shows that the reconstructions are good.
    """
    silent, on, units = activity.silent.sum(), activity.always_on.sum(), len(activity.silent)
    if silent + on <= units / 2 or not needs_its_units(unexplained):
        return None
    state = " or ".join([family_of(recipe).silent] * bool(silent) + ["always on"] * bool(on))
    remedy = family_of(recipe).remedy_for_stuck(recipe, bool(on))
    return f"{silent + on:,} of {units:,} units are {state}. {remedy}, and train afresh."


def _all_the_same(recipe: BaseRecipe) -> str:
    """Return the advice for data whose scaled examples are all identical."""
    if recipe.scaling == "binary":
        return "With scaling='binary' the examples are all the same. Use another scaling."
    return "The examples are all the same, so there is nothing to learn. Check the data."


def _why_not_learning(recipe: BaseRecipe, steps: int) -> str:
    """Return advice for a model that has not learnt: more updates, or else its family's remedy."""
    if recipe.learning_rate and steps < ENOUGH_UPDATES:
        return (
            f"It has had only {steps:,} update{'s' * (steps != 1)}: train for longer (n_iter, or "
            "more steps), or lower batch_size."
        )
    return family_of(recipe).remedy_for_not_learning(recipe)
