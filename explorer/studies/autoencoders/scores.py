"""One run of the contest, and what is measured of it."""

import numpy as np

from explorer.data.truth import match_truth
from explorer.engine.model import activity_of
from explorer.studies.autoencoders.rivals import trained
from explorer.studies.jobs import Job, Result
from explorer.studies.splits import Splits

_CHANCES, _CHUNK = 20_000, 2000  # training examples on which a unit's share is counted
_RATIOS = "lifetime", "lifetime_sd", "population", "population_sd"
_UNREAD = "visible", "scaling", "n_iter"  # a study gives every job these, for an RBM


def attempt(data: Splits, job: Job) -> Result:
    train, scored = (part.examples for part in data.parts(job["scored_on"]))
    model = trained(train, **{n: v for n, v in job["settings"].items() if n not in _UNREAD})
    h = model.encode(scored)
    summary = activity_of(model, h).summary()
    result: Result = {
        "unexplained": unexplained(scored, model.decode(h)),
        "active_units": summary["mean_activity"] * model.shape[1],
        **{name: summary[name] for name in _RATIOS},
    }
    if data.truth is not None:
        result["recovered"] = match_truth(data.truth, model.filters).recovered
    if "shares" in job["measures"]:
        # A rare unit is not a dead one, so training examples get their chance to wake it too.
        rows = train[:_CHANCES]
        chunks = np.split(rows, range(_CHUNK, len(rows), _CHUNK))
        counts = sum(np.count_nonzero(model.encode(each), axis=0) for each in chunks)
        result["dead"] = int(((counts == 0) & ~h.any(axis=0)).sum())
        result["active_in_training"] = float(np.sum(counts) / len(rows))
        result["unit_shares"] = np.maximum(counts, 0.5) / len(rows)
    if "parameters" in job["measures"]:
        result["parameters"] = model.parameters
    return result


def unexplained(x: np.ndarray, reconstruction: np.ndarray) -> float:
    """The share of the variance, summed over all examples. Predicting their mean gives 1."""
    error = np.square(x - reconstruction, dtype=float).sum()
    return float(error / np.square(x - x.mean(axis=0, dtype=float)).sum())
