"""One run of the contest, and what is measured of it."""

import numpy as np

from explorer.data.truth import match_truth
from explorer.engine.autoencoder.masks import BY_THRESHOLD, cut_off
from explorer.engine.metrics import unexplained_variance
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
    own_activity = np.count_nonzero(model.encode(scored)) / len(scored)
    if model.bias in BY_THRESHOLD:  # no method may gain by letting more responses through
        model.thresholds *= cut_off(
            model.backend.kernels, model.inputs(scored) / model.thresholds, model.mu
        )
    h = model.encode(scored)
    summary = activity_of(model, h).summary()
    result: Result = {
        "own_active_units": own_activity,
        "unexplained": unexplained_variance(scored, model.decode(h)),
        "active_units": summary["mean_activity"] * model.shape[1],
        **{name: summary[name] for name in _RATIOS},
    }
    if data.truth is not None:
        result["recovered"] = match_truth(data.truth, model.filters).recovered
    if "dead" in job["measures"]:
        # A rare unit is not a dead one, so training examples get their chance to wake it too.
        rows = train[:_CHANCES]
        chunks = np.split(rows, range(_CHUNK, len(rows), _CHUNK))
        counts = sum(np.count_nonzero(model.encode(each), axis=0) for each in chunks)
        result["dead"] = int(((counts == 0) & ~h.any(axis=0)).sum())
    if "parameters" in job["measures"]:
        result["parameters"] = model.parameters
    return result
