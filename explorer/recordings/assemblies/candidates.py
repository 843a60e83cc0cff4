"""Candidates for assemblies: the hidden units of RBMs, and the evidence for each."""

from collections.abc import Callable

import numpy as np

from explorer.engine.devices import select_backend
from explorer.runs.recipe import Recipe
from explorer.runs.run import Run
from explorer.runs.training_data import TrainingData

# A faint bias is enough to give each hidden unit one assembly. A strong one blurs them.
RECIPE = Recipe(mu=0.05, phi=0.02, learning_rate=2.0, weight_decay=5e-5, batch_size=200, holdout=0)
CLIP_EVERY = 10  # steps
FIRST_HIDDEN_BIAS = -3.0  # the log-odds of μ
SETTLING_RATE = 0.25  # of the learning rate, for the last third of the steps


def steps_for(n_bins: int) -> int:
    """A longer recording can show fainter assemblies, and those take longer to learn."""
    return 3 * CLIP_EVERY * int(np.clip(40 * np.sqrt(n_bins / 20_000), 12, 120))


def learnt_code(
    on: np.ndarray, n_hidden: int, seed: int, advance: Callable[[int], object]
) -> np.ndarray:
    """Train an RBM on binary bins, and give its code: bins × hidden units.

    `advance` is told of each few steps that are made.
    """
    # Models this small are quicker on the CPU than on a GPU.
    data = TrainingData.of(on, RECIPE, select_backend("cpu"))
    # The cost curves most along the mean bin, so many or busy units need smaller steps.
    rate = RECIPE.learning_rate / max(1.0, float(data.mean @ data.mean) / 2)
    run = Run(RECIPE.but(n_components=n_hidden, seed=seed, learning_rate=rate), data)
    run.rbm.hidden_bias[:] = FIRST_HIDDEN_BIAS
    steps = steps_for(len(on))
    while run.steps < steps:
        if run.steps == steps * 2 // 3:
            run.steer(run.recipe.but(learning_rate=rate * SETTLING_RATE))
        run.step(CLIP_EVERY)
        # With negative weights, a hidden unit can stand for one assembly minus another.
        np.maximum(run.rbm.weights, 0, out=run.rbm.weights)
        advance(CLIP_EVERY)
    return run.rbm.hidden_mean(data.train)


def evidence(on: np.ndarray, code: np.ndarray, among: np.ndarray | None = None) -> np.ndarray:
    """For each column of `code`, the log-likelihood that it adds to independent units, in nats.

    The column sorts the bins into two kinds, active and quiet, each with its own firing
    probabilities. That mixture gains nothing from one unit's firing, however sparse: only from
    units that fire together. `on` is float32, and `among` marks the bins that count.
    """
    counted = np.ones(len(on), np.float32) if among is None else among.astype(np.float32)
    weights = code * counted[:, None]
    n_bins, n_active = counted.sum(dtype=float), weights.sum(axis=0, dtype=float)[:, None]
    sums = (np.column_stack([counted, weights]).T @ on).astype(float)
    fired, fired_active = sums[0], sums[1:]
    # One imagined bin of each kind keeps every probability off 0 and 1.
    usual = (fired + 0.5) / (n_bins + 1)
    active = (fired_active + usual) / (n_active + 1)
    quiet = (fired - fired_active + usual) / (n_bins - n_active + 1)
    share = (n_active[:, 0] + 0.5) / (n_bins + 1)

    kinds = np.clip(np.vstack([active, quiet]), 1e-12, 1 - 1e-12)
    if_on, if_off = np.log(kinds / usual), np.log((1 - kinds) / (1 - usual))
    priors = np.log(np.concatenate([share, 1 - share]))
    log_ratios = on @ (if_on - if_off).T.astype(np.float32)
    log_ratios += (if_off.sum(axis=1) + priors).astype(np.float32)
    return (np.logaddexp(*np.hsplit(log_ratios, 2)) * counted[:, None]).sum(axis=0, dtype=float)
