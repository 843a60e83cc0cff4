"""One experiment for each of the SR-DBN's claims that fails, to find out why."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from explorer.studies.papers.claims import below, every, explained, spread
from explorer.studies.papers.study import Settings, Study
from explorer.studies.splits import Part, Splits
from explorer.studies.stack_trials import features_trial, stack_trial


def _changed(splits: Splits, change: Callable[[np.ndarray], np.ndarray]) -> Splits:
    known, test = (
        Part(change(part.examples).astype(np.float32), part.labels) for part in splits.parts("test")
    )
    return replace(splits, known=known, test=test)


def _with_equal_contrast(patches: np.ndarray) -> np.ndarray:
    centred = patches - patches.mean(axis=1, keepdims=True)
    return centred / (centred.std(axis=1, keepdims=True) + 1e-3)


def _as_gaussian_noise(patches: np.ndarray) -> np.ndarray:
    covariance = np.cov(patches, rowvar=False)
    return np.random.default_rng(0).multivariate_normal(
        patches.mean(axis=0), covariance, len(patches)
    )


def why_layer_2_is_not_specific(study: Study, name: str, data: Splits, stack: Settings) -> str:
    title = f"specificity-{name}"
    if name == "digits":
        width = stack["layer_sizes"][0]
        models = {"wide": stack | {"layer_sizes": [width, width]}}
        [runs] = study.compare(title, data, models, features_trial).values()
        return explained(
            "layer 2 has too few units for any to keep to a class",
            below(runs.class_entropy_2, runs.class_entropy_1 - 0.05),
            f"With {width} of them, class entropy falls from {spread(runs.class_entropy_1)} bits "
            f"in layer 1 to {spread(runs.class_entropy_2)}.",
        )
    equalised = _changed(data, _with_equal_contrast)
    [runs] = study.compare(title, equalised, {"equal contrast": stack}, features_trial).values()
    most = np.log2(len(np.unique(data.known.labels)))
    return explained(
        "the shapes in a patch say almost nothing about its scene, at either level",
        every(below(0.95 * most, runs[f"class_entropy_{depth}"]) for depth in (1, 2)),
        f"Once all patches have the same contrast, class entropy is {spread(runs.class_entropy_1)} "
        f"and {spread(runs.class_entropy_2)} bits, of at most {most:.2f}.",
    )


def why_other_stacks_keep_up(
    study: Study, name: str, data: Splits, stacks: dict[str, Settings], budget: int, lead: float
) -> str:
    """`stacks` has the plain DBN's best settings, then Lee's, then the SR-DBN's.

    `lead` is how far the better rival's error is below the SR-DBN's, with `budget` labels a class.
    """
    costs = {str(budget): [1.0 if name == "digits" else 10.0]}
    title, measure = f"rivals-{name}", f"error_{budget}"
    plain, lee, ours = stacks
    if name == "digits":
        models = {
            "without λ": stacks[ours] | {"lam": 0.0},
            "with λ": stacks[ours],
            "with λ, at the plain DBN's rate": stacks[plain] | {"lam": stacks[ours]["lam"]},
            plain: stacks[plain],
        }
        found = study.compare(title, data, models, stack_trial, costs=costs)
        without, with_cost, both, tuned = (runs[measure] for runs in found.values())
        return explained(
            "even the best λ changes the error by no more than the seeds do",
            not below(with_cost, without) and not below(both, tuned),
            f"With {budget:,} labels a class, λ takes an untuned stack's error from "
            f"{spread(without, 1)}% to {spread(with_cost, 1)}%, and the tuned plain DBN's from "
            f"{spread(tuned, 1)}% to {spread(both, 1)}%.",
        )
    equalised = _changed(data, _with_equal_contrast)
    found = study.compare(title, equalised, stacks, stack_trial, costs=costs)
    errors = {model: runs[measure] for model, runs in found.items()}
    left = errors[ours] - min(errors[plain].mean(), errors[lee].mean())
    return explained(
        "most of the other stacks' lead comes from a patch's contrast, which tells scenes apart",
        below(left, lead / 2),
        f"Once all patches have the same contrast, their lead with {budget:,} labels a class goes "
        f"from {lead:.1f} points to {spread(left, 1)}.",
    )


def why_likelihood_rises(
    study: Study, data: Splits, base: Settings, lam: float, temperatures: int, gain: float
) -> str:
    """`gain` is what `lam` adds to the log-likelihood of the real patches."""
    models = {"plain": base | {"lam": 0}, "with λ": base | {"lam": lam}}
    noise = _changed(data, _as_gaussian_noise)
    found = study.compare("gaussian-noise", noise, models, rate={"temperatures": temperatures})
    plain, sparse = (runs.log_likelihood.to_numpy() for runs in found.values())
    return explained(
        "most of the gain needs patches that are not Gaussian, which a sparse code suits",
        below(sparse - plain, gain / 2),
        f"λ = {lam} adds {gain:.1f} nats on natural patches, but {spread(sparse - plain, 1)} on "
        "Gaussian noise with the same covariance.",
    )
