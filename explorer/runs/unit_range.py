"""Bernoulli units model values from 0 to 1. Those a little outside are clipped, others refused."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from explorer.data.errors import DataError
from explorer.data.preprocessing import DataFacts, Preprocessing, chunks
from explorer.engine.rbm.visible import VISIBLE_UNITS
from explorer.engine.settings import SettingError
from explorer.runs.recipe import BaseRecipe

# Distances past the fitted range, in widths of that range.
_NEAR, _FAR, _ABSURD = 0.25, 1, 20
# The shares of the non-zero values that may lie past them. New examples hold a few outliers, while
# data in other units has many.
_FEW, _MANY = 0.01, 0.25
_LEAST_ROWS = 10  # to judge a column on its own


def check_suits(recipe: BaseRecipe, facts: DataFacts) -> None:
    """Refuse to train new Bernoulli units on values that they cannot model."""
    if not VISIBLE_UNITS[recipe.visible].is_binary or recipe.scaling in ("range", "binary"):
        return
    if recipe.scaling != "none":
        raise SettingError(
            f"Bernoulli visible units need values from 0 to 1, which scaling={recipe.scaling!r} "
            "does not give. Use visible='gaussian', or scaling='range'."
        )
    if facts.overshoot > _NEAR:
        raise SettingError(
            f"Bernoulli visible units need values from 0 to 1, and these run from {facts.low:g} "
            f"to {facts.high:g}. Use scaling='range', scaling='binary' for counts, or "
            "visible='gaussian' with scaling='standardise'."
        )


def clipped(examples: Any, recipe: BaseRecipe) -> Any:
    """`examples`, within 0 to 1 if they go to Bernoulli units unscaled."""
    if not VISIBLE_UNITS[recipe.visible].is_binary or recipe.scaling != "none":
        return examples
    if hasattr(examples, "toarray"):
        return examples.maximum(0).minimum(1)
    return examples.clip(0, 1)


def admitted(examples: Any, recipe: BaseRecipe, fitted: Preprocessing, scored: bool = False) -> Any:
    """`examples`, made fit for a trained model's scaling. `scored` asks for their probability."""
    if not VISIBLE_UNITS[recipe.visible].is_binary or recipe.scaling == "binary":
        return examples
    if scored and recipe.scaling not in ("none", "range"):
        check_suits(recipe, DataFacts.of(examples))
    if recipe.scaling == "range":
        _check_columns(examples, fitted)
    if recipe.scaling != "none":
        return examples
    facts = DataFacts.of(examples)
    if facts.overshoot <= (0 if scored else fitted.unchecked_up_to or 0):
        return examples
    _check_unscaled(examples, facts)
    return clipped(examples, recipe)


def _check_unscaled(examples: Any, facts: DataFacts) -> None:
    if facts.overshoot <= _NEAR:
        return
    values = examples.data[:, None] if facts.is_sparse else examples
    counts = np.zeros(3)
    for chunk in chunks(values):
        past = abs(chunk - 0.5) - 0.5
        counts += np.count_nonzero(chunk), np.sum(past > _NEAR), np.sum(past >= _FAR)
    present, not_near, far = counts
    if facts.overshoot > _ABSURD or far > _FEW * present or not_near > _MANY * present:
        raise DataError(
            f"This model's Bernoulli units take values from 0 to 1, and these run from "
            f"{facts.low:g} to {facts.high:g}. Scale them as the training data was, or fit a new "
            "model on them (for counts, with scaling='binary')."
        )


def _check_columns(examples: Any, fitted: Preprocessing) -> None:
    """A column that was nearly constant is easily overshot, so lone values get more room."""
    rows, width = examples.shape
    present, far, furthest = 0, np.zeros(width), np.zeros(width)
    for values, columns in _by_column(examples, fitted):
        scale = fitted.scale[columns]
        past = abs(values - (fitted.offset[columns] + scale / 2)) - scale / 2
        present += int(np.count_nonzero(values))
        np.add.at(far, columns, np.sum(past >= _FAR * scale, axis=0))
        np.maximum.at(furthest, columns, past.max(axis=0))
    is_absurd = furthest.max() > _ABSURD * fitted.scale.max()
    is_column_off = rows >= _LEAST_ROWS and far.max() > rows / 2
    if is_absurd or is_column_off or far.sum() > _MANY * present:
        column = int(furthest.argmax() if is_absurd else far.argmax())
        low, found = fitted.offset[column], DataFacts.of(examples[:, [column]])
        raise DataError(
            f"These values are far outside the range that the model was fitted for. Column "
            f"{column} (from 0) runs from {found.low:g} to {found.high:g}, and was fitted for "
            f"{low:g} to {low + fitted.scale[column]:g}. Give them in the training data's units, "
            "or fit a new model."
        )


def _by_column(examples: Any, fitted: Preprocessing) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Blocks of the values that could be out of range, each with its columns' numbers."""
    if hasattr(examples, "toarray") and fitted.keeps_zeros:
        yield examples.data[None, :], examples.indices
    else:
        yield from ((chunk, np.arange(examples.shape[1])) for chunk in chunks(examples))
