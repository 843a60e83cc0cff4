"""The three claims of the sparse-response DBN paper's abstract, tested by our own protocol."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from explorer.figures.drawing import MEASURE_LABELS, Plate, draw_filters, filter_table, panels
from explorer.pictures.colours import INK, LIFETIME, SERIES
from explorer.studies.jobs import Result
from explorer.studies.papers.claims import Claim, below, every, spread
from explorer.studies.papers.srdbn_causes import (
    why_layer_2_is_not_specific,
    why_other_stacks_keep_up,
)
from explorer.studies.papers.study import SEEDS, Settings, Study, described, tidy
from explorer.studies.splits import Splits
from explorer.studies.stack_trials import (
    COSTS,
    LABEL_BUDGETS,
    features_trial,
    shallow_trial,
    stack_trial,
)
from explorer.studies.trial import PLAIN

OURS = "SR-DBN"
NO_FIGURE = "not available to us"
# Edges take longer to form than a code takes to become useful.
_LONGER = {"learning_rate": [0.02, 0.2], "weight_decay": [2e-4, 2e-5], "n_iter": 20}


@dataclass(frozen=True)
class Task:
    name: str
    data: Splits
    sizes: list[int]
    first_layer: Settings
    rates: list[float]
    lams: list[list[float]]  # candidates, each with a λ for each layer
    epochs: int
    sparser: list[Settings]  # candidates for the claim about features

    @property
    def stack(self) -> Settings:
        return {
            **PLAIN,
            **self.first_layer,
            "layer_sizes": self.sizes,
            "learning_rate": self.rates,
            "n_iter": self.epochs,
        }


def tasks(study: Study) -> list[Task]:
    digit_lams = study.size([0.02, 0.05, 0.1, 0.15, 0.2, 0.3], [0.1])
    patch_lams = study.size([[a, b] for a in (0.1, 0.3, 0.6) for b in (0.02, 0.1)], [[0.3, 0.02]])
    pixels = {"scaling": "none", "whitening": 1.0}
    whitened = {"visible": "gaussian", "scaling": "whiten", "whitening": 3.0}
    return [
        Task(
            "digits",
            study.digits,
            [196, 50],
            pixels,
            [0.05, 0.05],
            [[lam, lam] for lam in digit_lams],
            study.size(12, 20),
            [{"lam": [lam, lam]} for lam in digit_lams],
        ),
        Task(
            "patches",
            study.patches,
            [144, 50],
            whitened,
            [0.01, 0.05],
            patch_lams,
            study.size(10, 6),
            [
                {"lam": [first, second], "whitening": 10.0, **_LONGER}
                for first in study.size((0.3, 0.6, 1.0), (1.0,))
                for second in study.size((0.005, 0.02), (0.005,))
            ],
        ),
    ]


def _mean_error(result: Result) -> float:
    return float(np.mean([result[f"error_{b}"] for b in LABEL_BUDGETS if f"error_{b}" in result]))


def three_claims(study: Study) -> Iterator[Claim]:
    for task in tasks(study):
        results, chosen = _compare(study, task)
        table = pd.concat(tidy(runs, model=[model] * len(runs)) for model, runs in results.items())
        yield _rate(task, table)
        yield _levels(study, task)
        yield _discrimination(study, task, table, chosen)


def _compare(study: Study, task: Task) -> tuple[dict[str, list[Result]], dict[str, Settings]]:
    """Each model's test results, and the settings that validation chose for it."""
    base = task.stack
    plain = [
        {**base, "learning_rate": [rate * factor for rate in task.rates], "weight_decay": decay}
        for factor in (1, 0.4, 2)
        for decay in (2e-4, 2e-3)
    ]
    lee = [
        {**base, "penalty": "lee", "mu": mu, "eta": eta}
        for mu in (0.1, 0.05, 0.02)
        for eta in (1, 5)
    ]
    count = len(task.lams)
    stacks = {
        "plain DBN": plain[:count],
        "Lee's DBN": lee[:count],
        OURS: [{**base, "lam": lam} for lam in task.lams],
    }
    scaling = {name: task.first_layer[name] for name in ("scaling", "whitening")}
    shallow = {
        "pixels": [{**scaling, "components": 0}],
        "PCA": [{**scaling, "components": task.sizes[-1]}],
    }

    results, chosen = {}, {}
    for kind, candidates, work in (
        ("shallow", shallow, shallow_trial),
        ("stacks", stacks, stack_trial),
    ):
        every_cost = {str(budget): COSTS for budget in LABEL_BUDGETS}
        best = study.tune(
            f"tuning-{task.name}-{kind}", task.data, candidates, _mean_error, work, costs=every_cost
        )
        for model, (settings, tuned) in best.items():
            costs = {str(b): [tuned[f"c_{b}"]] for b in LABEL_BUDGETS if f"c_{b}" in tuned}
            title = f"{model} on {task.name}"
            results[model] = study.repeated(title, task.data, settings, work, costs=costs)
            chosen[model] = settings
    return results, chosen


