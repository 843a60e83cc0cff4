"""Our own experiment: how much log-likelihood does a sparser code cost a generative model?"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from explorer.engine.ranking import rank_targets
from explorer.figures.drawing import MEASURE_LABELS, Plate, panels
from explorer.pictures.colours import INK, SERIES
from explorer.studies.jobs import Job, Result
from explorer.studies.papers.claims import Claim, below, every, explained, spread
from explorer.studies.papers.study import SEEDS, Settings, Study, listed, tidy
from explorer.studies.splits import Splits
from explorer.studies.trial import PLAIN, trial

GENERATIVE = {
    **PLAIN,
    "persistent": True,
    "schedule": "linear",
    "centred": True,
    "learning_rate": 0.05,
    "momentum": 0.5,
    "mu": 0.05,
}
KNOBS = {"phi": ("bias", "φ", SERIES[2]), "lam": ("L1 cost", "λ", SERIES[3])}
ESTIMATES = {"log_likelihood": "AIS", "reverse_log_likelihood": "reverse AIS"}

_claim = partial(
    Claim, paper="none: our own question", words=("holds", "partly holds", "does not hold")
)


def sparsity_cost(study: Study) -> Iterator[Claim]:
    digits = study.binary_digits
    data = replace(digits, known=digits.known.take(slice(10_000)))
    base = {**GENERATIVE, "n_components": study.size(100, 40), "n_iter": study.size(60, 20)}
    values = {
        "phi": study.size((0.1, 0.25, 0.5, 1.0), (0.25, 1.0)),
        "lam": study.size((0.2, 0.4, 0.7, 1.0), (0.3, 0.6)),
    }
    points = [{}, *({knob: value} for knob in KNOBS for value in values[knob])]
    runs = [{**base, **point, "random_state": seed} for point in points for seed in SEEDS]
    temperatures = study.size(5000, 300)
    results = study.run("Cost", data, runs, "test", likelihood={"temperatures": temperatures})
    table = tidy(results, model=np.repeat([next(iter(p), "plain") for p in points], len(SEEDS)))
    plain = table[table.model == "plain"]
    curves = {knob: table[table.model.isin(["plain", knob])] for knob in KNOBS}
    study.keep(
        "cost",
        "Test log-likelihood against the activity ratios: mean ± SD over three seeds. "
        "AIS errs high, and reverse AIS low.",
        _plate(table, curves),
    )

    protocol = (
        f"{base['n_components']} units, {base['n_iter']} epochs of centred, persistent training "
        f"with a falling rate. Each estimate has 100 chains and {temperatures:,} temperatures."
    )
    sparsest = {knob: _most_selective(curves[knob], knob) for knob in KNOBS}
    for knob, (name, symbol, _) in KNOBS.items():
        mildest = curves[knob][curves[knob][knob] == values[knob][0]]
        yield _claim(
            f"The {name} makes units more selective, and costs log-likelihood",
            ours=f"Plain: {_described(plain)}. "
            + " ".join(
                f"{symbol} = {rows[knob].iloc[0]:g}: {_described(rows)}."
                for rows in (mildest, sparsest[knob])
            ),
            test=f"At its most selective {symbol}, the lifetime ratio is below the plain RBM's; so "
            "is the log-likelihood by AIS; and by reverse AIS.",
            holds=[below(sparsest[knob][each], plain[each]) for each in ("lifetime", *ESTIMATES)],
            tried=f"{symbol} = {listed(values[knob])}, with μ = {base['mu']}. {protocol}"
            if knob == "phi"
            else f"{symbol} = {listed(values[knob])}. The same training.",
        )

    costs = dict(iter(table[table.model == "lam"].groupby("lam")))
    matched = {
        (lam, each): _at_ratios(curves["phi"], each, rows)
        for lam, rows in costs.items()
        for each in ESTIMATES
    }
    yield _claim(
        "At the same lifetime ratio, the bias costs less than the L1 cost",
        ours="The bias against λ, in nats by AIS: "
        + "; ".join(
            f"{spread(matched[lam, 'log_likelihood'], 1)} against "
            f"{spread(rows.log_likelihood, 1)} at a ratio of {rows.lifetime.mean():.2f}"
            for lam, rows in costs.items()
        )
        + ".",
        test="At every λ's ratio, the bias has the higher log-likelihood by AIS; "
        "and by reverse AIS.",
        holds=[
            every(below(rows[each], matched[lam, each]) for lam, rows in costs.items())
            for each in ESTIMATES
        ],
        tried="Each seed's curve for the bias is interpolated in straight lines.",
        cause=_why_the_bias_costs_more(study, data, base, temperatures, table),
    )
    l1 = sparsest["lam"]
    yield _claim(
        "The bias reaches a selectivity that the L1 cost does not",
        ours=f"Lowest lifetime ratio: {spread(sparsest['phi'].lifetime, 3)} against "
        f"{spread(l1.lifetime, 3)}, with {spread(sparsest['phi'].silent, 0)} and "
        f"{spread(l1.silent, 0)} silent units.",
        test="The bias's lowest ratio is below that of every λ tried.",
        holds=[below(sparsest["phi"].lifetime, l1.lifetime)],
    )


def _sparing_trial(splits: Splits, job: Job) -> Result:
    """Run a trial in which the ranks say which way to push a response, but not how hard.

    The push is as hard as the L1 cost's with λ = φ, so it fades as a response nears 0 or 1.
    """

    def targets(h: np.ndarray, rows: np.ndarray) -> np.ndarray:
        direction = np.sign(rank_targets(h, job["settings"]["mu"], "both") - h)
        return h + h * (1 - h) * direction

    return trial(splits, {**job, "settings": {**job["settings"], "targets": targets}})


def _why_the_bias_costs_more(
    study: Study, data: Splits, base: Settings, temperatures: int, table: pd.DataFrame
) -> str:
    """Return the verdict of one more experiment, in which the bias spares sure responses."""
    values = study.size((0.2, 0.4, 0.7, 1.0), (1.0,))
    runs = [{**base, "phi": phi, "random_state": seed} for phi in values for seed in SEEDS]
    likelihood = {"temperatures": temperatures}
    sparing = tidy(study.run("Sparing", data, runs, "test", _sparing_trial, likelihood=likelihood))
    study.keep_table("sparing", sparing)
    plain, findings, figures = table[table.model == "plain"], [], []
    curves = table[table.model.isin(["plain", "phi"])], pd.concat([plain, sparing])
    for _, rows in table[table.model == "lam"].groupby("lam"):
        usual, spared = (_at_ratios(curve, "log_likelihood", rows) for curve in curves)
        if below(usual, rows.log_likelihood):
            findings.append(below(usual, spared))
            figures.append(
                f"{spread(spared, 1)} at a ratio of {rows.lifetime.mean():.2f}, where the usual "
                f"bias has {spread(usual, 1)} and λ has {spread(rows.log_likelihood, 1)}"
            )
    return explained(
        "the bias also pushes on responses that are nearly sure, which the L1 cost spares",
        every(findings),
        f"With a push of φh(1 − h) towards the same targets, and φ = {listed(values)}, it has "
        f"{'; '.join(figures) or 'no clear loss to make up'}.",
    )


def _most_selective(curve: pd.DataFrame, knob: str) -> pd.DataFrame:
    return curve[curve[knob] == curve.groupby(knob).lifetime.mean().idxmin()]


def _described(rows: pd.DataFrame) -> str:
    return (
        f"ratio {spread(rows.lifetime, 3)}, {spread(rows.log_likelihood, 1)} nats "
        f"(reverse {spread(rows.reverse_log_likelihood, 1)})"
    )


def _at_ratios(curve: pd.DataFrame, measure: str, others: pd.DataFrame) -> list[float]:
    """Each seed's `measure` at that seed's lifetime ratio in `others`; NaN beyond the curve."""
    seeds = dict(iter(curve.sort_values("lifetime").groupby("random_state")))
    return [
        np.interp(ratio, seeds[seed].lifetime, seeds[seed][measure], left=np.nan, right=np.nan)
        for seed, ratio in zip(others.random_state, others.lifetime, strict=True)
    ]


def _plate(table: pd.DataFrame, curves: dict[str, pd.DataFrame]) -> Plate:
    figure, axes = panels(1, 2, 5, 4)
    for each, ratio in zip(axes, ("lifetime", "population"), strict=True):
        for knob, (name, symbol, colour) in KNOBS.items():
            points = curves[knob].groupby(knob)[[ratio, *ESTIMATES]]
            means, spreads = points.mean(), points.std()
            for (measure, estimate), style in zip(ESTIMATES.items(), ("o-", ".:"), strict=True):
                bars = spreads[measure], spreads[ratio]
                label = f"{name}, {estimate}"
                each.errorbar(means[ratio], means[measure], *bars, style, color=colour, label=label)
            for value, at in means.iterrows():
                text, ink = (f"{symbol} {value:g}", colour) if value else ("plain", INK)
                offset = (6, -14) if knob == "phi" and value else (-26, 6)
                place = at[ratio], at.log_likelihood
                each.annotate(text, place, offset, textcoords="offset points", color=ink, size=9)
        each.set(xlabel=MEASURE_LABELS[ratio], ylabel="Test log-likelihood, nats", xlim=(0, None))
    axes[0].legend(frameon=False, fontsize=9, loc="lower right")
    return Plate(figure, table)
