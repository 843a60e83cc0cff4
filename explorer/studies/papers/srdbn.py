"""The three claims of the sparse-response DBN paper's abstract, tested by our own protocol."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from matplotlib import colormaps

from explorer.figures.drawing import MEASURE_LABELS, Plate, draw_filters, filter_table, panels
from explorer.pictures import INK, LIFETIME, SERIES
from explorer.studies.jobs import Result
from explorer.studies.papers.srdbn_trials import (
    COSTS,
    LABEL_BUDGETS,
    features_trial,
    shallow_trial,
    stack_trial,
)
from explorer.studies.papers.study import SEEDS, Claim, Settings, Study, described, tidy
from explorer.studies.splits import Part, Splits
from explorer.studies.trial import PLAIN

OURS = "SR-DBN"
NO_FIGURE = "not available to us"
# Edges take longer to form than a code takes to become useful.
_LONGER = {"learning_rate": [0.02, 0.2], "weight_decay": [2e-4, 2e-5], "n_iter": 20}


@dataclass(frozen=True)
class _Task:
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


def _tasks(study: Study) -> list[_Task]:
    digit_lams = study.size([0.02, 0.05, 0.1, 0.15, 0.2, 0.3], [0.1])
    patch_lams = study.size([[a, b] for a in (0.1, 0.3, 0.6) for b in (0.02, 0.1)], [[0.3, 0.02]])
    pixels = {"scaling": "none", "whitening": 1.0}
    whitened = {"visible": "gaussian", "scaling": "whiten", "whitening": 3.0}
    return [
        _Task(
            "digits",
            study.digits,
            [196, 50],
            pixels,
            [0.05, 0.05],
            [[lam, lam] for lam in digit_lams],
            study.size(12, 20),
            [{"lam": [lam, lam]} for lam in digit_lams],
        ),
        _Task(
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
    for task in _tasks(study):
        results, tried = _compare(study, task)
        table = pd.concat(tidy(runs, model=[model] * len(runs)) for model, runs in results.items())
        yield _rate(task, table)
        yield _levels(study, task)
        yield _discrimination(study, task, table, tried)


def _compare(study: Study, task: _Task) -> tuple[dict[str, list[Result]], str]:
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
            seeded = [{**settings, "random_state": seed} for seed in SEEDS]
            results[model] = study.run(
                f"{model} on {task.name}", task.data, seeded, "test", work, costs=costs
            )
            chosen[model] = settings
    return (
        results,
        f"Best of {count} settings for each stack. {OURS}: {described(chosen[OURS], 'lam')}.",
    )


def _rate(task: _Task, table: pd.DataFrame) -> Claim:
    means = table.groupby("model").mean(numeric_only=True)
    ours, plain = means.loc[OURS], means.loc["plain DBN"]
    return Claim(
        f"The SR-DBN's code has a smaller rate ({task.name})",
        NO_FIGURE,
        " ".join(
            f"Layer {d}: L1 rate {ours[f'l1_rate_{d}']:.1f} against the plain DBN's "
            f"{plain[f'l1_rate_{d}']:.1f}, "
            f"and {ours[f'code_entropy_{d}']:.0f} bits against {plain[f'code_entropy_{d}']:.0f}."
            for d in (1, 2)
        ),
        "Both measures are lower in both layers.",
        [ours[f"{m}_{d}"] < plain[f"{m}_{d}"] for m in ("l1_rate", "code_entropy") for d in (1, 2)],
    )


def _rate_for_each_distinct_unit(result: Result) -> float:
    return sum(result[f"l1_rate_{d}"] / max(result[f"distinct_{d}"], 1e-9) for d in (1, 2))


def _levels(study: Study, task: _Task) -> Claim:
    """Tuned apart, since the λ that classifies best is too small to shape the features."""
    [(settings, _)] = study.tune(
        f"tuning-{task.name}-features",
        task.data,
        {OURS: [task.stack | each for each in task.sparser]},
        _rate_for_each_distinct_unit,
        features_trial,
    ).values()
    seeded = [{**settings, "random_state": seed} for seed in study.size(SEEDS, SEEDS[:1])]
    results = study.run(f"Features of {task.name}", task.data, seeded, "test", features_trial)

    banks = {f"layer {depth}": results[0][f"features_{depth}"] for depth in (1, 2)}
    figure, axes = panels(1, 2, 5, 5.5)
    for depth, (each, features) in enumerate(zip(axes, banks.values(), strict=True), start=1):
        counted = f"{results[0][f'distinct_{depth}']} distinct units of {task.sizes[depth - 1]}"
        draw_filters(each, features, task.data.image_shape, f"Layer {depth}: {counted}")
    caption = f"The SR-DBN's units on {task.name} in pixel space, without silent ones and copies."
    study.keep(f"features-{task.name}", caption, Plate(figure, filter_table(banks)))

    ours = tidy(results).mean(numeric_only=True)
    higher = [
        ours.extent_2 >= 1.2 * ours.extent_1,
        ours.class_entropy_2 <= ours.class_entropy_1 - 0.05,
    ]
    return Claim(
        f"It learns features at several levels ({task.name})",
        NO_FIGURE,
        f"The median unit's energy covers {ours.extent_1:.0%} of the image in layer 1 and "
        f"{ours.extent_2:.0%} in layer 2. Class entropy goes from {ours.class_entropy_1:.2f} to "
        f"{ours.class_entropy_2:.2f} bits. Layer 2 has {ours.distinct_2:.0f} distinct units of "
        f"{task.sizes[1]}.",
        "Layer 2's units are 1.2 times as large; 0.05 bits more specific to a class; "
        "and at least half are distinct.",
        [*higher, any(higher) and ours.distinct_2 >= task.sizes[1] / 2],
        f"Of {len(task.sparser)} settings, the one with the least activity for each distinct unit: "
        f"{described(settings, 'lam')}.",
    )


def _discrimination(study: Study, task: _Task, table: pd.DataFrame, tried: str) -> Claim:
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
    listed = "; ".join(
        f"{model} {', '.join(f'{e:.1f}' for e in row)}" for model, row in means.iterrows()
    )
    return Claim(
        f"Its code is more discriminative than pixels, PCA and other DBNs ({task.name})",
        NO_FIGURE,
        f"Test error in % with {', '.join(f'{b:,}' for b in budgets)} labels a class: {listed}.",
        "Against each rival, a lower mean error at every number of labels.",
        [bool((means.loc[OURS] < means.loc[rival]).all()) for rival in means.index.drop(OURS)],
        tried,
    )


def _binarised(splits: Splits) -> Splits:
    """Bernoulli units give a probability only to images of zeros and ones."""
    known, test = (
        Part((part.examples > 0.5).astype(np.float32), part.labels) for part in splits.parts("test")
    )
    return replace(splits, known=known, test=test)


def rate_distortion(study: Study) -> Iterator[Claim]:
    lams = study.size((0, 0.03, 0.1, 0.2, 0.3, 0.5, 0.8), (0, 0.1, 0.3, 0.6))
    for task in _tasks(study):
        data = _binarised(task.data) if task.name == "digits" else task.data
        base = {
            **PLAIN,
            **task.first_layer,
            "n_components": task.sizes[0],
            "learning_rate": task.rates[0],
            "n_iter": task.epochs,
        }
        annealing = {"temperatures": study.size(10_000, 1000)}
        table = tidy(
            study.run(
                f"Rate on {task.name}",
                data,
                [{**base, "lam": lam} for lam in lams],
                "test",
                rate=annealing,
            )
        )

        figure, axes = panels(2, 2, 4, 3)
        pairs = [
            (x, y)
            for y in ("reconstruction_error", "log_likelihood")
            for x in ("l1_rate", "code_entropy")
        ]
        for each, (x, y) in zip(axes, pairs, strict=True):
            each.plot(table[x], table[y], color=INK, linewidth=1)
            colours = colormaps["viridis"](np.linspace(0, 0.9, len(lams)))
            for lam, point, colour in zip(lams, table[[x, y]].to_numpy(), colours, strict=True):
                each.plot(*point, "o", color=colour, markersize=8, label=f"{lam:g}")
            each.set(xlabel=MEASURE_LABELS[x], ylabel=MEASURE_LABELS[y])
        figure.legend(
            *axes[0].get_legend_handles_labels(),
            title="λ",
            loc="outside right upper",
            frameon=False,
        )
        study.keep(
            f"rate-distortion-{task.name}",
            f"Rate and distortion of the first layer on {task.name}, as λ varies.",
            Plate(figure, table),
        )

        first, last = table.iloc[0], table.iloc[-1]
        yield Claim(
            f"λ trades rate against distortion ({task.name})",
            NO_FIGURE,
            f"From λ = 0 to {lams[-1]}: L1 rate {first.l1_rate:.1f} to {last.l1_rate:.1f}, "
            "reconstruction error "
            f"{first.reconstruction_error:.3f} to {last.reconstruction_error:.3f}, log-likelihood "
            f"{first.log_likelihood:.1f} to {last.log_likelihood:.1f} nats (best at λ = "
            f"{lams[table.log_likelihood.argmax()]}).",
            "The rate falls at every step in λ; the error ends higher; "
            "the log-likelihood ends lower.",
            [
                bool((table.l1_rate.diff().dropna() < 0).all()),
                last.reconstruction_error > first.reconstruction_error,
                last.log_likelihood < first.log_likelihood,
            ],
            "CD-1, one seed. Annealed importance sampling with 100 chains and "
            f"{annealing['temperatures']:,} temperatures.",
        )
