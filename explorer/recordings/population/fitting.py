"""Splits a recording in time, fits the three models, and compares them with held-out bins."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from explorer.data.dataset import Dataset
from explorer.data.loading import load_data
from explorer.errors import UserError
from explorer.recordings.counts import (
    Progress,
    Scores,
    check_bins,
    checked_seed,
    progress_bar,
    unit_names,
    unseen,
)
from explorer.recordings.population import rbm
from explorer.recordings.population.pairwise import fit_pairwise, independent
from explorer.recordings.population.results import MODELS, PopulationFit

LEAST_BINS, LEAST_UNITS, MOST_UNITS = 500, 2, 300
# Of each five blocks of time in a row, one is held out and one validates.
BLOCKS_A_ROUND, BLOCK_BINS, LEAST_ROUNDS, MOST_ROUNDS = 5, 40, 10, 50
HELD_OUT, VALIDATION = 0, 1
CHAINS, BURN_IN, DRAWS, SWEEPS_A_DRAW = 2000, 200, 25, 4


def fit_population(
    counts: object, random_state: int | None = 0, *, verbose: bool = False
) -> PopulationFit:
    """Fit an RBM to which units fire in each bin, and score it against two simpler models.

    The rivals are independent units and the pairwise maximum-entropy model. Settings are chosen
    on validation bins, and all three are scored on the same held-out blocks of time.

    Parameters
    ----------
    counts : array of shape (bins, units), or anything else that `load_data` reads or gives
        The bins must be in order of time. A unit is on in a bin if its count is above 0.
    random_state : int or None
        Fixes the blocks and the training. None gives another result each time.
    verbose : bool
        Whether to show a progress bar.

    Returns
    -------
    PopulationFit
        With `model`, `held_out`, `log_likelihood` and a `verdict`.
    """
    recording, seed = checked_population(counts), checked_seed(random_state)
    with progress_bar(verbose) as progress:
        return compare_models(recording, seed, progress)


def checked_population(given: object) -> Dataset:
    """Load and return a recording, or raise a UserError if its population cannot be modelled."""
    recording = load_data(given)
    counts, name = recording.examples, recording.name
    check_bins(recording, LEAST_BINS, "a population model needs")
    if counts.shape[1] > MOST_UNITS:
        raise UserError(
            f"{name} has {counts.shape[1]:,} units, past a population model's limit of "
            f"{MOST_UNITS}. Analyse one region at a time."
        )
    shares = (counts > 0).mean(axis=0)
    if counts.min() < 0 or np.count_nonzero((shares > 0) & (shares < 1)) < LEAST_UNITS:
        raise UserError(
            "A population model describes which units fire in a bin, so it needs spike counts in "
            f"which at least {LEAST_UNITS} units are sometimes silent and sometimes not. {name} "
            f"has {'negative values' if counts.min() < 0 else 'fewer'}. Use narrower bins, or "
            "deconvolve traces into events."
        )
    return recording


def compare_models(recording: Dataset, seed: int = 0, progress: Progress = unseen) -> PopulationFit:
    """Fit the independent, pairwise and RBM models, and score them on held-out blocks of time."""
    random, on = np.random.default_rng(seed), (recording.examples > 0).astype(np.float32)
    n_rounds = int(np.clip(len(on) // (BLOCKS_A_ROUND * BLOCK_BINS), LEAST_ROUNDS, MOST_ROUNDS))
    blocks = np.arange(len(on)) * (n_rounds * BLOCKS_A_ROUND) // len(on)
    roles = random.permuted(np.tile(np.arange(BLOCKS_A_ROUND), (n_rounds, 1)), axis=1).ravel()[
        blocks
    ]
    held_out = roles == HELD_OUT
    train, validation, held = on[roles > VALIDATION], on[roles == VALIDATION], on[held_out]

    progress(0.01)
    alone, pairwise = independent(on[~held_out]), fit_pairwise(train, validation, seed)
    model = rbm.fit_rbm(train, validation, seed, lambda done: progress(0.2 + 0.75 * done))
    scores = (
        alone.log_likelihood(held),
        pairwise.log_likelihood(held),
        rbm.log_likelihood(model, held),
    )
    rounds = blocks[held_out] // BLOCKS_A_ROUND
    by_block = pd.DataFrame(dict(zip(MODELS, scores, strict=True))).groupby(rounds).mean()
    errors = {name: float((by_block.rbm - by_block[name]).sem()) for name in MODELS[:2]}

    progress(0.95)
    starts = train[random.integers(len(train), size=CHAINS)]
    states = {
        "data": held > 0,
        "independent": _drawn(lambda each: alone.sweep(each, random), starts, burn_in=0),
        "pairwise": _drawn(lambda each: pairwise.sweep(each, random), starts),
        "rbm": _drawn(model.gibbs, starts),
    }
    means = {name: float(each.mean()) for name, each in zip(MODELS, scores, strict=True)}
    statistics = _statistics(states, unit_names(recording))
    progress(1.0)
    return PopulationFit(model, held_out, means, errors, *statistics)


def _drawn(
    sweep: Callable[[np.ndarray], np.ndarray], states: np.ndarray, burn_in: int = BURN_IN
) -> np.ndarray:
    """Return binary states drawn from Gibbs chains that start at `states`, after a burn-in."""
    drawn = []
    for sweeps in [burn_in + 1] + [SWEEPS_A_DRAW] * (DRAWS - 1):
        for _ in range(sweeps):
            states = sweep(states)
        drawn.append(states > 0)
    return np.vstack(drawn)


def _statistics(
    states: dict[str, np.ndarray], names: np.ndarray
) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """Return tables of P(K units fire), rates and correlations, with a column for each source."""
    first, second = np.triu_indices(len(names), 1)
    pairs = pd.MultiIndex.from_arrays([names[first], names[second]], names=["unit", "other_unit"])
    active, rates, correlations = {}, {}, {}
    for source, on in states.items():
        scores = Scores.of(on.astype(np.float32))
        active[source] = np.bincount(on.sum(axis=1), minlength=len(names) + 1) / len(on)
        rates[source], varies = scores.means, scores.deviations > 0
        is_defined = varies[first] & varies[second]
        correlations[source] = np.where(is_defined, scores.correlations[first, second], np.nan)
    most = max(np.flatnonzero(each)[-1] for each in active.values())
    return (
        pd.DataFrame(active).rename_axis("k").loc[:most],
        pd.DataFrame(rates, pd.Index(names, name="unit")),
        pd.DataFrame(correlations, pairs),
    )
