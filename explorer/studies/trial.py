"""One run of a study, and what is measured of it."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from skimage.measure import label, regionprops
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from explorer.data.dataset import Dataset
from explorer.data.truth import match_truth
from explorer.engine.devices import select_backend
from explorer.engine.metrics import Activity, activity_ratio, class_entropy, code_entropy
from explorer.estimators.files import estimator_for
from explorer.runs.families import DEFAULT_FAMILY, FAMILIES
from explorer.runs.measures import measure_model
from explorer.studies.gabor import fit_gabor
from explorer.studies.jobs import Job, Result
from explorer.studies.splits import Part, Splits

PLAIN = dict(FAMILIES[DEFAULT_FAMILY].plain)


def is_stroke(image: np.ndarray) -> bool:
    """Whether the strongest positive weights make one small, long patch."""
    strong = image > image.max() / 2
    if not strong.any():
        return False
    patch = max(regionprops(label(strong)), key=lambda region: region.area)
    is_long = patch.axis_major_length >= max(2 * patch.axis_minor_length, 5)
    return bool(is_long and 0.7 * strong.sum() <= patch.area <= 0.1 * strong.size)


@dataclass(frozen=True)
class Trained:
    model: Any
    train: Part
    scored: Part
    code: np.ndarray  # of the scored examples
    image_shape: Any


def trial(splits: Splits, job: Job) -> Result:
    """`job` has "settings", "scored_on", and "measures": names in MEASURES, with their options."""
    train, scored = splits.parts(job["scored_on"])
    model = estimator_for(job.get("family", DEFAULT_FAMILY))(
        **job["settings"], device=job["device"]
    )
    data = Dataset("training", train.examples, image_shape=splits.image_shape)
    problem = model._fit(data)  # goes in the table, since a worker's warning is lost
    trained = Trained(model, train, scored, model.transform(scored.examples), splits.image_shape)
    result: Result = dict(measured(model, scored.examples, splits.truth))
    if problem:
        result["message"] = problem
    if splits.truth is not None:
        match = match_truth(splits.truth, model.components_)
        result["matched_units"], result["matched_correlations"] = match.units, match.correlations
        result["matched_filters"] = match.filters_among(model.components_)
    for name, options in job.get("measures", {}).items():
        result |= MEASURES[name](trained, **options)
    return result


def measured(model: Any, examples: np.ndarray, truth: np.ndarray | None = None) -> dict[str, float]:
    """`measure_model`, for an estimator and examples that are not yet scaled."""
    record = model._current_record()
    on_cpu = record.model(select_backend("cpu"))  # all the examples at once may not fit on a card
    return measure_model(on_cpu, record.preprocessing.apply(examples), truth)


def error_rates(
    train: Part, scored: Part, costs: Sequence[float], iterations: int = 100
) -> Iterator[float]:
    """The error in % of logistic regression on centred features, for each of its C in `costs`."""
    centre = train.examples.mean(axis=0)
    features, scored_features = train.examples - centre, scored.examples - centre
    for cost in costs:
        classifier = LogisticRegression(max_iter=iterations)
        has_alpha = "alpha" in classifier.get_params()  # scikit-learn 1.10 puts it in C's place
        classifier.set_params(**({"alpha": 1 / cost} if has_alpha else {"C": cost}))
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)  # every model gets the same budget
            classifier.fit(features, train.labels)
        yield 100 * (1 - classifier.score(scored_features, scored.labels))


def _classes(trained: Trained, costs: Sequence[float], iterations: int = 100) -> Result:
    train = Part(trained.model.transform(trained.train.examples), trained.train.labels)
    errors = list(error_rates(train, Part(trained.code, trained.scored.labels), costs, iterations))
    live = trained.code[:, trained.code.any(axis=0)]  # a dead unit has no share in any class
    return {
        "class_entropy": class_entropy(live, trained.scored.labels),
        "error_percent": min(errors),
        "classifier_c": costs[int(np.argmin(errors))],
    }


def _entropy(trained: Trained) -> Result:
    return {"class_entropy": class_entropy(trained.code, trained.scored.labels)}


def _filters(trained: Trained) -> Result:
    activity = Activity(trained.code)
    return {
        "filters": trained.model.components_,
        "is_live": ~(activity.silent | activity.always_on),
    }


def _gabors(trained: Trained) -> Result:
    filters = trained.model.components_.reshape(-1, *trained.image_shape)
    return {"gabors": np.array([fit_gabor(each) for each in filters])}


def _strokes(trained: Trained) -> Result:
    found = _filters(trained)
    live = found["filters"][found["is_live"]]
    if not len(live):
        return {"stroke_share": 0.0, "extent": np.nan}
    return {
        "stroke_share": np.mean([is_stroke(each.reshape(trained.image_shape)) for each in live]),
        # The share of the image over which the median filter's energy is spread.
        "extent": float(np.median(activity_ratio(live**2, axis=1))),
    }


def _rate(trained: Trained, temperatures: int) -> Result:
    likelihood = trained.model.log_likelihood(trained.scored.examples, temperatures=temperatures)
    return {
        "l1_rate": float(trained.code.sum(axis=1).mean()),
        "code_entropy": code_entropy(trained.code),
        "log_likelihood": float(likelihood.mean()),
    }


def _likelihood(trained: Trained, temperatures: int) -> Result:
    result: Result = {}
    for name, reverse in ("log_likelihood", False), ("reverse_log_likelihood", True):
        values, error = trained.model.log_likelihood(
            trained.scored.examples, temperatures=temperatures, return_std=True, reverse=reverse
        )
        result |= {name: float(values.mean()), f"{name}_se": error}
    return result


MEASURES: dict[str, Callable[..., Result]] = {
    "classes": _classes,
    "entropy": _entropy,
    "filters": _filters,
    "gabors": _gabors,
    "likelihood": _likelihood,
    "rate": _rate,
    "strokes": _strokes,
}
