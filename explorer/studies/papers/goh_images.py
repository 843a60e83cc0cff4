"""Goh, Thome and Cord, section 4.1: natural images."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from explorer.data.loading import load_data
from explorer.figures.drawing import Plate, draw_filters, panels
from explorer.pictures.colours import INK, LIFETIME
from explorer.studies.gabor import GOOD_FIT, Gabor
from explorer.studies.jobs import Result
from explorer.studies.papers.claims import Claim, below, every, explained, rising, spread
from explorer.studies.papers.study import SEEDS, Settings, Study, described, listed, tidy
from explorer.studies.splits import Part, Splits
from explorer.studies.transfer_trial import Transfer, transfer_trial
from explorer.studies.trial import PLAIN

ORIENTED = 0.4  # a round dot also fits a Gabor function, so these are counted apart
WHITENED = {"n_components": 144, "visible": "gaussian", "scaling": "whiten", "batch_size": 200}
_GABORS: dict[str, Any] = {"filters": {}, "gabors": {}}


def _fits(result: Result) -> pd.DataFrame:
    """The live units' fits."""
    fits = pd.DataFrame(result["gabors"], columns=Gabor._fields).rename_axis("unit")
    fits["good"] = [Gabor(*each).is_good for each in result["gabors"]]
    return fits.astype({"on_bound": bool})[result["is_live"]]


