"""Goh, Thome and Cord, Figure 6 and section 2.1: what the biases do to the activity ratios."""

from collections.abc import Iterator

import numpy as np

from explorer.engine.ranking import DOMAINS
from explorer.figures.drawing import MEASURE_LABELS, Plate, draw_reference, panels
from explorer.pictures import LIFETIME, POPULATION
from explorer.studies.papers.goh_classes import batch_for
from explorer.studies.papers.study import Claim, Settings, Study, tidy
from explorer.studies.trial import PLAIN

RATIOS = {"lifetime": LIFETIME, "population": POPULATION}


def _base(study: Study) -> Settings:
    return {
        "n_components": study.size(1000, 144),
        "n_iter": study.size(4, 20),
        "learning_rate": 0.05,
    }


def ratios(study: Study) -> Iterator[Claim]:
    mus = study.size((0.005, 0.01, 0.02, 0.05, 0.1, 0.2), (0.01, 0.05, 0.2))
    runs = [
        {**_base(study), **batch_for(mu), "mu": mu, "bias": bias} for bias in DOMAINS for mu in mus
    ]
    *results, plain = study.run(
        "Figure 6", study.digits, [*runs, {**_base(study), **PLAIN}], "test"
    )
    curves = dict(iter(tidy(results).groupby("bias")))

    figure, axes = panels(1, 3, 3.8, 3.4)
    for each, bias, title in zip(
        axes, DOMAINS, ("(a) Both", "(b) Selectivity only", "(c) Sparsity only"), strict=True
    ):
        for (ratio, colour), nudge in zip(RATIOS.items(), (0.96, 1.04), strict=True):
            curve = curves[bias]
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
    table = tidy([*results, plain], model=["biased"] * len(results) + ["plain"])
    study.keep(
        "figure-6", "Figure 6: activity ratios of test digits against μ.", Plate(figure, table)
    )

    both = curves["both"]
    yield Claim(
        "Both activity ratios fall with μ (Figure 6a)",
        "shown as a plot",
        " ".join(
            f"{ratio.capitalize()}: {both[ratio].iloc[-1]:.3f} at μ = {mus[-1]} to "
            f"{both[ratio].iloc[0]:.3f} "
            f"at μ = {mus[0]} (plain {plain[ratio]:.3f})."
            for ratio in RATIOS
        ),
        "Each ratio falls at every step down in μ.",
        [bool(np.all(np.diff(both[ratio]) > 0)) for ratio in RATIOS],
    )
    for bias, other, panel in ("selectivity", "population", "b"), ("sparsity", "lifetime", "c"):
        widening = curves[bias][f"{other}_sd"].to_numpy() / both[f"{other}_sd"].to_numpy()
        yield Claim(
            f"Biasing only {bias} leaves {other} ratios widely spread (Figure 6{panel})",
            "shown as a plot",
            f"Their standard deviation is {np.median(widening):.1f} times that with both biases "
            f"(median over μ; from {widening.min():.1f} to {widening.max():.1f}).",
            "Wider at every μ; and 1.5 times as wide at the median.",
            [widening.min() > 1, np.median(widening) >= 1.5],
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
    results = study.run(
        "Section 2.1", study.digits, [biased, *matched], "test", classes={"costs": [1.0]}
    )
    names = ["biased", "Lee", "Nair–Hinton"]
    table = tidy(results, model=names)

    measures = "mean_activity", "lifetime", "population", "error_percent"
    figure, axes = panels(1, 4, 2.9, 3)
    for each, measure in zip(axes, measures, strict=True):
        each.bar(
            names,
            table[measure],
            yerr=table.get(f"{measure}_sd"),
            color=RATIOS.get(measure, "grey"),
            capsize=4,
        )
        each.set_ylabel(MEASURE_LABELS[measure])
    study.keep(
        "section-2-1",
        "Section 2.1: the bias and the two mean-activity penalties, at equal mean activity.",
        Plate(figure, table),
    )

    def listed(measure: str) -> str:
        return ", ".join(
            f"{name} {value:.3f}" for name, value in zip(names, table[measure], strict=True)
        )

    is_fair = (abs(table.mean_activity / table.mean_activity[0] - 1) <= 0.1).to_numpy()
    tried = (
        f"Mean activity: {listed('mean_activity')}. "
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
            f"{what}: {listed(measure)}.",
            "The biased RBM's is lower than each baseline's by 5% or more.",
            [is_fair[i] and table[measure][0] <= 0.95 * table[measure][i] for i in (1, 2)],
            tried,
        )
