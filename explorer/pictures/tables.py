"""A picture's numbers as named columns, and their CSV."""

import csv
import io
import math
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from explorer.data.dataset import Dataset
from explorer.pictures.layers import Column
from explorer.runs.descriptions import UnitDescription

Table = list[
    tuple[object, Column]
]  # each column's name and values. A user's names may repeat ours.


def table_of_rows(rows: Iterable[Mapping[str, object]]) -> Table:
    """Return the rows as columns. What a row lacks is left empty."""
    rows = list(rows)
    names = dict.fromkeys(name for row in rows for name in row)
    return [(name, [row.get(name, math.nan) for row in rows]) for name in names]


def table_of_vectors(vectors: np.ndarray, names: Sequence[str], dataset: Dataset) -> Table:
    """Return a row for each named filter or example, with a column for each feature."""
    return [("row", list(names)), *zip(dataset.column_names, vectors.T, strict=True)]


def table_of_units(descriptions: Sequence[UnitDescription]) -> Table:
    """Return a row for each unit, with each of its lists written into one cell."""
    return table_of_rows(
        {"unit": unit}
        | each._asdict()
        | {
            "top_features": "; ".join(each.top_features),
            "top_weights": "; ".join(f"{weight:.3g}" for weight in each.top_weights),
            "top_examples": "; ".join(map(str, each.top_examples)),
        }
        for unit, each in enumerate(descriptions)
    )


def csv_bytes(table: Table) -> bytes:
    """Return UTF-8 with the mark that Excel needs. Text that it would run gets an apostrophe."""
    writer = csv.writer(text := io.StringIO(), lineterminator="\n")
    writer.writerow(_cell(name) for name, _ in table)
    writer.writerows(zip(*(map(_cell, values) for _, values in table), strict=True))
    return text.getvalue().encode("utf-8-sig")


def _cell(value: object) -> object:
    if isinstance(value, float | np.floating):
        return "" if math.isnan(value) else f"{value:.6g}"
    is_formula = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{value}" if is_formula else value
