"""Candidates for assemblies: the hidden units of RBMs, and the evidence for each."""

from collections.abc import Callable

import numpy as np
from scipy.special import logit

from explorer.engine.devices import select_backend
from explorer.recordings.assemblies.members import slopes_on
from explorer.recordings.counts import Scores
from explorer.runs.families.rbm import Recipe
from explorer.runs.run import Run
from explorer.runs.training_data import TrainingData

# A faint bias is enough to give each hidden unit one assembly. A strong one blurs them.
RECIPE = Recipe(mu=0.05, phi=0.02, learning_rate=2.0, weight_decay=5e-5, batch_size=200, holdout=0)
CLIP_EVERY = 10
FIRST_HIDDEN_BIAS = -3.0  # the log-odds of μ
SETTLING_RATE = 0.25  # of the learning rate, for the last third of the steps


def steps_for(n_bins: int) -> int:
    """Return the number of updates for which to train an RBM on `n_bins` bins.

    A longer recording can show fainter assemblies, and those take longer to learn.
    """
    return 3 * CLIP_EVERY * int(np.clip(40 * np.sqrt(n_bins / 20_000), 12, 120))


def learnt_code(
    on: np.ndarray, n_hidden: int, seed: int, advance: Callable[[int], object]
) -> np.ndarray:
    """Train an RBM on binary bins, and give its code: bins × hidden units.

    `advance` is told of each few steps that are made.
    """
    run, steps = _new_run(on, n_hidden, seed), steps_for(len(on))
    run.rbm.hidden_bias[:] = FIRST_HIDDEN_BIAS
    _train(run, steps * 2 // 3, advance)
    _settle(run, steps // 3, advance)
    return run.rbm.hidden_mean(run.data.train)


def refined(
    on: np.ndarray, activity: np.ndarray, seed: int, stages: tuple[int, ...]
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Train an RBM with a hidden unit for each activity, and return its weights, biases and peaks.

    A peak is a hidden unit's highest response.

    Among many hidden units, each may stand for part of an assembly, or for its largest events.
    Trained with no rivals, it grows into the whole. `stages` are the steps at each of a series of
    falling rates.
    """
    if not activity.shape[1]:
        none = np.zeros((on.shape[1], 0), np.float32)
        return none, none[0], none[0]
    run, scores = _new_run(on, activity.shape[1], seed), Scores.of(on)
    usual = scores.means.clip(1e-4, 0.9)
    active = (usual + slopes_on(activity, scores) * scores.deviations).clip(0, 0.9)
    rbm = run.rbm
    rbm.weights[:] = (logit(active) - logit(usual)).T
    inputs = zip((on @ rbm.weights).T, activity.mean(axis=0), strict=True)
    rbm.hidden_bias[:] = [-np.quantile(each, 1 - share) for each, share in inputs]
    for steps in stages:
        _settle(run, steps, lambda steps: None)
    return rbm.weights.copy(), rbm.hidden_bias.copy(), rbm.hidden_mean(on).max(axis=0)


def _new_run(on: np.ndarray, n_hidden: int, seed: int) -> Run:
    # Models this small are quicker on the CPU than on a GPU.
    data = TrainingData.of(on, RECIPE, select_backend("cpu"))
    # The cost curves most along the mean bin, so many or busy units need smaller steps.
    rate = RECIPE.learning_rate / max(1.0, float(data.mean @ data.mean) / 2)
    return Run(RECIPE.replace(n_components=n_hidden, seed=seed, learning_rate=rate), data)


def _train(run: Run, steps: int, advance: Callable[[int], object]) -> None:
    """Train the run for `steps` updates, setting negative weights to 0 after every few."""
    for _ in range(steps // CLIP_EVERY):
        run.step(CLIP_EVERY)
        # With negative weights, a hidden unit can stand for one assembly minus another.
        np.maximum(run.rbm.weights, 0, out=run.rbm.weights)
        advance(CLIP_EVERY)


def _settle(run: Run, steps: int, advance: Callable[[int], object]) -> None:
    """Lower the run's learning rate, and train for `steps` more updates."""
    run.steer(run.recipe.replace(learning_rate=run.recipe.learning_rate * SETTLING_RATE))
    _train(run, steps, advance)


def evidence(on: np.ndarray, code: np.ndarray, among: np.ndarray | None = None) -> np.ndarray:
    """Return the log-likelihood, in nats, that each column of `code` adds to independent units.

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
