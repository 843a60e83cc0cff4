"""An RBM of a population's binary bins, with settings that are chosen on validation bins."""

import warnings
from typing import Any

import numpy as np

from explorer.engine.trainer import DivergenceError
from explorer.estimators.rbm import SparseRBM
from explorer.recordings.counts import Progress
from explorer.recordings.population.enumeration import MOST_ENUMERATED, log_sum
from explorer.runs.diagnosis import PoorModelWarning

# A plain RBM: the bias would trade likelihood for sparseness.
FIXED: dict[str, Any] = {
    "phi": 0.0,
    "visible": "bernoulli",
    "scaling": "none",
    "batch_size": 100,
    "gibbs_steps": 5,
    "centred": True,
    "schedule": "linear",
    "device": "cpu",  # models this small are quicker there
}
FIRST: dict[str, Any] = {
    "n_components": 16,
    "learning_rate": 0.3,
    "weight_decay": 1e-5,
    "persistent": False,
}
# Each line is followed for as long as the validation bins gain.
TRIED: tuple[tuple[str, tuple[Any, ...]], ...] = (
    ("persistent", (True,)),
    ("learning_rate", (1.0,)),
    ("learning_rate", (0.1, 0.03)),
    ("weight_decay", (1e-4, 1e-3, 1e-2)),
    ("n_components", (32, 64)),
    ("n_components", (4,)),
)
TRIAL_EPOCHS, LEAST_STEPS, MOST_STEPS = 70, 1000, 4000
FINAL_LENGTH = 5  # trials
CHAINS, TEMPERATURES = 500, 2000


def log_partition(model: SparseRBM, on: np.ndarray) -> float:
    """Return the RBM's log partition function, log Z.

    The value is exact if either layer is small. Otherwise it is the higher of the estimates by AIS
    and by reverse AIS from `on`.
    """
    weights = model.components_.astype(float)
    layers = model.intercept_hidden_, model.intercept_visible_
    if weights.shape[1] < weights.shape[0]:
        weights, layers = weights.T, layers[::-1]
    if len(weights) <= MOST_ENUMERATED:
        own, other = layers
        return log_sum(
            len(own), lambda states: states @ own + np.logaddexp(0, states @ weights + other).sum(1)
        )
    both = (
        model.log_likelihood(on, chains=CHAINS, temperatures=TEMPERATURES, reverse=way)
        for way in (False, True)
    )
    return float(-model.free_energy(on).mean(dtype=float) - min(each.mean() for each in both))


def log_likelihood(model: SparseRBM, on: np.ndarray) -> np.ndarray:
    return -model.free_energy(on).astype(float) - log_partition(model, on)


def fit_rbm(train: np.ndarray, validation: np.ndarray, seed: int, progress: Progress) -> SparseRBM:
    """Choose the settings on `validation`, and fit both sets of bins with them."""

    def trained(on: np.ndarray, settings: dict[str, Any], steps: int) -> SparseRBM | None:
        per_epoch = -(-len(on) // FIXED["batch_size"])
        model = SparseRBM(**FIXED, **settings, n_iter=-(-steps // per_epoch), random_state=seed)
        with warnings.catch_warnings():
            # Those warnings judge a code. This model is judged by its likelihood.
            warnings.simplefilter("ignore", PoorModelWarning)
            try:
                return model.fit(on)
            except DivergenceError:
                return None

    def score(model: SparseRBM | None, on: np.ndarray) -> float:
        return -np.inf if model is None else float(log_likelihood(model, on).mean())

    steps = int(np.clip(TRIAL_EPOCHS * len(train) / FIXED["batch_size"], LEAST_STEPS, MOST_STEPS))
    chosen, best = FIRST, trained(train, FIRST, steps)
    best_score = score(best, validation)
    for done, (name, values) in enumerate(TRIED, start=1):
        progress(done / (len(TRIED) + 1 + FINAL_LENGTH))
        # A setting that gained by going one way is not tried the other way.
        for value in values if chosen[name] == FIRST[name] else ():
            model = trained(train, chosen | {name: value}, steps)
            if (tried := score(model, validation)) <= best_score:
                break
            chosen, best, best_score = chosen | {name: value}, model, tried

    progress((len(TRIED) + 1) / (len(TRIED) + 1 + FINAL_LENGTH))
    both = np.vstack([train, validation])
    # Longer training now and then makes a mode far from the data. Its likelihood shows that.
    final = max(trained(both, chosen, FINAL_LENGTH * steps), best, key=lambda m: score(m, both))
    assert final is not None
    return final
