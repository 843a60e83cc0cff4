"""Every method on every data set, at equal numbers of active units, and what that shows."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from explorer.data.loading import load_data
from explorer.engine.autoencoder.model import Autoencoder
from explorer.engine.devices import select_backend
from explorer.figures.drawing import Plate, panels
from explorer.pictures.colours import HIGHLIGHT, SERIES
from explorer.runs.families.autoencoder import AutoencoderRecipe
from explorer.studies.autoencoders.language import MODEL, LanguageModel
from explorer.studies.autoencoders.rivals import METHODS, RIVALS
from explorer.studies.autoencoders.scores import attempt
from explorer.studies.jobs import Job, Result
from explorer.studies.papers.claims import Claim, below, explained, spread
from explorer.studies.papers.study import SEEDS, Settings, Study, listed, tidy
from explorer.studies.splits import Splits

OURS, MARGIN, MOST_DEAD, ACTIVITY = "both", 0.05, 0.01, (0.8, 1.2)
_MEASURES = {
    "unexplained": "Unexplained variance",
    "dead": "Dead units",
    "active_units": "Active units",
    "lifetime": "Lifetime ratio",
    "population": "Population ratio",
}
_EXTRAS = {"loss_recovered": ("Share of the loss recovered", 3), "recovered": ("Recovered", 1)}
_claim = partial(
    Claim, paper="none: our own question", words=("holds", "partly holds", "does not hold")
)


@dataclass(frozen=True)
class Task:
    name: str
    data: Splits
    units: int
    active: int
    steps: int
    batch_size: int
    rates: tuple[float, ...]
    language: LanguageModel | None = None

    def first_tries(self, method: str) -> list[Settings]:
        sizes = {name: getattr(self, name) for name in ("units", "active", "steps", "batch_size")}
        usual = {"method": method, **sizes, "weight_decay": AutoencoderRecipe.weight_decay}
        if METHODS[method].has_auxiliary:  # Gao et al.'s own constants need far longer runs
            usual |= {"alpha": 1.0, "k_aux": self.active}
        return [usual | {"learning_rate": rate} for rate in self.rates]

    def last_try(self, best: Settings) -> Settings:
        published = {"alpha": 1 / 32, "k_aux": self.data.known.examples.shape[1] // 2}
        return {"weight_decay": 0.0} | (published if "alpha" in best else {})

    def describe(self) -> str:
        rows, width = self.data.known.examples.shape
        return (
            f"{self.units:,} units with {self.active} active, on {rows:,} examples of {width} "
            f"features, for {self.steps:,} batches of {self.batch_size}. Each method tried the "
            f"learning rates {listed(self.rates)}, and then its best with no weight decay. The "
            "auxiliary loss had α = 1 and k_aux = k, and in that last try Gao's own constants."
        )


def _tasks(study: Study) -> Iterator[Task]:
    size = study.size
    language = None if study.quick else LanguageModel(study.text, 400)  # if it fails, fail now
    rates = size((0.003, 0.01, 0.02), (0.01,))
    train, test = (load_data("superposition", split=split) for split in ("train", "test"))
    sums = replace(Splits.of(train, 2000, test), truth=train.truth)
    yield Task("Superposition", sums, 128, 3, size(2000, 300), 100, rates)
    digits = replace(study.digits, known=study.digits.known.take(slice(20_000)))
    digits = replace(digits, n_validation=min(digits.n_validation, 2000))
    yield Task("Digits", digits, size(576, 200), 7, size(1000, 300), 165, rates)
    if language:
        name = MODEL.split("/")[1]
        yield Task(name, language.splits, 3072, 32, 200, 256, (0.001, 0.003, 0.01), language)


def contest(study: Study) -> Iterator[Claim]:
    tables = []
    for task in _tasks(study):
        settings, results = _finals(study, task)
        tables.append(table := tidy(results, data=[task.name] * len(results)))
        runs = dict(iter(table.groupby("method", sort=False)))
        rival = min(RIVALS, key=lambda name: runs[name].unexplained.mean())
        claim = _error_claim(task, runs, rival)
        if not all(claim.holds):
            claim = replace(claim, cause=_cause(study, task, settings, results, rival))
        yield claim
        yield _activity_claim(study, task, settings[OURS], runs)
    caption = "Every method on test examples: mean ± SD over three seeds."
    study.keep("methods", caption, _plate(pd.concat(tables)))


def _finals(study: Study, task: Task) -> tuple[dict[str, Settings], list[Result]]:
    """Each method's best settings, and its test scores with them."""

    def loss(result: Result) -> float:
        """A try does not win by using more units than it was given."""
        return float(result["unexplained"] + (result["active_units"] > ACTIVITY[1] * task.active))

    tries = {
        name: task.first_tries(name) for name in ((*RIVALS, OURS) if task.language else METHODS)
    }
    title = f"tuning-{task.name.lower()}"
    best = study.tune(title, task.data, tries, loss, attempt, [task.last_try])
    runs = [best[method][0] | {"random_state": seed} for method in tries for seed in SEEDS]
    wanted: dict[str, Job] = {"shares": {}} | ({"parameters": {}} if task.language else {})
    results = study.run(task.name, task.data, runs, "test", attempt, **wanted)
    for result in results:
        if task.language:
            reconstruct = partial(_reconstruction, task, result)
            result["loss_recovered"] = task.language.loss_recovered(reconstruct)
    return {method: settings for method, (settings, _) in best.items()}, results


