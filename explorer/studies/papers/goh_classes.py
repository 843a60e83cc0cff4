"""Goh, Thome and Cord, Figures 5 and 7: strokes, and telling digits apart."""

import math
from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd

from explorer.figures.drawing import (
    MEASURE_LABELS,
    Plate,
    draw_filters,
    draw_reference,
    filter_table,
    panels,
)
from explorer.pictures.colours import LIFETIME
from explorer.studies.jobs import Result
from explorer.studies.papers.claims import Claim, below, every, explained, rising, spread
from explorer.studies.papers.study import SEEDS, Settings, Study, described, listed, tidy
from explorer.studies.trial import PLAIN

COSTS = [0.3, 1.0]
_MEANS = {"reconstruction": "mean"}  # as in the paper's section 1.2
_REFINEMENTS: list[Callable[[Settings], Settings]] = [
    lambda best: {"schedule": "linear", "learning_rate": 2 * best["learning_rate"]},
    lambda _: {"weight_decay": 6e-4},
    lambda _: _MEANS,
    lambda _: {"centred": True},
    lambda _: {"gibbs_steps": 3},
    lambda best: {**_MEANS, "learning_rate": best["learning_rate"] / 2},
    lambda _: {"n_iter": 40},
    lambda best: {**_MEANS, "schedule": "linear", "learning_rate": 2 * best["learning_rate"]},
    lambda best: {"weight_decay": 2 * best["weight_decay"]},
]


def batch_for(mu: float, rate: float = 0.05) -> Settings:
    """A batch of 1/μ or more, or the targets cannot average μ. Fewer updates get a higher rate."""
    size = max(100, round(1 / mu))
    return {"batch_size": size, "learning_rate": rate if size < 300 else 2 * rate}


def _tuned(study: Study) -> tuple[dict[str, tuple[Settings, Result]], int]:
    """Each model's best settings, and how many each tried: its own, then changes to its best."""
    base = {
        "n_components": study.size(1000, 200),
        "n_iter": 20,
        "learning_rate": 0.05,
        "weight_decay": 2e-4,
    }
    strengths = study.size([(0.05, 0.1), (0.05, 0.2)], [(0.05, 0.5), (0.1, 0.2)])
    rates = 0.05, 0.1
    refinements = study.size(_REFINEMENTS, [])
    candidates: dict[str, list[Settings]] = {
        "biased": [{**base, "mu": mu, "phi": phi} for mu, phi in strengths],
        "plain": [{**base, **PLAIN, "learning_rate": rate} for rate in rates],
    }
    best = study.tune(
        "tuning-digits",
        study.digits,
        candidates,
        lambda result: result["error_percent"],
        refinements=refinements,
        classes={"costs": COSTS},
    )
    return best, len(rates) + len(refinements)


def classification(study: Study) -> Iterator[Claim]:
    best, tried = _tuned(study)
    refined = ["learning_rate", "schedule", "weight_decay", "reconstruction", "n_iter"]
    refined += ["centred", "gibbs_steps"]
    finals = {
        model: study.repeated(
            f"Headline, {model}",
            study.digits,
            settings,
            classes={"costs": [tuned["classifier_c"]]},
            filters={},
            strokes={},
        )
        for model, (settings, tuned) in best.items()
    }
    table = tidy([*finals["biased"], *finals["plain"]], model=np.repeat(list(finals), len(SEEDS)))
    study.keep_table("headline", table)
    biased, plain = ([run["error_percent"] for run in runs] for runs in finals.values())
    gain = 1 - np.mean(biased) / np.mean(plain)
    holds = [below(biased, plain), below(biased, 0.855 * np.array(plain))]
    yield Claim(
        "A biased RBM classifies digits better than a plain one (Figure 7b)",
        "about 3.06% against 4.3%: 29% lower",
        f"Test error {spread(biased)}% against {spread(plain)}% over {len(SEEDS)} seeds: "
        f"{abs(gain):.0%} {'lower' if gain > 0 else 'higher'}.",
        "The error is lower; by at least half of the paper's margin.",
        holds,
        f"Best of {tried} settings for each model. "
        f"Biased: {described(best['biased'][0], 'mu', 'phi', *refined)}. "
        f"Plain: {described(best['plain'][0], *refined)}.",
        cause="" if all(holds) else _why_the_gain_is_small(study, biased),
    )
    yield from _strokes(study, finals)


