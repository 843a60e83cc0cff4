"""What every experiment works with: data at one of two scales, a runner and a place for figures."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from explorer.atomic import write_atomically
from explorer.data.loading import load_data
from explorer.figures.drawing import Plate, csv_bytes
from explorer.studies.jobs import Result, Runner, Work, without_arrays
from explorer.studies.splits import Part, Splits
from explorer.studies.trial import trial

T = TypeVar("T")
Settings = dict[str, Any]
SEEDS = (1, 2, 3)  # for final scores; tuning uses seed 0
CURVE_SEEDS = (0, 1, 2)
# What every protocol uses unless it says otherwise, in place of the estimators' own choices.
PROTOCOL = {"visible": "bernoulli", "scaling": "none", "batch_size": 100, "n_iter": 10}


@dataclass(eq=False)
class Study:
    out: Path
    runner: Runner
    quick: bool
    folder: str | None = None
    all_seeds: bool = False  # at every point of every curve
    text: Path | None = None  # for a language model
    captions: dict[str, str] = field(default_factory=dict)
    tables: list[str] = field(default_factory=list)
    job_seconds: set[float] = field(default_factory=set)  # a job that is used twice counts once

    def size(self, full: T, quick: T) -> T:
        return quick if self.quick else full

    @cached_property
    def digits(self) -> Splits:
        if not self.quick:
            train, test = (
                load_data("mnist", split=s, folder=self.folder) for s in ("train", "test")
            )
            return Splits.of(train, 10_000, test)
        data = load_data("digits")
        everything = Part(data.examples, data.labels)
        return Splits(
            everything.take(slice(4000)), 800, everything.take(slice(4000, None)), data.image_shape
        )

    @cached_property
    def binary_digits(self) -> Splits:
        """Bernoulli units give a probability only to images of zeros and ones."""
        known, test = (
            Part((part.examples > 0.5).astype(np.float32), part.labels)
            for part in self.digits.parts("test")
        )
        return replace(self.digits, known=known, test=test)

    @cached_property
    def patches(self) -> Splits:
        name, count = self.size(("kyoto", 100_000), ("photos", 20_000))
        train = load_data(name, n_patches=count, folder=self.folder)
        test = load_data(name, n_patches=count // 5, folder=self.folder, split="test")
        return Splits.of(train, count // 10, test)

    def run(
        self,
        title: str,
        data: Any,
        settings: Sequence[Settings],
        scored_on: str,
        work: Work = trial,
        **measures: dict[str, Any],
    ) -> list[Result]:
        seeded = [{"random_state": 0, **each} for each in settings]
        jobs = [
            {"settings": PROTOCOL | each, "scored_on": scored_on, "measures": measures}
            for each in seeded
        ]
        results = self.runner.run(title, work, data, jobs)
        self.job_seconds |= {result["seconds"] for result in results}
        return [each | result for each, result in zip(seeded, results, strict=True)]

    def repeated(
        self, title: str, data: Any, settings: Settings, work: Work = trial, **measures: Any
    ) -> list[Result]:
        """Test scores of one choice of settings, with each of the SEEDS."""
        seeded = [{**settings, "random_state": seed} for seed in SEEDS]
        return self.run(title, data, seeded, "test", work, **measures)

    def compare(
        self,
        name: str,
        data: Any,
        models: Mapping[str, Settings],
        work: Work = trial,
        **measures: Any,
    ) -> dict[str, pd.DataFrame]:
        """Each model's test scores, with a row for each seed. All of them go in a CSV file."""
        runs = [{**each, "random_state": seed} for each in models.values() for seed in SEEDS]
        results = self.run(name, data, runs, "test", work, **measures)
        table = tidy(results, model=np.repeat(list(models), len(SEEDS)))
        self.keep_table(name, table)
        return {model: table[table.model == model] for model in models}

    def curve(
        self,
        title: str,
        data: Any,
        points: Sequence[Settings],
        seeded: Callable[[Settings], bool],
        **measures: dict[str, Any],
    ) -> pd.DataFrame:
        """Test scores with one seed at each point, and three at those that are `seeded`."""
        runs = [
            {**point, "random_state": seed}
            for point in points
            for seed in (CURVE_SEEDS if self.all_seeds or seeded(point) else CURVE_SEEDS[:1])
        ]
        return tidy(self.run(title, data, runs, "test", trial, **measures))

    def tune(
        self,
        name: str,
        data: Any,
        candidates: Mapping[str, Sequence[Settings]],
        loss: Callable[[Result], float],
        work: Work = trial,
        refinements: Sequence[Callable[[Settings], Settings]] = (),
        **measures: dict[str, Any],
    ) -> dict[str, tuple[Settings, Result]]:
        """Each model's best candidate on the validation split. All of them go in a CSV file.

        Each of the `refinements` in turn then changes each model's best so far.
        """
        trials: list[tuple[str, Settings, Result]] = []

        def try_out(entries: list[tuple[str, Settings]]) -> None:
            settings = [each for _, each in entries]
            results = self.run(name, data, settings, "validation", work, **measures)
            for entry, result in zip(entries, results, strict=True):
                result["validation_loss"] = loss(result) if result["status"] == "ok" else np.inf
                trials.append((*entry, result))

        def best(model: str) -> tuple[Settings, Result]:
            own = [each[1:] for each in trials if each[0] == model]
            return min(own, key=lambda each: np.fmin(each[1]["validation_loss"], np.inf))

        try_out([(model, each) for model, listed in candidates.items() for each in listed])
        for change in refinements:
            try_out([(model, best(model)[0] | change(best(model)[0])) for model in candidates])
        models, _, results = zip(*trials, strict=True)
        self.keep_table(name, tidy(results, model=models))
        return {model: best(model) for model in candidates}

    def keep(self, name: str, caption: str, plate: Plate) -> None:
        if self.quick:
            plate.figure.suptitle("Quick run on the built-in data", fontsize=9, color="grey")
        plate.save(self.out, name, dpi=150)
        self.captions[name] = caption

    def keep_table(self, name: str, table: pd.DataFrame) -> None:
        write_atomically(self.out / f"{name}.csv", csv_bytes(table))
        self.tables += [name] * (name not in self.tables)


def tidy(results: Sequence[Result], **columns: Any) -> pd.DataFrame:
    """One row for each result, without its arrays, after `columns`."""
    rows = [without_arrays(result) for result in results]
    return pd.concat([pd.DataFrame(columns), pd.DataFrame(rows)], axis=1)


def described(settings: Settings, *names: str) -> str:
    return ", ".join(f"{name} {settings[name]}" for name in names if name in settings)


def listed(values: Any) -> str:
    return ", ".join(f"{value:g}" for value in values)