def _reconstruction(task: Task, result: Result, rows: np.ndarray) -> np.ndarray:
    mean, bias = task.data.known.examples.mean(axis=0), METHODS[result["method"]].bias
    shape, mu = (len(mean), task.units), task.active / task.units
    model = Autoencoder(select_backend("cpu"), shape, result["parameters"], mean, mu, bias)
    return np.asarray(model.decode(model.encode(rows)))


def _each(runs: dict[str, pd.DataFrame], measure: str, digits: int) -> str:
    return "; ".join(f"{name} {spread(rows[measure], digits)}" for name, rows in runs.items())


def _error_claim(task: Task, runs: dict[str, pd.DataFrame], rival: str) -> Claim:
    ours, theirs = runs[OURS].unexplained, runs[rival].unexplained
    gap = ours.mean() / theirs.mean() - 1
    extras = "".join(
        f" {title}: {_each(runs, measure, digits)}."
        for measure, (title, digits) in _EXTRAS.items()
        if measure in runs[OURS]
    )
    return _claim(
        f'{task.name}: "both" reconstructs about as well as the best rival, or better',
        ours=f'"both" leaves {abs(gap):.1%} {"more" if gap > 0 else "less"} variance unexplained '
        f"than {rival}. Unexplained: {_each(runs, 'unexplained', 3)}.{extras}",
        test=f"Its unexplained variance is within {MARGIN:.0%} of the best rival's; and below it.",
        holds=[below(ours, (1 + MARGIN) * theirs), below(ours, theirs)],
        tried=task.describe(),
    )


def _activity_claim(
    study: Study, task: Task, settings: Settings, runs: dict[str, pd.DataFrame]
) -> Claim:
    low, high = (bound * task.active for bound in ACTIVITY)
    is_as_asked = bool(runs[OURS].active_units.between(low, high).all())
    fitted = spread(runs[OURS].active_in_training, 1)
    are_alive = bool((runs[OURS].dead <= MOST_DEAD * task.units).all())
    causes = [
        "" if are_alive else _why_units_die(study, task, settings),
        "" if is_as_asked else f"Its thresholds give {fitted} on the training examples.",
    ]
    return _claim(
        f'{task.name}: "both" keeps its units alive, at the activity that was asked for',
        ours=f"Dead: {_each(runs, 'dead', 1)}. Active: {_each(runs, 'active_units', 1)}. "
        f"Lifetime ratio: {_each(runs, 'lifetime', 3)}. "
        f"Population ratio: {_each(runs, 'population', 3)}.",
        test=f"At most {MOST_DEAD:.0%} of its units answer no example; and {low:.3g} to {high:.3g} "
        "are active on test examples, with every seed.",
        holds=[are_alive, is_as_asked],
        cause=" ".join(filter(None, causes)),
    )


