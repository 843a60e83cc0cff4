"""What sweeps, experiments, `train` and the map all measure of a trained model."""

import numpy as np

from explorer.data.truth import match_truth
from explorer.engine import Array
from explorer.engine.metrics import squared_error
from explorer.engine.model import Model, activity_of

LABELS = {
    "lifetime": "Lifetime activity ratio",
    "population": "Population activity ratio",
    "mean_activity": "Mean activity",
    "reconstruction_error": "Reconstruction error",
    "silent": "Silent units",
    "recovered": "Features recovered",
}


def measure_model(
    model: Model, examples: Array, truth: np.ndarray | None = None
) -> dict[str, float]:
    """Return the activity, sparseness and reconstruction error of a model on held-out examples.

    Parameters
    ----------
    model : Model
    examples : array of shape (n_examples, n_features)
        Scaled as the training examples were, and on the model's device.
    truth : ndarray of shape (n_planted, n_features), optional
        The features that were planted in the data.

    Returns
    -------
    dict
        mean_activity; lifetime and population, the mean activity ratios, with lifetime_sd and
        population_sd (NaN if no unit is live); silent and always_on, counts of units; and
        reconstruction_error, the mean squared error of v → h → v. With `truth` it also has
        recovered: how many planted features have a filter of their own with |r| ≥ 0.9.

    Examples
    --------
    >>> measure_model(run.model, run.data.held, dataset.truth)["recovered"]  # doctest: +SKIP
    16
    """
    to_host = model.backend.to_host
    code = model.encode(examples)
    measures = activity_of(model, code).summary()
    measures["reconstruction_error"] = squared_error(examples, model.decode(code))
    if truth is not None:
        measures["recovered"] = match_truth(truth, to_host(model.filters)).recovered
    return measures
