"""Every method on every data set, at equal numbers of active units, and what that shows."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from explorer.data.builtin.planted import uneven_features
from explorer.data.loading import load_data
from explorer.engine.autoencoder.model import Autoencoder
from explorer.engine.devices import select_backend
from explorer.figures.drawing import Plate, panels
from explorer.pictures.colours import INK, SERIES
from explorer.runs.families.autoencoder import AutoencoderRecipe
from explorer.studies.autoencoders.language import MODEL, LanguageModel
from explorer.studies.autoencoders.rivals import METHODS, OURS
from explorer.studies.autoencoders.scores import attempt
from explorer.studies.jobs import Job, Result
from explorer.studies.papers.claims import Claim, below, spread
from explorer.studies.papers.study import SEEDS, Settings, Study, listed, tidy
from explorer.studies.splits import Splits

PHIS = 0.0, 0.1, AutoencoderRecipe.phi, 0.5, 1.0
MARGIN, MOST_DEAD, MOST_ACTIVITY = 0.03, 0.02, 1.2
PUBLISHED, DECAY, STRONG = "as published", "with our decay", "with α = 1"
_MARKERS = {PUBLISHED: "o", DECAY: "s", STRONG: "^", f"{STRONG} and our decay": "D"}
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

    def own_recipe(self, method: str) -> Settings:
        """Return a method's settings as its authors give them, but for the learning rate."""
        sizes = {name: getattr(self, name) for name in ("units", "active", "steps", "batch_size")}
        own: Settings = {"weight_decay": AutoencoderRecipe.weight_decay if method == OURS else 0.0}
        if METHODS[method].has_auxiliary:
            own |= {"alpha": 1 / 32, "k_aux": self.data.known.examples.shape[1] // 2}
        return {"method": method, **sizes, **own}

    def variants(self, method: str) -> dict[str, Settings]:
        """Return the changes to a method's own recipe that are scored, by their names."""
        if method == OURS:
            return {f"φ = {phi:g}": {"phi": phi} for phi in PHIS}
        decay = {"weight_decay": AutoencoderRecipe.weight_decay}
        strong = {"alpha": 1.0, "k_aux": self.active}
        changes: list[Settings] = [{}, decay]
        changes += [strong, strong | decay] if METHODS[method].has_auxiliary else []
        return dict(zip(_MARKERS, changes, strict=False))

    def describe(self) -> str:
        rows, width = self.data.known.examples.shape
        return (
            f"{self.units:,} units with {self.active} active, on {rows:,} examples of {width} "
            f"features, for {self.steps:,} batches of {self.batch_size}. Each variant "
            f"chose among the learning rates {listed(self.rates)}."
        )


def _tasks(study: Study) -> Iterator[Task]:
    size = study.size
    language = None if study.quick else LanguageModel(study.text, 400)  # if it fails, fail now
    rates = size((0.003, 0.01, 0.02), (0.01,))
    train, test = (load_data("superposition", split=split) for split in ("train", "test"))
    sums = replace(Splits.of(train, 2000, test), truth=train.truth)
    yield Task("Superposition", sums, 128, 3, size(2000, 300), 100, rates)
    train, test = uneven_features(), uneven_features(seed=1, n_examples=5000)
    uneven = replace(Splits.of(train, 2000, test), truth=train.truth)
    yield Task("Uneven features", uneven, 256, 4, size(2000, 300), 100, rates)
    digits = replace(study.digits, known=study.digits.known.take(slice(20_000)))
    digits = replace(digits, n_validation=min(digits.n_validation, 2000))
    yield Task("Digits", digits, size(576, 200), 7, size(1000, 100), 165, rates)
    if language:
        name = MODEL.split("/")[1]
        yield Task(name, language.splits, 3072, 32, 200, 256, (0.01, 0.02), language)


def contest(study: Study) -> Iterator[Claim]:
    tables = []
    for task in _tasks(study):
        tables.append(table := _scores(study, task))
        yield _claim_for(task, table)
    caption = (
        "Unexplained variance against dead units, as means over three seeds. The line is our rule "
        "from φ = 0 to 1, and the points are the rivals. L1 is left out where it is far worse."
    )
    study.keep("methods", caption, _plate(pd.concat(tables)))


def _scores(study: Study, task: Task) -> pd.DataFrame:
    """Return the test scores of each method's variants, with a row for each seed."""

    def loss(result: Result) -> float:
        """A try does not win by using more units than it was given."""
        return float(result["unexplained"] + (result["active_units"] > MOST_ACTIVITY * task.active))

    entries = [(method, *each) for method in METHODS for each in task.variants(method).items()]
    tries = {
        f"{method} {variant}": [
            task.own_recipe(method) | changes | {"learning_rate": rate} for rate in task.rates
        ]
        for method, variant, changes in entries
    }
    best = study.tune(f"tuning-{task.name.split()[0].lower()}", task.data, tries, loss, attempt)
    variants = [variant for _, variant, _ in entries for _ in SEEDS]
    settings = [chosen | {"random_state": seed} for chosen, _ in best.values() for seed in SEEDS]
    wanted: dict[str, Job] = {"dead": {}} | ({"parameters": {}} if task.language else {})
    results = study.run(task.name, task.data, settings, "test", attempt, **wanted)
    for result in results:
        if task.language:
            reconstruct = partial(_reconstruction, task, result)
            result["loss_recovered"] = task.language.loss_recovered(reconstruct)
    return tidy(results, data=[task.name] * len(results), variant=variants)


def _reconstruction(task: Task, result: Result, rows: np.ndarray) -> np.ndarray:
    mean, bias = task.data.known.examples.mean(axis=0), METHODS[result["method"]].bias
    shape, mu = (len(mean), task.units), task.active / task.units
    model = Autoencoder(select_backend("cpu"), shape, result["parameters"], mean, mu, bias)
    return np.asarray(model.decode(model.encode(rows)))


def _variants(table: pd.DataFrame) -> list[pd.DataFrame]:
    """Return the rows of each variant of each method, with the best reconstructions first."""
    groups = [rows for _, rows in table.groupby(["method", "variant"], sort=False)]
    return sorted(groups, key=lambda rows: rows.unexplained.mean())


def _figures(rows: pd.DataFrame) -> str:
    method, variant = rows.method.iloc[0], rows.variant.iloc[0]
    extras = "".join(
        f", {title.lower()} {spread(rows[measure], digits)}"
        for measure, (title, digits) in _EXTRAS.items()
        if measure in rows
    )
    name = variant if method == OURS else f"{method} {variant}"
    return f"{name}: {spread(rows.unexplained, 3)} unexplained, {spread(rows.dead, 0)} dead{extras}"


def _claim_for(task: Task, table: pd.DataFrame) -> Claim:
    curve, rivals = (_variants(table[(table.method == OURS) == side]) for side in (True, False))
    alive = [rows for rows in curve if rows.dead.mean() <= MOST_DEAD * task.units]
    ours = alive[0] if alive else min(curve, key=lambda rows: rows.dead.mean())
    published = next(rows for rows in rivals if rows.variant.iloc[0] == PUBLISHED)
    gap = ours.unexplained.mean() / rivals[0].unexplained.mean() - 1
    holds = [bool(alive), bool(gap <= MARGIN), below(ours.unexplained, rivals[0].unexplained)]
    return _claim(
        f"{task.name}: some φ keeps the units alive and reconstructs as well as any rival",
        ours=f"Ours leaves {abs(gap):.1%} {'more' if gap > 0 else 'less'} unexplained than the "
        f"best rival. {_figures(ours)}. The best rival is {_figures(rivals[0])}. The best "
        f"unchanged recipe is {_figures(published)}.",
        test=f"At most {MOST_DEAD:.0%} of its units are dead; its mean unexplained variance is "
        f"within {MARGIN:.0%} of the best rival's; and it is lower.",
        holds=holds,
        tried=task.describe(),
        cause="" if all(holds) else _cause(ours, curve, rivals[0]),
    )


def _cause(ours: pd.DataFrame, curve: list[pd.DataFrame], rival: pd.DataFrame) -> str:
    """Return how much of the gap to the rival is the price of keeping the units alive."""
    if not below(rival.unexplained, ours.unexplained) and ours is curve[0]:
        return "The difference is within the spread over seeds."
    if ours.dead.mean() > MOST_DEAD * ours.units.iloc[0]:
        return f"Units die at every φ. Our best reconstruction is {_figures(curve[0])}."
    if ours is curve[0]:
        return "No φ reconstructs better, so keeping the units alive is not the cause."
    return f"Keeping the units alive has a price. Our best reconstruction is {_figures(curve[0])}."


def _plate(table: pd.DataFrame) -> Plate:
    tasks = dict(iter(table.groupby("data", sort=False)))
    figure, axes = panels(1, len(tasks), 3.3, 3.8)
    for each, (name, rows) in zip(axes.ravel(), tasks.items(), strict=True):
        means = rows.groupby(["method", "variant"], sort=False)[["dead", "unexplained"]].mean()
        curve = means.loc[OURS]
        each.plot(curve.dead, curve.unexplained, ".-", color=INK, label="ours, with its φ")
        for phi, point in zip(PHIS, curve.to_numpy(), strict=True):
            each.annotate(f"{phi:g}", point, xytext=(3, 3), textcoords="offset points", size=8)
        colours = dict(zip(METHODS, SERIES, strict=False))
        for (method, variant), point in means.drop(OURS).iterrows():
            if point.unexplained < 1.2 * curve.unexplained.max():
                label = method if variant == PUBLISHED else None
                each.plot(*point, _MARKERS[variant], color=colours[method], ms=5, label=label)
        each.set_xscale("symlog", linthresh=10)
        each.set(title=name, xlabel=f"Dead units of {rows.units.iloc[0]:,}", xlim=(-1, None))
        each.xaxis.set_major_formatter("{x:g}")
    axes.flat[0].set_ylabel("Unexplained variance")
    for variant, marker in _MARKERS.items():
        axes.flat[-1].plot([], [], marker, color="grey", ms=5, label=variant)
    entries = {line.get_label(): line for each in axes.flat for line in each.lines}
    named = {label: line for label, line in entries.items() if not label.startswith("_")}
    figure.legend(named.values(), named, loc="outside lower center", ncols=5, frameon=False)
    return Plate(figure, table)