def _rate(task: Task, table: pd.DataFrame) -> Claim:
    ours, plain = (table[table.model == model] for model in (OURS, "plain DBN"))

    def compared(measure: str) -> str:
        return f"{spread(ours[measure], 1)} against {spread(plain[measure], 1)}"

    return Claim(
        f"The SR-DBN's code has a smaller rate ({task.name})",
        NO_FIGURE,
        " ".join(
            f"Layer {d}: L1 rate {compared(f'l1_rate_{d}')}; bits {compared(f'code_entropy_{d}')}."
            for d in (1, 2)
        ),
        "Both measures are lower than the plain DBN's, in both layers.",
        [
            below(ours[f"{measure}_{d}"], plain[f"{measure}_{d}"])
            for measure in ("l1_rate", "code_entropy")
            for d in (1, 2)
        ],
    )


def _rate_for_each_distinct_unit(result: Result) -> float:
    return sum(result[f"l1_rate_{d}"] / max(result[f"distinct_{d}"], 1e-9) for d in (1, 2))


def _levels(study: Study, task: Task) -> Claim:
    """Tuned apart, since the λ that classifies best is too small to shape the features."""
    [(settings, _)] = study.tune(
        f"tuning-{task.name}-features",
        task.data,
        {OURS: [task.stack | each for each in task.sparser]},
        _rate_for_each_distinct_unit,
        features_trial,
    ).values()
    results = study.repeated(f"Features of {task.name}", task.data, settings, features_trial)

    banks = {f"layer {depth}": results[0][f"features_{depth}"] for depth in (1, 2)}
    figure, axes = panels(1, 2, 5, 5.5)
    for depth, (each, features) in enumerate(zip(axes, banks.values(), strict=True), start=1):
        counted = f"{results[0][f'distinct_{depth}']} distinct units of {task.sizes[depth - 1]}"
        draw_filters(each, features, task.data.image_shape, f"Layer {depth}: {counted}")
    caption = f"The SR-DBN's units on {task.name} in pixel space, without silent ones and copies."
    study.keep(f"features-{task.name}", caption, Plate(figure, filter_table(banks)))

    ours = tidy(results)
    study.keep_table(f"levels-{task.name}", ours)
    higher = [
        below(1.2 * ours.extent_1, ours.extent_2),
        below(ours.class_entropy_2, ours.class_entropy_1 - 0.05),
    ]
    return Claim(
        f"It learns features at several levels ({task.name})",
        NO_FIGURE,
        f"The median unit's energy covers {spread(100 * ours.extent_1, 1)}% of the image in layer "
        f"1 and {spread(100 * ours.extent_2, 1)}% in layer 2. Class entropy goes from "
        f"{spread(ours.class_entropy_1)} to {spread(ours.class_entropy_2)} bits. Layer 2 has "
        f"{spread(ours.distinct_2, 0)} distinct units of {task.sizes[1]}.",
        "Layer 2's units are 1.2 times as large; 0.05 bits more specific to a class; "
        "and over half are distinct.",
        [*higher, any(higher) and below(task.sizes[1] / 2, ours.distinct_2)],
        f"Of {len(task.sparser)} settings, the one with the least activity for each distinct unit: "
        f"{described(settings, 'lam')}.",
        "" if higher[1] else why_layer_2_is_not_specific(study, task.name, task.data, settings),
    )


def _discrimination(
    study: Study, task: Task, table: pd.DataFrame, chosen: dict[str, Settings]
) -> Claim:
    budgets = [budget for budget in LABEL_BUDGETS if f"error_{budget}" in table]
    errors = table.groupby("model", sort=False)[[f"error_{budget}" for budget in budgets]]
    means, spreads = errors.mean(), errors.std()
    figure, [axes] = panels(1, 1, 6, 3.6)
    for model, colour in zip(means.index, (INK, *SERIES[3:0:-1], LIFETIME), strict=True):
        axes.errorbar(
            budgets,
            means.loc[model],
            spreads.loc[model],
            fmt="o-",
            color=colour,
            capsize=3,
            label=model,
        )
    axes.set(xscale="log", xlabel="Labels a class", ylabel=MEASURE_LABELS["error_percent"])
    axes.legend(frameon=False, loc="upper left", bbox_to_anchor=(1, 1))
    what = "the digit" if task.name == "digits" else "which scene a patch came from"
    caption = f"Telling {what}, with few labels: mean ± SD over {len(SEEDS)} seeds."
    study.keep(f"discrimination-{task.name}", caption, Plate(figure, table))
    runs = {model: rows.to_numpy().T for model, rows in errors}  # budgets × seeds
    listed = "; ".join(
        f"{model} {', '.join(spread(each, 1) for each in found)}" for model, found in runs.items()
    )
    holds = [every(map(below, runs[OURS], runs[rival])) for rival in runs if rival != OURS]
    stacks = {model: settings for model, settings in chosen.items() if "layer_sizes" in settings}
    last = means[f"error_{budgets[-1]}"]
    lead = last[OURS] - last[list(stacks)].drop(OURS).min()
    return Claim(
        f"Its code is more discriminative than pixels, PCA and other DBNs ({task.name})",
        NO_FIGURE,
        f"Test error in % with {', '.join(f'{b:,}' for b in budgets)} labels a class: {listed}.",
        "At every number of labels, a lower error than pixels; "
        "than PCA; than a plain DBN; than Lee's DBN.",
        holds,
        f"Best of {len(task.lams)} settings for each stack. "
        f"{OURS}: {described(chosen[OURS], 'lam')}.",
        ""
        if all(holds[2:])
        else why_other_stacks_keep_up(study, task.name, task.data, stacks, budgets[-1], lead),
    )
