"""Goh, Thome and Cord, Figure 6 and section 2.1: what the biases do to the activity ratios."""

from collections.abc import Iterator

import numpy as np

from explorer.engine.ranking import DOMAINS
from explorer.figures.drawing import MEASURE_LABELS, Plate, draw_reference, panels
from explorer.pictures.colours import LIFETIME, POPULATION
from explorer.studies.papers.claims import Claim, below, by_point, every, rising, spread
from explorer.studies.papers.goh_classes import batch_for
from explorer.studies.papers.study import Settings, Study, listed
from explorer.studies.trial import PLAIN

RATIOS = {"lifetime": LIFETIME, "population": POPULATION}


def _base(study: Study) -> Settings:
    return {
        "n_components": study.size(1000, 144),
        "n_iter": study.size(4, 20),
        "learning_rate": 0.05,
    }


def ratios(study: Study) -> Iterator[Claim]:
    mus = study.size((0.005, 0.02, 0.05, 0.2), (0.01, 0.05, 0.2))
    runs = [
        {**_base(study), **batch_for(mu), "mu": mu, "bias": bias} for bias in DOMAINS for mu in mus
    ]
    table = study.curve(
        "Figure 6",
        study.digits,
        [*runs, {**_base(study), **PLAIN}],
        seeded=lambda run: run.get("mu") in (mus[0], mus[-1]),
    )
    table.insert(0, "model", np.where(table.mu.isna(), "plain", "biased"))
    curves = dict(iter(table.groupby("bias")))
    plain = table[table.model == "plain"].mean(numeric_only=True)

    figure, axes = panels(1, 3, 3.8, 3.4)
    for each, bias, title in zip(
        axes, DOMAINS, ("(a) Both", "(b) Selectivity only", "(c) Sparsity only"), strict=True
    ):
        for (ratio, colour), nudge in zip(RATIOS.items(), (0.96, 1.04), strict=True):
            curve = curves[bias].groupby("mu", as_index=False).mean(numeric_only=True)
            each.errorbar(
                curve.mu * nudge,
                curve[ratio],
                curve[f"{ratio}_sd"],
                fmt="o-",
                color=colour,
                capsize=3,
                label=ratio,
            )
            draw_reference(each, plain[ratio], colour=colour, label=f"plain RBM, {ratio}")
        each.set(
            xscale="log",
            xlabel="μ",
            ylabel="Activity ratio, mean ± SD",
            title=title,
            ylim=(-0.08, 0.75),
        )
    axes[0].legend(frameon=False, fontsize=8, loc="upper left")
    caption = "Figure 6: activity ratios of test digits against μ. Bars span units, or examples."
    study.keep("figure-6", caption, Plate(figure, table))

    both = {ratio: by_point(curves["both"], "mu", ratio) for ratio in RATIOS}
    judged = f"Judged where there are three seeds: μ = {listed(both['lifetime'])}."
    yield Claim(
        "Both activity ratios fall with μ (Figure 6a)",
        "shown as a plot",
        " ".join(
            f"{ratio.capitalize()}: {spread(points[mus[-1]], 4)} at μ = {mus[-1]} to "
            f"{spread(points[mus[0]], 4)} at μ = {mus[0]} (plain {plain[ratio]:.3f})."
            for ratio, points in both.items()
        ),
        "Each ratio is lower at a lower μ.",
        [rising(points.values()) for points in both.values()],
        judged,
    )
    for bias, other, panel in ("selectivity", "population", "b"), ("sparsity", "lifetime", "c"):
        alone, together = (by_point(curves[each], "mu", f"{other}_sd") for each in (bias, "both"))
        compared = "; ".join(
            f"{spread(alone[mu], 3)} against {spread(together[mu], 3)} at μ = {mu}" for mu in alone
        )
        yield Claim(
            f"Biasing only {bias} leaves {other} ratios widely spread (Figure 6{panel})",
            "shown as a plot",
            f"Their standard deviation, against that with both biases: {compared}.",
            "Wider at each μ; and 1.5 times as wide.",
            [every(below(times * together[mu], alone[mu]) for mu in alone) for times in (1, 1.5)],
            judged,
        )


def earlier_regularisers(study: Study) -> Iterator[Claim]:
    biased = {**_base(study), "mu": 0.05, "phi": 0.5}
    [goal] = (
        run["mean_activity"]
        for run in study.run("Mean activity", study.digits, [biased], "validation")
    )
    weights = {"lee": study.size((3, 10, 30), (10,)), "nair-hinton": study.size((0.3, 1, 3), (1,))}
    candidates: dict[str, list[Settings]] = {
        penalty: [
            {**biased, **PLAIN, "penalty": penalty, "eta": eta, "mu": round(goal, 4)}
            for eta in etas
        ]
        for penalty, etas in weights.items()
    }
    best = study.tune(
        "tuning-penalties", study.digits, candidates, lambda r: abs(r["mean_activity"] - goal)
    )
    # A penalty settles a little off its target, so move the target by that much.
    matched = [
        {**settings, "mu": round(max(2 * goal - tuned["mean_activity"], 0.001), 4)}
        for settings, tuned in best.values()
    ]
    table = study.curve(
        "Section 2.1", study.digits, [biased, *matched], lambda _: True, classes={"costs": [1.0]}
    )
    names = ["biased", "Lee", "Nair–Hinton"]
    table.insert(0, "model", np.repeat(names, len(table) // len(names)))
    runs = dict(iter(table.groupby("model", sort=False)))
    means = table.groupby("model", sort=False).mean(numeric_only=True)

    measures = "mean_activity", "lifetime", "population", "error_percent"
    figure, axes = panels(1, 4, 2.9, 3)
    for each, measure in zip(axes, measures, strict=True):
        each.bar(
            names,
            means[measure],
            yerr=means.get(f"{measure}_sd"),
            color=RATIOS.get(measure, "grey"),
            capsize=4,
        )
        each.set_ylabel(MEASURE_LABELS[measure])
    study.keep(
        "section-2-1",
        "Section 2.1: the bias and the two mean-activity penalties, at equal mean activity. "
        "Means of three seeds; bars span units, or examples.",
        Plate(figure, table),
    )

    def each_model(measure: str) -> str:
        return ", ".join(f"{name} {spread(rows[measure], 3)}" for name, rows in runs.items())

    is_fair = abs(means.mean_activity / means.mean_activity["biased"] - 1) <= 0.1
    tried = (
        f"Mean activity: {each_model('mean_activity')}. "
        "A baseline counts only within 10% of the biased RBM's."
    )
    for claim, measure, what in (
        (
            "A low mean activity makes units less selective than ranked targets do",
            "lifetime",
            "Lifetime ratio",
        ),
        (
            "Mean-activity penalties leave examples unevenly represented",
            "population_sd",
            "SD of the population ratio",
        ),
    ):
        yield Claim(
            f"{claim} (section 2.1)",
            "argued, not measured",
            f"{what}: {each_model(measure)}.",
            "The biased RBM's is lower than each baseline's by 5% or more.",
            [
                bool(is_fair[name]) and below(runs["biased"][measure], 0.95 * runs[name][measure])
                for name in names[1:]
            ],
            tried,
        )
