"""The jobs behind the SR-DBN experiments: a stack, and the shallow codes that rival it."""

import warnings
from collections.abc import Callable

import numpy as np
from sklearn.decomposition import PCA

from explorer.data.preprocessing import fit_preprocessing
from explorer.engine.metrics import Activity, activity_ratio, class_entropy, code_entropy
from explorer.estimators.dbn import SparseDBN
from explorer.runs.diagnosis import PoorModelWarning
from explorer.studies.jobs import Job, Result
from explorer.studies.splits import Part, Splits
from explorer.studies.trial import error_rates

LABEL_BUDGETS = (10, 100, 1000)
MAX_CLASSES = 10
COPY_ABOVE = 0.9  # the correlation between two units' pictures
COSTS = [0.01, 0.1, 1.0, 10.0]


def _fitted_stack(train: Part, job: Job) -> SparseDBN:
    with warnings.catch_warnings():  # tuning tries too high a λ on purpose, and counts the units
        warnings.simplefilter("ignore", PoorModelWarning)
        return SparseDBN(**job["settings"], device=job["device"]).fit(train.examples)


def stack_trial(splits: Splits, job: Job) -> Result:
    train, scored = splits.parts(job["scored_on"])
    model = _fitted_stack(train, job)
    result = _few_labels(model.transform, train, scored, job)
    for depth, code in enumerate(model.codes(scored.examples), start=1):
        result |= {
            f"l1_rate_{depth}": float(code.sum(axis=1).mean()),
            f"code_entropy_{depth}": code_entropy(code),
            f"silent_{depth}": int(Activity(code).silent.sum()),
        }
    return result


def features_trial(splits: Splits, job: Job) -> Result:
    """Each layer's distinct units: those that are not silent and copy no earlier one."""
    train, scored = splits.parts(job["scored_on"])
    model = _fitted_stack(train, job)
    result: Result = {}
    for depth, code in enumerate(model.codes(scored.examples), start=1):
        features = model.features(depth - 1)
        distinct = distinct_units(features, Activity(code).silent)
        measured = distinct | ~distinct.any()
        result |= {
            f"l1_rate_{depth}": float(code.sum(axis=1).mean()),
            f"distinct_{depth}": int(distinct.sum()),
            f"class_entropy_{depth}": class_entropy(code[:, measured], scored.labels),
            # The share of the image over which a unit's energy is spread.
            f"extent_{depth}": float(np.median(activity_ratio(features[measured] ** 2, axis=1))),
            f"features_{depth}": features[measured],
        }
    return result


def distinct_units(features: np.ndarray, silent: np.ndarray) -> np.ndarray:
    likeness = np.triu(np.corrcoef(features), 1)
    return ~silent & ~(likeness[~silent] > COPY_ABOVE).any(axis=0)


def shallow_trial(splits: Splits, job: Job) -> Result:
    """Scaled pixels, or their first "components" principal components."""
    train, scored = splits.parts(job["scored_on"])
    settings = job["settings"]
    scale = fit_preprocessing(
        settings["scaling"], train.examples, None, settings["whitening"]
    ).apply
    if not settings["components"]:
        return _few_labels(scale, train, scored, job)
    pca = PCA(settings["components"], random_state=0).fit(scale(train.examples))
    return _few_labels(lambda examples: pca.transform(scale(examples)), train, scored, job)


def _few_labels(
    encode: Callable[[np.ndarray], np.ndarray], train: Part, scored: Part, job: Job
) -> Result:
    """For each budget that the data allows, the error with the best of that budget's "costs"."""
    classes = np.unique(train.labels)
    classes = classes[:: max(1, len(classes) // MAX_CLASSES)][:MAX_CLASSES]
    scored = scored.take(np.isin(scored.labels, classes))
    scored = Part(encode(scored.examples), scored.labels)
    random = np.random.default_rng(job["settings"]["random_state"])
    rows = [random.permutation(np.flatnonzero(train.labels == label)) for label in classes]

    result: Result = {}
    for budget, costs in job["measures"]["costs"].items():
        if int(budget) <= min(map(len, rows)):
            labelled = train.take(np.concatenate([each[: int(budget)] for each in rows]))
            errors = list(
                error_rates(Part(encode(labelled.examples), labelled.labels), scored, costs)
            )
            result |= {f"error_{budget}": min(errors), f"c_{budget}": costs[int(np.argmin(errors))]}
    return result
