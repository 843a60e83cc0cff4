"""Do assemblies come back? Their strength in another period, against three nulls.

Shifting each unit in time asks whether the members fire together at all. A rate that all units
share passes that test. Shuffling the weights asks whether these units do so more than others.
Busy units follow a shared rate most closely, though, so an assembly of busy units can pass both.
The strength must therefore also exceed what the shared rate gives these very units.
"""

import numpy as np
import pandas as pd
from scipy import stats

from explorer.recordings.counts import Scores, inverse, shifted

SHUFFLES = 4999
# With fewer copies, one assembly among many could not be called, whatever its strength.
LEAST_SHIFTS, SHIFTS_AN_ASSEMBLY = 499, 25
FALSE_DISCOVERIES, FITTING_ROUNDS = 0.05, 50
# Each fold has blocks from all over the period, since reactivation often fades.
FOLDS, BLOCKS = 20, 100


def reactivation_table(
    weights: np.ndarray, members: np.ndarray, counts: np.ndarray, seed: int
) -> pd.DataFrame:
    """`weights` and `members` are assemblies × units, and `counts` is the other period's."""
    random, scores = np.random.default_rng(seed), Scores.of(counts)
    pairs = _off_diagonal(scores.correlations)
    strength = _strengths(weights, pairs)
    by_shift = _shifted_strengths(weights, scores, random)

    # A silent unit has no correlations, and would only dilute the shuffles.
    varies = scores.deviations > 0
    shuffles = (random.permuted(weights[:, varies], axis=1) for _ in range(SHUFFLES))
    among = pairs[np.ix_(varies, varies)]
    by_identity = np.array([_strengths(each, among) for each in shuffles])

    by_rate = _strengths(weights, _shared_rate(pairs, scores, members))
    by_chance = stats.t(FOLDS - 1, by_rate, _error_beyond_rate(weights, scores, members))
    p_values = {
        "p_shift": _p_values(strength, by_shift),
        "p_identity": _p_values(strength, by_identity),
        "p_rate": by_chance.sf(strength),
    }
    q = stats.false_discovery_control(np.max(list(p_values.values()), axis=0))
    return pd.DataFrame(
        {
            "strength": strength,
            **p_values,
            "q": q,
            "reactivated": q <= FALSE_DISCOVERIES,
            "shift_95": np.quantile(by_shift, 0.95, axis=0),
            "identity_95": np.quantile(by_identity, 0.95, axis=0),
            "rate_95": by_chance.ppf(0.95),
        }
    ).rename_axis("assembly")


def _off_diagonal(matrix: np.ndarray) -> np.ndarray:
    return matrix - np.diag(np.diag(matrix))


def _strengths(weights: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    """Σ wᵢwⱼrᵢⱼ over i ≠ j: the mean over bins of the squared projection less the own squares."""
    return ((weights @ pairs) * weights).sum(axis=1)


def _shifted_strengths(
    weights: np.ndarray, scores: Scores, random: np.random.Generator
) -> np.ndarray:
    """Copies × assemblies."""
    copies = max(LEAST_SHIFTS, SHIFTS_AN_ASSEMBLY * len(weights)) if len(weights) else 1
    own, rows = weights**2 @ (scores.deviations > 0), weights.astype(np.float32)
    projections = (rows @ shifted(scores.values, random).T for _ in range(copies))
    return np.array([np.square(each).mean(axis=1, dtype=float) for each in projections]) - own


def _shared_rate(pairs: np.ndarray, scores: Scores, members: np.ndarray) -> np.ndarray:
    """The correlations that one shared rate gives: the products of the units' couplings to it.

    The couplings are fitted on the pairs that share no assembly. They are drawn towards those of
    a gain on every mean rate, which settles them where those pairs say little.
    """
    apart = _off_diagonal(1.0 * ~(members.T @ members))
    expected = scores.means.clip(0) * inverse(scores.deviations)
    shape = apart * np.outer(expected, expected)
    expected *= np.sqrt(max((shape * pairs).sum(), 0) / ((shape**2).sum() or 1))
    if not expected.any():
        return np.zeros_like(pairs)
    couplings, pull = expected, 1 / (len(scores.values) * np.mean(expected**2))
    for _ in range(FITTING_ROUNDS):
        best = ((apart * pairs) @ couplings + pull * expected) / (apart @ couplings**2 + pull)
        couplings = (couplings + best) / 2
    return _off_diagonal(np.outer(couplings, couplings))


def _error_beyond_rate(weights: np.ndarray, scores: Scores, members: np.ndarray) -> np.ndarray:
    """The standard error of each strength less the shared rate's, by leaving out folds of time."""
    n_bins, estimates = len(scores.values), []
    folds = np.arange(n_bins) * BLOCKS // n_bins % FOLDS
    for fold in range(FOLDS):
        out = scores.values[folds == fold]
        pairs = _off_diagonal(scores.correlations * n_bins - out.T @ out) / (n_bins - len(out))
        estimates.append(_strengths(weights, pairs - _shared_rate(pairs, scores, members)))
    return np.maximum(np.std(estimates, axis=0) * np.sqrt(FOLDS - 1), 1e-9)


def _p_values(observed: np.ndarray, null: np.ndarray) -> np.ndarray:
    """One-sided, with the data as one more draw. A tie, allowing for rounding, counts against."""
    return (1 + (null >= observed - 1e-5).sum(axis=0)) / (1 + len(null))