def _untuned(study: Study) -> pd.DataFrame:
    """The test scores of a plain RBM at a cautious rate, which nobody has tuned."""
    settings = {**PLAIN, "n_components": study.size(1000, 200), "learning_rate": 0.01}
    return study.compare(
        "untuned", study.digits, {"plain": settings}, classes={"costs": [1.0]}, strokes={}
    )["plain"]


def _why_the_gain_is_small(study: Study, biased: list[float]) -> str:
    untuned = _untuned(study).error_percent
    return explained(
        "the margin depends on how well the plain RBM is tuned",
        below(biased, 0.855 * untuned),
        f"An untuned one, with 10 epochs at a rate of 0.01, gives {spread(untuned)}%, and against "
        f"it the gain is {1 - np.mean(biased) / untuned.mean():.0%}.",
    )


def _strokes(study: Study, results: dict[str, list[Result]]) -> Iterator[Claim]:
    shape = study.digits.image_shape
    shown = {model: runs[0]["filters"][:100] for model, runs in results.items()}
    figure, axes = panels(1, 2, 5, 5.5)
    for each, (model, filters) in zip(axes, shown.items(), strict=True):
        draw_filters(each, filters, shape, f"{model.capitalize()} RBM")
    caption = (
        f"Figure 5: the first 100 of {results['biased'][0]['n_components']:,} filters "
        "learnt from digits."
    )
    study.keep("figure-5", caption, Plate(figure, filter_table(shown)))
    biased, plain = ([100 * run["stroke_share"] for run in runs] for runs in results.values())
    extent = np.mean([run["extent"] for run in results["biased"]])
    has_more = below(plain, biased)
    yield Claim(
        "Digits give localised, stroke-like filters (Figure 5)",
        "shown by eye",
        f"{spread(biased, 0)}% of live filters are one stroke, against {spread(plain, 0)}% for the "
        f"plain RBM. The median filter's energy covers {extent:.0%} of the image.",
        "A stroke is one patch, twice as long as wide, "
        "that holds 70% of the weights above half the peak. "
        "There must be more than the plain RBM has; and over a third of the filters.",
        [has_more, below(100 / 3, biased)],
        cause="" if has_more else _why_plain_has_strokes(study, tidy(results["plain"])),
    )


def _why_plain_has_strokes(study: Study, tuned: pd.DataFrame) -> str:
    untuned = _untuned(study)
    return explained(
        "tuning makes the plain RBM sparse too",
        below(tuned.mean_activity, untuned.mean_activity)
        and below(untuned.stroke_share, tuned.stroke_share),
        f"Its mean activity is {spread(tuned.mean_activity)}. An untuned one's is "
        f"{spread(untuned.mean_activity)}, and {spread(100 * untuned.stroke_share, 0)}% of its "
        "filters are strokes.",
    )


