"""Goh, Thome and Cord, section 4.1: natural images."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from explorer.data.loading import load_data
from explorer.estimators.rbm import SparseRBM
from explorer.figures.drawing import Plate, draw_filters, panels
from explorer.pictures import INK, LIFETIME
from explorer.studies.gabor import Gabor
from explorer.studies.jobs import Job, Result
from explorer.studies.papers.study import SEEDS, Claim, Settings, Study, described, spread, tidy
from explorer.studies.splits import Part, Splits
from explorer.studies.trial import PLAIN, measured

GOOD_FIT = 0.7
ORIENTED = 0.4  # a round dot also fits a Gabor function, so these are counted apart
WHITENED = {"n_components": 144, "visible": "gaussian", "scaling": "whiten", "batch_size": 200}


def _fits(result: Result) -> pd.DataFrame:
    fits = pd.DataFrame(result["gabors"], columns=Gabor._fields).rename_axis("unit")
    return fits[result["is_live"]]


def _good_share(result: Result, oriented: float = 0) -> float:
    fits = _fits(result)
    return (
        float(((fits.r_squared >= GOOD_FIT) & (fits.orientedness >= oriented)).mean())
        if len(fits)
        else 0
    )


def _unlike_gabors(result: Result) -> float:
    """The median fit breaks ties, so a model with no good fit still shows its best filters."""
    return -_good_share(result, ORIENTED) - 1e-3 * _fits(result).r_squared.median()


def gabor_filters(study: Study) -> Iterator[Claim]:
    base = {**WHITENED, "n_iter": study.size(20, 25)}
    alphas = study.size((0.3, 1.0, 3.0), (1.0,))
    candidates: dict[str, list[Settings]] = {
        "biased": [
            {**base, "whitening": alpha, "mu": mu, "phi": phi}
            for alpha in alphas
            for mu, phi in study.size([(0.01, 1.0), (0.02, 0.5)], [(0.01, 1.0)])
        ],
        "plain": [
            {**base, **PLAIN, "whitening": alpha, "weight_decay": decay}
            for alpha in alphas
            for decay in study.size((2e-4, 1e-2), (2e-4,))
        ],
    }
    measures: dict[str, Any] = {"filters": {}, "gabors": {}}
    best = study.tune("tuning-gabor", study.patches, candidates, _unlike_gabors, **measures)
    finals = [{**settings, "random_state": 1} for settings, _ in best.values()]
    results = dict(
        zip(best, study.run("Figure 4", study.patches, finals, "test", **measures), strict=True)
    )

    figure, axes = panels(2, 3, 3.8, 3.6)
    for each, (model, result) in zip(axes, results.items(), strict=False):
        draw_filters(
            each, result["filters"], study.patches.image_shape, f"{model.capitalize()} RBM"
        )
        fits, colour = _fits(result), LIFETIME if model == "biased" else INK
        good = fits[fits.r_squared >= GOOD_FIT]
        style = {"histtype": "step", "color": colour, "linewidth": 2, "label": model}
        axes[2].hist(fits.r_squared.clip(0, 1), np.linspace(0, 1, 21), **style)
        axes[3].hist(good.orientation, np.linspace(0, 180, 13), **style)
        axes[4].scatter(good.x, good.y, color=colour, s=12)
        axes[5].hist(good.frequency, np.linspace(0, 0.5, 16), **style)
    axes[2].set(xlabel="R² of the best Gabor function", ylabel="Live units")
    axes[2].legend(frameon=False, loc="upper center")
    axes[3].set(xlabel="Orientation, degrees", ylabel="Units that fit", xticks=range(0, 181, 45))
    axes[4].set(
        xlabel="Centre x, pixels", ylabel="Centre y, pixels", xlim=(-1.5, 14.5), ylim=(14.5, -1.5)
    )
    axes[5].set(xlabel="Frequency, cycles a pixel", ylabel="Units that fit")
    table = pd.concat({model: _fits(result) for model, result in results.items()}, names=["model"])
    study.keep(
        "figure-4",
        "Figure 4: filters from natural patches, and their Gabor fits.",
        Plate(figure, table.reset_index()),
    )

    biased, plain = results.values()
    good = _fits(biased).query(f"r_squared >= {GOOD_FIT}")
    bands = np.unique(good.orientation // 30).size
    low, high = good.frequency.quantile([0.1, 0.9])
    yield Claim(
        "Natural patches give Gabor-like filters (Figure 4)",
        "shown by eye",
        f"{_good_share(biased):.0%} of {biased['is_live'].sum()} live units fit with R² ≥ "
        f"{GOOD_FIT}, and "
        f"{_good_share(biased, ORIENTED):.0%} are also oriented, not dots. Plain RBM: "
        f"{_good_share(plain):.0%} and {_good_share(plain, ORIENTED):.0%}.",
        "At least 70% fit, and more than the plain RBM's.",
        [_good_share(biased) >= 0.7 and _good_share(biased) > _good_share(plain)],
        f"Best of {len(candidates['biased'])} settings for each model. Biased: "
        f"{described(biased, 'mu', 'phi', 'whitening')}.",
    )
    yield Claim(
        "They vary in orientation, position and frequency (Figure 4)",
        "shown by eye",
        f"Orientations fill {bands} of 6 bands of 30°. "
        f"Centres have a standard deviation of {good.x.std():.1f} by "
        f"{good.y.std():.1f} pixels. The middle 80% of frequencies span {low:.2f} to {high:.2f} "
        "cycles a pixel.",
        "All 6 bands; over 2 pixels each way; a frequency range of 1.5 times.",
        [bands == 6, min(good.x.std(), good.y.std()) > 2, high > 1.5 * low],
    )


@dataclass(frozen=True)
class _Transfer:
    natural: np.ndarray
    digits: dict[str, np.ndarray]  # patches, by split
    fingerprint: str


def transfer_trial(data: _Transfer, job: Job) -> Result:
    model = SparseRBM(**job["settings"], device=job["device"]).fit(data.natural)
    patches = data.digits[job["scored_on"]]
    if model.scaling == "whiten":  # ink has far more contrast than a photograph: match it first
        patches = patches / model._record.preprocessing.apply(patches).std()
    return {"transfer_error": measured(model, patches)["reconstruction_error"]}


def transfer(study: Study) -> Iterator[Claim]:
    def patches_from(part: Part) -> np.ndarray:
        return load_data(part.examples.reshape(-1, 28, 28), patch_size=14, n_patches=5000).examples

    sources: Splits = study.digits
    digits = {split: patches_from(sources.parts(split)[1]) for split in ("validation", "test")}
    data = _Transfer(
        study.patches.known.examples, digits, study.patches.fingerprint + sources.fingerprint
    )
    # The paper does not say how its patches were scaled, so try both usual ways.
    protocols: dict[str, tuple[Settings, float]] = {
        "whitened": ({**WHITENED, "whitening": 1.0}, 0.01),
        "raw": ({"n_components": 144, "batch_size": 200, "reconstruction": "mean"}, 0.05),
    }
    strengths = study.size([(0.01, 1.0), (0.02, 0.5), (0.05, 0.5), (0.1, 0.2)], [(0.02, 0.5)])
    plains = study.size([(1.0, 2e-4), (1.0, 2e-3), (0.3, 2e-4), (2.0, 2e-5)], [(1.0, 2e-4)])
    candidates: dict[str, list[Settings]] = {}
    for name, (base, rate) in protocols.items():
        base = {**base, "n_iter": 10, "learning_rate": rate}
        candidates[f"{name}, biased"] = [{**base, "mu": mu, "phi": phi} for mu, phi in strengths]
        candidates[f"{name}, plain"] = [
            {**base, **PLAIN, "learning_rate": rate * factor, "weight_decay": decay}
            for factor, decay in plains
        ]
    best = study.tune(
        "tuning-transfer", data, candidates, lambda r: r["transfer_error"], transfer_trial
    )
    finals = [{**settings, "random_state": seed} for settings, _ in best.values() for seed in SEEDS]
    results = study.run("Transfer", data, finals, "test", transfer_trial)
    table = tidy(results, model=np.repeat(list(best), len(SEEDS)))
    errors = {model: rows.transfer_error for model, rows in table.groupby("model")}

    figure, axes = panels(1, 2)
    changes, ours = [], []
    for each, name in zip(axes, protocols, strict=True):
        plain, biased = errors[f"{name}, plain"], errors[f"{name}, biased"]
        heights, spreads = [plain.mean(), biased.mean()], [plain.std(), biased.std()]
        each.bar(
            ["plain", "biased"],
            heights,
            yerr=spreads,
            color=[INK, LIFETIME],
            ecolor="grey",
            capsize=4,
        )
        each.set(title=f"{name.capitalize()} patches", ylabel="Error on digit patches")
        changes.append(biased.mean() / plain.mean() - 1)
        ours.append(
            f"{name.capitalize()}: {spread(biased, 4)} against {spread(plain, 4)} "
            f"({changes[-1]:+.0%})."
        )
    study.keep(
        "transfer",
        "Section 4.1: reconstructing digit patches with filters from natural images.",
        Plate(figure, table),
    )
    yield Claim(
        "The filters transfer: they reconstruct digit patches better than a plain "
        "RBM's (section 4.1)",
        "43% lower error",
        " ".join(ours),
        "In each protocol, an error that is lower by at least half of the paper's margin.",
        [change < -0.215 for change in changes],
        "Gaussian units on whitened patches and Bernoulli units on raw ones, "
        f"best of {len(strengths)} settings each.",
    )