def _why_units_die(study: Study, task: Task, settings: Settings) -> str:
    gentle = settings | {"learning_rate": min(task.rates)}
    runs = study.repeated(f"{task.name}, gently", task.data, gentle, attempt, shares={})
    dead = [each["dead"] for each in runs]
    return explained(
        "tuning chose a learning rate for the error alone, and it is high enough to kill units",
        max(dead) <= MOST_DEAD * task.units,
        f"At {min(task.rates)} in place of {settings['learning_rate']}, {spread(dead, 1)} die.",
    )


def _cause(
    study: Study, task: Task, settings: dict[str, Settings], results: list[Result], rival: str
) -> str:
    """Is it that every unit must answer equally often? Give ours the rival's shares, and see."""
    ours, theirs = ([each for each in results if each["method"] == name] for name in (OURS, rival))
    errors = [[each["unexplained"] for each in side] for side in (theirs, ours)]
    if not below(*errors):
        return "The difference is within the spread over seeds."
    best, even = np.mean(errors, axis=1)
    shares = [each["unit_shares"] for each in theirs]
    runs = [
        settings[OURS] | {"random_state": seed, "shares": each.tolist()}
        for seed, each in zip(SEEDS, shares, strict=True)
    ]
    title = f"{task.name}, uneven shares"
    uneven = [each["unexplained"] for each in study.run(title, task.data, runs, "test", attempt)]
    busiest = np.mean([np.sort(each)[-task.units // 10 :].sum() / each.sum() for each in shares])
    closed = (even - np.mean(uneven)) / (even - best)
    evidence = (
        f'"both" gives every unit an equal share of the examples, while the busiest tenth of the '
        f"units of {rival} give {busiest:.0%} of its responses. With those shares in place of μ, "
        f'"both" leaves {spread(uneven, 3)} unexplained'
    )
    if closed >= 0.9:
        return f"{evidence}, so equal shares are the cause."
    if closed > 0.1:
        return f"{evidence}, so equal shares explain {closed:.0%} of the gap."
    batches = _with_larger_batches(study, task, settings, rival, even / best - 1)
    return f"{evidence}, so equal shares are not the cause. {batches}"


def _with_larger_batches(
    study: Study, task: Task, settings: dict[str, Settings], rival: str, gap: float
) -> str:
    """A unit must fill its share of every batch, even one in which its feature is missing."""
    larger = {name: settings[name] | {"batch_size": 4 * task.batch_size} for name in (OURS, rival)}
    runs = study.compare(f"batches-{task.name.lower()}", task.data, larger, attempt)
    after = runs[OURS].unexplained.mean() / runs[rival].unexplained.mean() - 1
    return (
        "A unit must also fill its share of every single batch, whether or not its feature is "
        f"there. With batches four times as large for both methods, the gap goes from {gap:.1%} "
        f"to {after:.1%}."
    )


def _plate(table: pd.DataFrame) -> Plate:
    tasks = dict(iter(table.groupby("data", sort=False)))
    figure, axes = panels(len(tasks), len(_MEASURES), 2.5, 2.1)
    for row, (name, rows) in zip(axes.reshape(len(tasks), -1), tasks.items(), strict=True):
        for each, (measure, label) in zip(row, _MEASURES.items(), strict=True):
            stats = rows.groupby("method", sort=False)[measure].agg(["mean", "std"])
            colours = [HIGHLIGHT if method == OURS else SERIES[0] for method in stats.index]
            each.barh(stats.index, stats["mean"], xerr=stats["std"], color=colours)
            each.set(xlabel=label, xlim=(0, None))
            each.invert_yaxis()
            each.tick_params(labelleft=each is row[0])
        row[0].set_title(name, loc="left")
    return Plate(figure, table)