def against_mu(study: Study) -> Iterator[Claim]:
    mus = study.size((0.001, 0.003, 0.01, 0.02, 0.05, 0.12), (0.001, 0.01, 0.05, 0.12))
    epochs = {"n_iter": study.size(10, 20)}
    tuned = {model: settings | epochs for model, (settings, _) in _tuned(study)[0].items()}

    def scored(model: str, runs: list[Settings]) -> pd.DataFrame:
        classes = {"costs": [1.0]}
        # A point costs up to four minutes, so only --all-seeds repeats them.
        return study.curve(
            f"Figure 7, {model}", study.digits, runs, lambda _: False, classes=classes
        )

    least_updates = study.size(3000, 300)
    rate = tuned["biased"]["learning_rate"]
    variations = [{**tuned["biased"], "mu": mu, **batch_for(mu, rate)} for mu in mus]
    for each in variations:  # large batches would otherwise leave the smallest μ under-trained
        needed = math.ceil(least_updates * each["batch_size"] / len(study.digits.known.examples))
        each["n_iter"] = max(epochs["n_iter"], needed)
    biased, plain = scored("biased", variations), scored("plain", [tuned["plain"]])
    curve = biased.groupby("mu")
    figure, axes = panels(1, 2, 4.2, 3.2)
    for each, measure in zip(axes, ("class_entropy", "error_percent"), strict=True):
        means, spreads = curve[measure].mean(), curve[measure].std().fillna(0)
        each.errorbar(mus, means, spreads, fmt="o-", color=LIFETIME, label="biased RBM")
        draw_reference(each, plain[measure].mean(), plain[measure].std())
        each.set(xscale="log", xlabel="μ", ylabel=MEASURE_LABELS[measure])
    axes[0].legend(frameon=False)
    table = pd.concat({"biased": biased, "plain": plain}, names=["model"]).reset_index("model")
    study.keep(
        "figure-7", "Figure 7: class entropy and test error against μ.", Plate(figure, table)
    )

    entropy, error = (dict(iter(curve[measure])) for measure in ("class_entropy", "error_percent"))
    seeds = "Three seeds" if study.all_seeds else "One seed (--all-seeds gives three)"
    protocol = (
        f"{seeds}. Each model has its best settings, but trains for {epochs['n_iter']} epochs, or "
        f"{least_updates:,} updates if that is more, in batches of 1/μ or 100."
    )
    least = curve.class_entropy.mean().idxmin()
    falls = rising(entropy.values())
    is_lower = every(below(each, plain.class_entropy) for each in entropy.values())
    causes = [
        _why_entropy_rises(study, variations[:2]) if falls is False else "",
        _why_plain_is_specific(biased, plain) if is_lower is False else "",
    ]
    yield Claim(
        "Class entropy ⟨H⟩ falls steadily with μ (Figure 7a)",
        "monotonic",
        f"{spread(entropy[mus[-1]])} bits at μ = {mus[-1]} and {spread(entropy[mus[0]])} at μ = "
        f"{mus[0]}. Least at μ = {least} ({spread(entropy[least])}). "
        f"Plain: {spread(plain.class_entropy)}.",
        "It falls at every step down in μ; and is below the plain RBM's throughout.",
        [falls, is_lower],
        protocol,
        " ".join(filter(None, causes)),
    )
    least = curve.error_percent.mean().idxmin()
    lower = [mu for mu in mus if below(error[mu], plain.error_percent)]
    against_plain = (
        f"Lower than plain ({spread(plain.error_percent)}%) at μ = {listed(lower) or 'none'}."
        if study.all_seeds
        else f"Plain: {spread(plain.error_percent)}%."
    )
    in_range = {mu: error[mu] for mu in mus if 0.01 <= mu <= 0.1}
    beats_plain = every(below(each, plain.error_percent) for each in in_range.values())
    yield Claim(
        "Error is least at a low μ, but not the lowest (Figure 7b)",
        "better than plain for about 0.01 ≤ μ ≤ 0.1",
        f"Least at μ = {least} ({spread(error[least])}%), and {spread(error[mus[0]])}% at μ = "
        f"{mus[0]}. {against_plain}",
        "The least error is below both ends'; and every μ from 0.01 to 0.1 beats the plain RBM.",
        [
            every(below(error[least], error[end]) for end in (mus[0], mus[-1])),
            beats_plain,
        ],
        protocol,
        _why_the_range_is_narrow(study, in_range) if beats_plain is False else "",
    )


def _why_entropy_rises(study: Study, smallest: list[Settings]) -> str:
    units = study.size(250, 40)
    models = {
        f"mu {each['mu']}, phi {phi}": each | {"phi": phi, "n_components": units}
        for phi in (smallest[0]["phi"], 1.0)
        for each in smallest
    }
    runs = list(study.compare("smallest-mu", study.digits, models, entropy={}).values())
    described_runs = [
        f"from {spread(larger.class_entropy)} to {spread(smaller.class_entropy)} bits, and the "
        f"activity from {larger.mean_activity.mean():.3f} to {smaller.mean_activity.mean():.3f}"
        for smaller, larger in (runs[:2], runs[2:])
    ]
    return explained(
        "at the smallest μ, the bias no longer makes the code sparser",
        below(0.9 * runs[1].mean_activity, runs[0].mean_activity),
        f"With {units} units, lowering μ from {smallest[1]['mu']} to {smallest[0]['mu']} takes ⟨H⟩ "
        f"{described_runs[0]}. With φ = 1 it takes ⟨H⟩ {described_runs[1]}.",
    )


def _why_plain_is_specific(biased: pd.DataFrame, plain: pd.DataFrame) -> str:
    densest = biased[biased.mu == biased.mu.max()]
    return explained(
        "the plain RBM's code is already sparser than the largest μ asks for",
        below(plain.mean_activity, densest.mean_activity),
        f"Its mean activity is {spread(plain.mean_activity, 3)}, against "
        f"{spread(densest.mean_activity, 3)} at μ = {biased.mu.max()}.",
    )


def _why_the_range_is_narrow(study: Study, errors: dict[float, pd.Series]) -> str:
    untuned = _untuned(study).error_percent
    beating = [mu for mu, error in errors.items() if below(error, untuned)]
    return explained(
        "the range depends on how well the plain RBM is tuned",
        len(beating) == len(errors),
        f"An untuned one gives {spread(untuned)}%, which is beaten at μ = "
        f"{listed(beating) or 'none'}.",
    )