def _good_share(result: Result, oriented: float = 0) -> float:
    fits = _fits(result)
    return float((fits.good & (fits.orientedness >= oriented)).mean()) if len(fits) else 0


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
    best = study.tune("tuning-gabor", study.patches, candidates, _unlike_gabors, **_GABORS)
    results = {}
    for model, (settings, _) in best.items():
        results[model] = study.repeated(f"Figure 4, {model}", study.patches, settings, **_GABORS)
    _draw_gabors(study, results)

    biased, plain = (100 * np.array([*map(_good_share, runs)]) for runs in results.values())
    oriented, plain_oriented = (
        [100 * _good_share(run, ORIENTED) for run in runs] for runs in results.values()
    )
    fits = [_fits(run) for run in results["biased"]]
    at_bound = [100 * (each.on_bound & (each.r_squared >= GOOD_FIT)).mean() for each in fits]
    yield Claim(
        "Natural patches give Gabor-like filters (Figure 4)",
        "shown by eye",
        f"{spread(biased, 0)}% of live units have a good fit, and {spread(oriented, 0)}% are also "
        f"oriented, not dots. Plain RBM: {spread(plain, 0)}% and {spread(plain_oriented, 0)}%. "
        f"Another {spread(at_bound, 0)}% of the biased RBM's fit only on a bound.",
        f"A good fit has R² ≥ {GOOD_FIT} and ends on no bound. "
        "Over 70% have one, and more than the plain RBM's.",
        [every([below(70, biased), below(plain, biased)])],
        f"Best of {len(candidates['biased'])} settings for each model. Biased: "
        f"{described(best['biased'][0], 'mu', 'phi', 'whitening')}.",
    )

    good = [each[each.good] for each in fits]
    bands = min(np.unique(each.orientation // 30).size for each in good)
    x, y = ([each[axis].std() for each in good] for axis in "xy")
    low, high = _frequencies(results["biased"])
    is_varied = below(1.5 * low, high)
    yield Claim(
        "They vary in orientation, position and frequency (Figure 4)",
        "shown by eye",
        f"With every seed, the good fits' orientations fill {bands} of 6 bands of 30°. "
        f"Centres have a standard deviation of {spread(x, 1)} by {spread(y, 1)} pixels. "
        f"Of those with half a cycle or more in their envelope, the middle 80% span "
        f"{spread(low, 3)} to {spread(high, 3)} cycles a pixel.",
        "All 6 bands; over 2 pixels each way; a frequency range of over 1.5 times.",
        [bands == 6, every([below(2, x), below(2, y)]), is_varied],
        cause="" if is_varied else _why_frequencies_agree(study, best["biased"][0]),
    )


def _frequencies(results: list[Result]) -> np.ndarray:
    """The 10th percentile of the good fits' frequencies in each run, and the 90th."""
    good = [each[each.good] for each in map(_fits, results)]
    # With under half a cycle in its envelope a filter is one edge, which any low frequency fits.
    waves = [each.frequency[4 * each.width * each.frequency >= 0.5] for each in good]
    return np.transpose([each.quantile([0.1, 0.9]) for each in waves])


def _why_frequencies_agree(study: Study, settings: Settings) -> str:
    def varied(name: str, values: list[float]) -> tuple[list[np.ndarray], str]:
        """For each value, the highest frequency as a multiple of the lowest."""
        runs = (
            study.repeated(name, study.patches, settings | {name: v}, **_GABORS) for v in values
        )
        ranges = [high / low for low, high in map(_frequencies, runs)]
        return ranges, ", ".join(map(spread, ranges))

    alphas = [round(settings["whitening"] * factor, 6) for factor in (0.1, 1, 10)]
    units = [round(settings["n_components"] * factor) for factor in (0.5, 1, 2)]
    (_, by_alpha), (ranges, by_units) = varied("whitening", alphas), varied("n_components", units)
    return explained(
        "the more units there are, the more of them crowd at the finest scale",
        rising(reversed(ranges)),
        f"With {listed(units)} units, the range is {by_units} times. From most whitening to least "
        f"(α = {listed(alphas)}), it is {by_alpha}.",
    )


def _draw_gabors(study: Study, results: dict[str, list[Result]]) -> None:
    figure, axes = panels(2, 3, 3.8, 3.6)
    for each, (model, (result, *_)) in zip(axes, results.items(), strict=False):
        draw_filters(
            each, result["filters"], study.patches.image_shape, f"{model.capitalize()} RBM"
        )
        fits, colour = _fits(result), LIFETIME if model == "biased" else INK
        good = fits[fits.good]
        style = {"histtype": "step", "color": colour, "linewidth": 2, "label": model}
        axes[2].hist(fits.r_squared.clip(0, 1), np.linspace(0, 1, 21), **style)
        axes[3].hist(good.orientation, np.linspace(0, 180, 13), **style)
        axes[4].scatter(good.x, good.y, color=colour, s=12)
        axes[5].hist(good.frequency, np.linspace(0, 0.5, 16), **style)
    axes[2].set(xlabel="R² of the best Gabor function", ylabel="Live units")
    axes[2].legend(frameon=False, loc="upper center")
    axes[3].set(xlabel="Orientation, degrees", ylabel="Good fits", xticks=range(0, 181, 45))
    axes[4].set(
        xlabel="Centre x, pixels", ylabel="Centre y, pixels", xlim=(-1.5, 14.5), ylim=(14.5, -1.5)
    )
    axes[5].set(xlabel="Frequency, cycles a pixel", ylabel="Good fits")
    tables = {(m, run["random_state"]): _fits(run) for m, runs in results.items() for run in runs}
    study.keep(
        "figure-4",
        "Figure 4: the first seed's filters from natural patches, and their Gabor fits.",
        Plate(figure, pd.concat(tables, names=["model", "random_state"]).reset_index()),
    )


def transfer(study: Study) -> Iterator[Claim]:
    def patches_from(part: Part) -> np.ndarray:
        images = part.examples.reshape(-1, *study.digits.image_shape)
        return load_data(images, patch_size=14, n_patches=study.size(5000, 1000)).examples

    sources: Splits = study.digits
    digits = {split: patches_from(sources.parts(split)[1]) for split in ("validation", "test")}
    data = Transfer(study.patches, digits, study.patches.fingerprint + sources.fingerprint)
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
    holds, ours = [], []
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
        holds.append(below(biased, 0.785 * plain))
        ours.append(
            f"{name.capitalize()}: {spread(biased, 4)} against {spread(plain, 4)} "
            f"({biased.mean() / plain.mean() - 1:+.0%})."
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
        "An error that is lower by at least half of the paper's margin on whitened patches; "
        "on raw ones.",
        holds,
        "Gaussian units on whitened patches and Bernoulli units on raw ones, "
        f"best of {len(strengths)} settings each.",
        cause="" if holds[0] else _why_whitened_fails(table),
    )


def _why_whitened_fails(table: pd.DataFrame) -> str:
    biased, plain = (table[table.model == f"whitened, {each}"] for each in ("biased", "plain"))
    return explained(
        "a sparser code reconstructs any whitened patch less well, so it has no lead to transfer",
        below(plain.natural_error, biased.natural_error),
        f"On held-out photographs, its error is {spread(biased.natural_error, 3)} against "
        f"{spread(plain.natural_error, 3)}, with a mean activity of "
        f"{biased.mean_activity.mean():.2f} against {plain.mean_activity.mean():.2f}.",
    )
