"""The job behind the transfer experiment: learn from photographs, and reconstruct digits."""

from dataclasses import dataclass

import numpy as np

from explorer.estimators.rbm import SparseRBM
from explorer.studies.jobs import Job, Result
from explorer.studies.splits import Splits
from explorer.studies.trial import measured


@dataclass(frozen=True)
class Transfer:
    natural: Splits
    digits: dict[str, np.ndarray]  # patches, by split
    fingerprint: str


def transfer_trial(data: Transfer, job: Job) -> Result:
    train, scored = data.natural.parts(job["scored_on"])
    model = SparseRBM(**job["settings"], device=job["device"]).fit(train.examples)
    patches = data.digits[job["scored_on"]]
    if model.scaling == "whiten":  # ink has far more contrast than a photograph: match it first
        patches = patches / model._record.preprocessing.apply(patches).std()
    on_digits = measured(model, patches)
    return {
        "transfer_error": on_digits["reconstruction_error"],
        "mean_activity": on_digits["mean_activity"],
        "natural_error": measured(model, scored.examples)["reconstruction_error"],
    }
