"""What a sweep leaves in its folder: a table, a plot, and the planted features' matches."""

import io
import itertools
import logging
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from explorer.atomic import write_atomically
from explorer.data.dataset import Dataset
from explorer.figures.drawing import MEASURE_LABELS, Plate, csv_bytes, draw_reference, panels
from explorer.figures.rendering import plate_of
from explorer.pictures.colours import INK, SERIES
from explorer.pictures.matches import Matches, matches_of_models
from explorer.runs.families import ANY_SETTINGS, REGULARISERS
from explorer.runs.measures import LABELS
from explorer.studies.jobs import Result

MAX_MATCHED_RUNS = 30
_PLOTTED = ("lifetime", "population", "reconstruction_error", "error_percent", "recovered")
_FILES = [f"{name}.{kind}" for name in ("sweep", "recovered") for kind in ("csv", "png", "pdf")]

log = logging.getLogger(__name__)


def write_sweep(
    folder: Path,
    table: pd.DataFrame,
    names: list[str],
    results: Sequence[Result],
    dataset: Dataset,
    title: str,
) -> None:
    """`names` are the settings that were varied, and `results` lie behind the rows of `table`.

    `title` is that of the models' family.
    """
    content = csv_bytes(table)
    _keep_earlier(folder, content)
    write_atomically(folder / "sweep.csv", content)  # first, so that no plot can lose it
    _plate(table, names, title).save(folder, "sweep")
    if dataset.truth is not None and (shown := _one_seed_each(table, names, results, title)):
        models = {
            name: Matches(
                dataset.truth,
                found["matched_filters"],
                found["matched_units"],
                found["matched_correlations"],
                dataset.image_shape,
            )
            for name, found in shown.items()
        }
        plate_of(matches_of_models(models)).save(folder, "recovered", 150)


def _keep_earlier(folder: Path, content: bytes) -> None:
    """Move the folder's table and plots aside, unless the new table has all of its rows."""
    if not (folder / "sweep.csv").exists() or _includes(content, folder / "sweep.csv"):
        return
    places = (folder / f"earlier-{number}" for number in itertools.count(1))
    place = next(each for each in places if not each.exists())
    place.mkdir()
    for name in _FILES:
        if (folder / name).exists():
            (folder / name).replace(place / name)
    log.warning(f"{folder} held another sweep's table and plots. They are now in {place}.")


def _includes(content: bytes, earlier: Path) -> bool:
    try:
        new, old = (
            pd.read_csv(each, dtype=str, keep_default_na=False).drop(columns="seconds")
            for each in (io.BytesIO(content), earlier)
        )
        return set(map(tuple, old.to_numpy())) <= set(map(tuple, new[old.columns].to_numpy()))
    except (ValueError, KeyError):  # not a table of ours, so not ours to replace
        return False


def _one_seed_each(
    table: pd.DataFrame, names: list[str], results: Sequence[Result], title: str
) -> dict[str, Result]:
    """The first seed's runs by their labels, the plain ones first."""
    rows = table[(table["seed"] == table["seed"].iloc[0]) & (table["status"] == "ok")]
    shown = {}
    for number, row in rows.sort_values("model", kind="stable").iterrows():
        is_plain = row["model"] == "plain"
        named = [name for name in names if not (is_plain and name in REGULARISERS)]
        parts = [f"plain {title}"] * is_plain + [
            f"{ANY_SETTINGS[name].label} {row[name]}" for name in named
        ]
        shown[", ".join(parts)] = results[number]
    return dict(itertools.islice(shown.items(), MAX_MATCHED_RUNS))


def _plate(table: pd.DataFrame, names: list[str], title: str) -> Plate:
    """Each measure against the first setting, as mean ± standard deviation over the seeds."""
    x, *others = names
    measures = [name for name in _PLOTTED if name in table] or ["seconds"]
    figure, axes = panels(1, len(measures))
    finished = table[table["status"] == "ok"]
    for each, measure in zip(axes, measures, strict=True):
        for model, keys in (
            ("swept", others),
            ("plain", [n for n in others if n not in REGULARISERS]),
        ):
            rows = finished[finished["model"] == model]
            for number, (values, series) in enumerate(rows.groupby(keys) if keys else [((), rows)]):
                label = ", ".join(
                    f"{ANY_SETTINGS[k].label} {v}" for k, v in zip(keys, values, strict=True)
                )
                colour = SERIES[number % len(SERIES)] if keys or model == "swept" else INK
                label = f"plain {title} {label}" if model == "plain" else label or "regularised"
                if model == "plain" and x in REGULARISERS:
                    draw_reference(
                        each, series[measure].mean(), series[measure].std(), colour, label
                    )
                    continue
                stats = series.groupby(x)[measure].agg(["mean", "std"])
                style = "o--" if model == "plain" else "o-"
                each.errorbar(
                    stats.index,
                    stats["mean"],
                    stats["std"],
                    fmt=style,
                    color=colour,
                    capsize=3,
                    label=label,
                )
        if ANY_SETTINGS[x].bounds and len(finished) and 0 < 20 * table[x].min() <= table[x].max():
            each.set_xscale("log")
        each.set(
            xlabel=ANY_SETTINGS[x].label, ylabel=(MEASURE_LABELS | LABELS).get(measure, measure)
        )
    axes[0].legend(fontsize=8, frameon=False)
    if failed := len(table) - len(finished):
        figure.suptitle(f"{failed} of {len(table)} runs diverged and are not drawn", fontsize=10)
    return Plate(figure, table)
