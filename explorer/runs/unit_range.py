"""Bernoulli units model values from 0 to 1. Those a little outside are clipped, others refused."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from explorer.data.errors import DataError
from explorer.data.preprocessing import TO_UNIT_RANGE, DataFacts, Preprocessing, chunks
from explorer.engine.settings import SettingError
from explorer.runs.recipe import BaseRecipe

# How far outside the fitted range a value may lie, in widths of that range.
_ROOM_TO_TRAIN, _ROOM_TO_CLIP = 0.25, 20


def check_suits(recipe: BaseRecipe, facts: DataFacts) -> None:
    """Raise a SettingError if new Bernoulli units would train on values that they cannot model."""
    if not recipe.needs_unit_range or recipe.scaling in TO_UNIT_RANGE:
        return
    if recipe.scaling != "none":
        raise SettingError(
            f"Bernoulli visible units need values from 0 to 1, which scaling={recipe.scaling!r} "
            "does not give. Use visible='gaussian', or scaling='range'."
        )
    if facts.overshoot > _ROOM_TO_TRAIN:
        raise SettingError(
            f"Bernoulli visible units need values from 0 to 1, and these run from {facts.low:g} "
            f"to {facts.high:g}. Use scaling='range', scaling='log' for counts, or "
            "visible='gaussian' with scaling='standardise'."
        )


def clipped(examples: Any, recipe: BaseRecipe, fitted: Preprocessing) -> Any:
    """Return the examples clipped to 0 to 1 if Bernoulli units get them unscaled, else as given.

    The scalings that lead to 0 to 1 do their own clipping.
    """
    is_unscaled = recipe.needs_unit_range and recipe.scaling == "none"
    if not is_unscaled or fitted.unchecked_up_to or not DataFacts.of(examples).overshoot:
        return examples
    if hasattr(examples, "toarray"):
        return examples.maximum(0).minimum(1)
    return examples.clip(0, 1)


def check_range(
    examples: Any, recipe: BaseRecipe, fitted: Preprocessing, columns: Sequence[str] | None = None
) -> None:
    """Raise a DataError for the first value far outside the range that Bernoulli units learnt.

    Each value is judged alone, so whether a row passes never depends on the other rows.
    """
    is_bounded = recipe.scaling in ("none", "range", "log")
    if not (recipe.needs_unit_range and is_bounded):
        return
    room = fitted.unchecked_up_to or _ROOM_TO_CLIP
    if recipe.scaling == "none" and DataFacts.of(examples).overshoot <= room:
        return  # the usual case, found in one quick pass
    if cell := next(_cells_outside(examples, fitted, room), None):
        row, column = cell
        low, high = fitted.invert(np.repeat([[0], [1]], examples.shape[1], axis=1))[:, column]
        name = f"column {column}" if columns is None else f"column {str(columns[column])!r}"
        raise DataError(
            f"Row {row} has {examples[row, column]:g} in {name} (counting from 0), which is far "
            f"outside the range that the model was fitted for, from {low:g} to {high:g}. Give the "
            "values in the training data's units, leave that row out, or fit a new model."
        )


def _cells_outside(examples: Any, fitted: Preprocessing, room: float) -> Iterator[tuple[int, int]]:
    """Yield the row and column of each value that is scaled to over `room` outside 0 to 1."""
    if hasattr(examples, "toarray") and fitted.keeps_zeros:
        stored = fitted.apply_sparse(examples, clip=False).tocoo()
        is_outside = abs(stored.data - 0.5) > room + 0.5
        yield from zip(stored.row[is_outside], stored.col[is_outside], strict=True)
        return
    first_row = 0
    for chunk in chunks(examples):
        rows, columns = np.nonzero(abs(fitted.apply(chunk, clip=False) - 0.5) > room + 0.5)
        yield from zip(first_row + rows, columns, strict=True)
        first_row += len(chunk)
