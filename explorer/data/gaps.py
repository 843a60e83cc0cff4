"""Missing values: the question that counts them, and the two ways to settle it."""

from collections import Counter
from dataclasses import replace

import numpy as np

from explorer.data.dataset import Dataset
from explorer.data.errors import DataError, NeedsOption, listed

FIRST_GAP = "First gap"  # the layout's fact that says where it is in the file


def without_gaps(dataset: Dataset, missing: str | None) -> Dataset:
    """Return the data with its gaps dropped or filled, or ask which if there are any."""
    examples = dataset.examples
    has_gaps = examples.dtype.kind == "f" and np.isnan(examples.min())
    if not has_gaps:
        return replace(dataset, fills=_typical_values(dataset)) if missing == "fill" else dataset
    is_gap = np.isnan(examples)
    if len(empty := np.flatnonzero(is_gap.all(axis=0))):
        columns = listed(map(dataset.column_of, empty.tolist()))
        way = "Leave that out with `ignore=`." if dataset.layout.columns else "Remove that."
        raise DataError(f"{dataset.name} has no value at all in {columns}. {way}")
    counts, by_feature = Counter[str](), is_gap.sum(axis=0)
    for features in dataset.categories.values():  # a category's gap is in each of its features
        by_feature[features.start + 1 : features.stop] = 0
    for column in np.flatnonzero(by_feature).tolist():
        counts[dataset.column_of(column)] += int(by_feature[column])
    complete, total = np.flatnonzero(~is_gap.any(axis=1)), counts.total()
    dropped = len(examples) - len(complete)
    if missing == "fill":
        fills = _typical_values(dataset)
        note = f"Gaps were filled with their column's median, or its commonest word: {total:,}."
        filled = np.where(is_gap, fills, examples).astype(examples.dtype)
        notes = (*dataset.notes, note)
        return replace(dataset, examples=filled, fills=fills, gaps=is_gap.nonzero(), notes=notes)
    if missing == "drop" and len(complete):
        # The rows that stay keep the numbers that they had.
        names = dataset.example_names or tuple(map(str, range(len(examples))))
        notes = (*dataset.notes, f"Rows with gaps were dropped: {dropped:,}.")
        return replace(dataset, example_names=names, notes=notes).with_rows(complete)

    row, feature = np.unravel_index(is_gap.argmax(), is_gap.shape)
    place = dataset.layout.facts.get(FIRST_GAP, f"row {row + 1}, column [{feature}]")
    by_column = ", ".join(f"{count:,} in {name!r}" for name, count in counts.most_common(12))
    ways = ["`missing='drop'` to leave those rows out"] * bool(len(complete))
    ways.append("`missing='fill'` to use each column's median")
    raise NeedsOption(
        f"{dataset.name}, {place}: a value is missing. It has {total:,} gap{'s' * (total > 1)} in "
        f"{dropped:,} of its {len(examples):,} rows: {by_column}{', …' * (len(counts) > 12)}. "
        f"Set {', or '.join(ways)}."
    )


def _typical_values(dataset: Dataset) -> np.ndarray:
    """Return each feature's median. A category's features stand for its commonest word."""
    values = np.nanmedian(dataset.examples.astype(np.float64), axis=0)
    for features in dataset.categories.values():
        counts = np.nansum(dataset.examples[:, features], axis=0)
        values[features] = np.arange(len(counts)) == counts.argmax()
    return values
