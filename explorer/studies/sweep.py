"""A grid of settings × seeds, as one tidy table and one plot."""

import itertools
import math
import os
from collections.abc import Iterable, Mapping
from contextlib import nullcontext
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from explorer.data.dataset import Dataset
from explorer.data.loading import load_data
from explorer.data.preprocessing import DataFacts
from explorer.estimators.base import check_count
from explorer.estimators.training import parameters_for
from explorer.outputs import reserved
from explorer.runs.defaults import length_in_steps, recipe_for, with_batch_for_mu
from explorer.runs.families import ANY_SETTINGS, DEFAULT_FAMILY, family_named
from explorer.runs.recipe import BaseRecipe, SettingError, check_size
from explorer.runs.training_data import holdout_split
from explorer.studies.jobs import Job, Result, Runner, without_arrays
from explorer.studies.splits import Part, Splits
from explorer.studies.sweep_files import write_sweep
from explorer.studies.trial import trial

MAX_RUNS = 100_000


def sweep(
    data: Any,
    grid: Mapping[str, Iterable[Any]],
    *,
    family: str = DEFAULT_FAMILY,
    seeds: int | Iterable[int] = 3,
    n_iter: int | None = None,
    out: str | os.PathLike[str] | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    device: str = "auto",
    progress: bool = True,
    **settings: Any,
) -> pd.DataFrame:
    """Train every combination in `grid` with every seed, and the plain model beside them.

    Parameters
    ----------
    data : array, DataFrame, Dataset, path or name
        Anything that `load_data` takes. A fifth is held out, unless `holdout` says otherwise.
    grid : mapping of str to iterable
        The settings to vary, each with its values. The first is the plot's x axis.
    family : {"rbm", "autoencoder"}, default "rbm"
    seeds : int or iterable of int, default 3
        How many seeds, or the seeds themselves.
    n_iter : int, optional
        The epochs of each run. By default 10, or 2,000 updates if that is more.
    out : path, optional
        A folder for the table, its plots and the finished runs. A second call resumes from those
        that the same code made. Another sweep's table there is moved to a sub-folder.
    workers : int, optional
        How many processes to use. By default one for each core, or one for a GPU.
    scheduler : str, optional
        The address of a Dask cluster to use instead.
    device : {"auto", "cpu", "gpu"}, default "auto"
    progress : bool, default True
        Whether to draw a progress bar.
    **settings
        Settings that all runs share, named as for the family's estimator.

    Returns
    -------
    DataFrame of shape (n_runs, n_columns)
        One row for each run: `model` ("swept" or "plain"), its settings, `status` ("ok" or
        "diverged") and its measures on the held-out examples. Labelled data adds `error_percent`,
        and data with a truth `recovered`. `message` says why a run diverged or is useless.

    Examples
    --------
    >>> table = sweep("bars", {"mu": [0.02, 0.3]}, seeds=1, n_components=24, progress=False)
    >>> table.model.tolist()
    ['swept', 'swept', 'plain']
    """
    kind, dataset = family_named(family), load_data(data)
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
    n_iter = None if n_iter is None else check_count("n_iter", n_iter)
    facts, holdout = DataFacts.of(dataset), settings.pop("holdout", 0.2)
    splits = _split(dataset, ANY_SETTINGS["holdout"].checked(holdout))
    rows = len(splits.parts("validation")[0].examples)
    train_labels = splits.parts("validation")[0].labels
    has_classes = train_labels is not None and 1 < len(set(train_labels)) <= min(
        100, len(train_labels) / 2
    )

    def resolved(chosen: dict[str, Any]) -> BaseRecipe:
        recipe: BaseRecipe = recipe_for(facts, family, **chosen, holdout=holdout)
        check_size(dataset.examples.shape[1], recipe.n_components)
        if chosen.get("batch_size") is None:
            recipe = with_batch_for_mu(recipe)
        if recipe.schedule == "linear" and chosen.get("schedule_steps") is None:
            recipe = recipe.replace(schedule_steps=max(1, length(recipe)))
        return recipe

    def length(recipe: BaseRecipe) -> int:
        return length_in_steps(n_iter, rows, recipe.batch_size)

    def job(recipe: BaseRecipe) -> Job:
        parameters = {**parameters_for(recipe), "holdout": 0.0, "n_iter": n_iter}
        measures = {"classes": {"costs": [1.0]}} if has_classes else {}
        return {
            "family": family,
            "settings": parameters,
            "scored_on": "validation",
            "measures": measures,
        }

    def row(model: str, recipe: BaseRecipe, result: Result) -> dict[str, Any]:
        epochs = math.ceil(length(recipe) / math.ceil(rows / recipe.batch_size))
        lengths = {"n_iter": epochs, "steps": length(recipe)}
        return {"model": model, **asdict(recipe), **lengths, **without_arrays(result)}

    points = [dict(zip(axes, values, strict=True)) for values in itertools.product(*axes.values())]
    runs = [settings | point | {"seed": seed} for point in points for seed in seeds]
    neutral = kind.neutral | dict(kind.plain)
    swept = [resolved(each) for each in runs]
    plain = list(dict.fromkeys(resolved(each | neutral) for each in runs))

    folder = None if out is None else Path(out).expanduser()
    runner = Runner(folder and folder / "runs", workers, scheduler, device, progress)
    jobs = [job(recipe) for recipe in swept + plain]
    models = ["swept"] * len(swept) + ["plain"] * len(plain)
    with reserved(folder / "sweep.csv") if folder else nullcontext():
        results = runner.run("Sweep", trial, splits, jobs)
        table = pd.DataFrame(map(row, models, swept + plain, results))
        table = table.drop(columns="classifier_c", errors="ignore")
        if folder:
            write_sweep(folder, table, list(axes), results, dataset, kind.title)
    return table


def _split(dataset: Dataset, holdout: float) -> Splits:
    everything = Part(dataset.examples, dataset.labels)
    count = len(everything.examples)
    train_rows, held_rows = holdout_split(count, holdout)
    if train_rows is None:
        raise SettingError(
            f"holdout={holdout:g} keeps back fewer than 2 of {count} examples to measure on."
        )
    ordered = everything.take(np.concatenate([train_rows, held_rows]))
    return Splits(ordered, len(held_rows), image_shape=dataset.image_shape, truth=dataset.truth)
