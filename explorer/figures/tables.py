"""The numbers behind the pages' plots, and their CSV. It needs only NumPy, so a browser has it.

Each table takes the arguments of the plate of the same kind.
"""

import csv
import io
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from explorer.data.dataset import Dataset
from explorer.data.truth import RECOVERED, match_truth
from explorer.runs.families import family_of
from explorer.runs.recipe import BaseRecipe
from explorer.runs.record import Point
from explorer.runs.steering import Change

Table = list[tuple[Any, Any]]  # each column's name and values. A user's names may repeat ours.
Matches = Mapping[str, np.ndarray]
SmallRun = tuple[BaseRecipe, np.ndarray, dict[str, float]]  # no measures if it diverged


def csv_bytes(table: Table) -> bytes:
    """UTF-8 with the mark that Excel needs. Text that it would run gets an apostrophe."""
    writer = csv.writer(text := io.StringIO(), lineterminator="\n")
    writer.writerow(_cell(name) for name, _ in table)
    writer.writerows(zip(*(map(_cell, values) for _, values in table), strict=True))
    return text.getvalue().encode("utf-8-sig")


def _cell(value: object) -> object:
    if isinstance(value, float | np.floating):
        return "" if math.isnan(value) else f"{value:.6g}"
    is_formula = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{value}" if is_formula else value


def _of_rows(rows: Iterable[Mapping[str, object]]) -> Table:
    """What a row lacks is left empty."""
    rows = list(rows)
    names = dict.fromkeys(name for row in rows for name in row)
    return [(name, [row.get(name, math.nan) for row in rows]) for name in names]


def names_of(dataset: Dataset) -> Sequence[str]:
    return dataset.feature_names or [f"x{i}" for i in range(dataset.examples.shape[1])]


def unit_titles(filters: np.ndarray) -> list[str]:
    return [f"unit {unit}" for unit in range(len(filters))]


def vectors_table(
    vectors: np.ndarray, titles: Sequence[str], dataset: Dataset, title: str = ""
) -> Table:
    return [("row", list(titles)), *zip(names_of(dataset), np.transpose(vectors), strict=True)]


def filters_table(filters: np.ndarray, dataset: Dataset, title: str = "") -> Table:
    return vectors_table(filters, unit_titles(filters), dataset)


def raster_table(
    code: np.ndarray,
    lifetime: np.ndarray,
    population: np.ndarray,
    numbers: np.ndarray | None = None,
) -> Table:
    example, unit = np.indices(code.shape).reshape(2, -1)
    return [
        ("example", example if numbers is None else numbers[example]),
        ("column", example),
        ("unit", unit),
        ("activation", code.ravel()),
        ("lifetime_ratio", lifetime[unit]),
        ("population_ratio", population[example]),
    ]


def histogram_table(kind: str, runs: Mapping[str, np.ndarray]) -> Table:
    return _of_rows(
        {"run": name, "unit" if kind == "lifetime" else "example": item, f"{kind}_ratio": ratio}
        for name, ratios in runs.items()
        for item, ratio in enumerate(ratios)
    )


def curves_table(history: Sequence[Point], changes: Sequence[Change]) -> Table:
    names = ["reconstruction_error" if name == "error" else name for name in Point._fields]
    rows: dict[int, dict[str, Any]] = {p.step: dict(zip(names, p, strict=True)) for p in history}
    for step, settings in changes:
        row = rows.setdefault(step, dict.fromkeys(names, math.nan) | {"step": step})
        row["change"] = "; ".join(f"{name}={value}" for name, value in settings.items())
    return _of_rows(rows[step] for step in sorted(rows)) or [(name, []) for name in names]


def line_table(x: Any, y: Any, x_label: str, y_label: str) -> Table:
    return [(x_label, x), (y_label, y)]


def map_table(runs: Sequence[SmallRun], *how_it_is_drawn: object) -> Table:
    return _of_rows(
        {
            name: getattr(recipe, name)
            for name in (*family_of(recipe).map_axes, "n_components", "seed")
        }
        | {"status": "ok" if measures else "diverged", **measures}
        for recipe, _, measures in runs
    )


def matches(truth: np.ndarray, filters: np.ndarray) -> dict[str, np.ndarray]:
    """For each planted feature: its unit, their |r|, and that unit's filter (zeros if none)."""
    match = match_truth(truth, filters)
    return {
        "matched_units": match.units,
        "matched_correlations": match.correlations,
        "matched_filters": filters[match.units] * match.matched[:, None],
    }


def recovery_table(models: Mapping[str, Matches]) -> Table:
    return _of_rows(
        {"model": name, "feature": n, "unit": unit, "correlation": r, "recovered": r >= RECOVERED}
        for name, found in models.items()
        for n, (unit, r) in enumerate(
            zip(found["matched_units"], found["matched_correlations"], strict=True)
        )
    )


def matches_table(filters: np.ndarray, dataset: Dataset) -> Table:
    return recovery_table({"learnt": matches(np.asarray(dataset.truth), filters)})


TABLES: dict[str, Callable[..., Table]] = {
    "filters": filters_table,
    "vectors": vectors_table,
    "images": vectors_table,
    "raster": raster_table,
    "histogram": histogram_table,
    "curves": curves_table,
    "line": line_table,
    "matches": matches_table,
    "map": map_table,
}
