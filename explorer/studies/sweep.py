"""A grid of settings × seeds, as one tidy table and one plot."""

import itertools
import os
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from explorer.data.dataset import Dataset
from explorer.data.loading import load_data
from explorer.estimators.rbm import check_count, parameters_for
from explorer.figures.drawing import MEASURE_LABELS, Plate, draw_reference, panels
from explorer.pictures import INK, SERIES
from explorer.recipe import (
    REGULARISER_SETTINGS,
    SETTINGS,
    Recipe,
    SettingError,
    check_size,
    recipe_for,
)
from explorer.studies.jobs import Job, Runner
from explorer.studies.splits import Part, Splits
from explorer.studies.trial import PLAIN, trial

MAX_RUNS = 100_000
_PLOTTED = ("lifetime", "population", "reconstruction_error", "error_percent")


def sweep(
    data: Any,
    grid: Mapping[str, Iterable[Any]],
    *,
    seeds: int | Iterable[int] = 3,
    n_iter: int = 10,
    out: str | os.PathLike[str] | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    device: str = "auto",
    progress: bool = True,
    **settings: Any,
) -> pd.DataFrame:
    """Train every combination in `grid` with every seed, and the plain RBM beside them.

    Gives one row for each run, measured on held-out examples. `settings` are fixed for all runs.
    With `out`, the table and its plot are written to that folder, and a second call resumes.
    Runs use the local cores, or the Dask cluster at the address `scheduler`.
    """
    dataset = load_data(data)
    axes = {
        name: list(values) if np.iterable(values) and not isinstance(values, str) else [values]
        for name, values in grid.items()
    }
    seeds = list(seeds) if isinstance(seeds, Iterable) else list(range(seeds))
    if "seed" in {*axes, *settings} or "holdout" in axes:
        raise SettingError("Give seeds with the seeds option, and one holdout for all runs.")
    if (
        not axes
        or not 0 < len(seeds) * np.prod([len(v) for v in axes.values()], dtype=float) <= MAX_RUNS
    ):
        raise SettingError(
            f"A sweep needs a setting to vary, a seed, and at most {MAX_RUNS:,} runs."
        )
    base = recipe_for(dataset, **{"holdout": 0.2, **settings})
    splits = _split(dataset, base.holdout)
    train_labels = splits.parts("validation")[0].labels
    has_classes = train_labels is not None and 1 < len(set(train_labels)) <= min(
        100, len(train_labels) / 2
    )

    def job(recipe: Recipe) -> Job:
        check_size(dataset.examples.shape[1], recipe.n_components)
        parameters = {
            **parameters_for(recipe),
            "holdout": 0.0,
            "n_iter": check_count("n_iter", n_iter),
        }
        measures = {"classes": {"costs": [1.0]}} if has_classes else {}
        return {"settings": parameters, "scored_on": "validation", "measures": measures}

    fixed_rate = {"learning_rate": base.learning_rate} if "learning_rate" in settings else {}
    points = [dict(zip(axes, values, strict=True)) for values in itertools.product(*axes.values())]
    swept = [base.but(**{**fixed_rate, **point}, seed=seed) for point in points for seed in seeds]
    neutral = {name: SETTINGS[name].default for name in REGULARISER_SETTINGS} | PLAIN
    plain = list(dict.fromkeys(recipe.but(**neutral) for recipe in swept))

    folder = None if out is None else Path(out).expanduser()
    runner = Runner(folder and folder / "runs", workers, scheduler, device, progress)
    results = runner.run("Sweep", trial, splits, [job(recipe) for recipe in swept + plain])
    models = ["swept"] * len(swept) + ["plain"] * len(plain)
    table = pd.DataFrame(
        {"model": model, **asdict(recipe), "n_iter": n_iter, **result}
        for model, recipe, result in zip(models, swept + plain, results, strict=True)
    ).drop(columns="classifier_c", errors="ignore")
    if folder:
        _plate(table, list(axes)).save(folder, "sweep")
    return table


def _split(dataset: Dataset, holdout: float) -> Splits:
    everything = Part(dataset.examples, dataset.labels)
    count = len(everything.examples)
    if not 2 <= int(count * holdout) < count:
        raise SettingError(
            f"holdout={holdout:g} keeps back fewer than 2 of {count} examples to measure on."
        )
    shuffled = everything.take(np.random.default_rng(0).permutation(count))
    return Splits(shuffled, int(count * holdout), truth=dataset.truth)


def _plate(table: pd.DataFrame, names: list[str]) -> Plate:
    """Each measure against the first setting, as mean ± standard deviation over the seeds."""
    x, *others = names
    measures = [name for name in _PLOTTED if name in table] or ["seconds"]
    figure, axes = panels(1, len(measures))
    finished = table[table["status"] == "ok"]
    for each, measure in zip(axes, measures, strict=True):
        for model, keys in (
            ("swept", others),
            ("plain", [n for n in others if n not in REGULARISER_SETTINGS]),
        ):
            rows = finished[finished["model"] == model]
            for number, (values, series) in enumerate(rows.groupby(keys) if keys else [((), rows)]):
                label = ", ".join(
                    f"{SETTINGS[k].label} {v}" for k, v in zip(keys, values, strict=True)
                )
                colour = SERIES[number % len(SERIES)] if keys or model == "swept" else INK
                label = f"plain RBM {label}" if model == "plain" else label or "regularised"
                if model == "plain" and x in REGULARISER_SETTINGS:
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
        if SETTINGS[x].bounds and len(finished) and 0 < 20 * table[x].min() <= table[x].max():
            each.set_xscale("log")
        each.set(xlabel=SETTINGS[x].label, ylabel=MEASURE_LABELS.get(measure, measure))
    axes[0].legend(fontsize=8, frameon=False)
    if failed := len(table) - len(finished):
        figure.suptitle(f"{failed} of {len(table)} runs diverged and are not drawn", fontsize=10)
    return Plate(figure, table)
