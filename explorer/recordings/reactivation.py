"""Do assemblies come back? Their strength in another period, against three nulls.

Shifting each unit in time asks whether the members fire together at all. A rate that all units
share passes that test. Shuffling the weights asks whether these units do so more than others.
Busy units follow a shared rate most closely, though, so an assembly of busy units can pass both.
The strength must therefore also exceed what the shared rate gives these very units.

Units that share a rhythm pass all three, in any period. Only a rest from before the task tells them
from what the task left behind, so a fourth test compares the two rests.
"""

from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from scipy import stats

from explorer.recordings.counts import Scores, inverse, shifted

# A p near 5% needs many shuffles, or the verdict would depend on the seed.
LEAST_SHUFFLES, MOST_SHUFFLES, SHUFFLES_WORK = 4999, 99_999, 1e10
# With fewer copies, one assembly among many could not be called, whatever its strength.
LEAST_SHIFTS, SHIFTS_AN_ASSEMBLY = 499, 25
FALSE_DISCOVERIES, FITTING_ROUNDS = 0.05, 50
# Each fold has blocks from all over the period, since reactivation often fades.
FOLDS, BLOCKS = 20, 100


def reactivation_table(
    weights: np.ndarray, members: np.ndarray, scores: Scores, before: Scores | None, seed: int
) -> pd.DataFrame:
    """Return each assembly's strength in a period, with its tests.

    `weights` and `members` are assemblies × units. `before` is of a rest before the task.
    """
    random, tested = np.random.default_rng(seed), _Strengths.of(weights, members, scores)
    by_shift = _shifted_strengths(weights, scores, random)
    by_identity = _shuffled_strengths(weights, scores, random)
    by_rate = stats.t(FOLDS - 1, tested.whole - tested.own, tested.own_error)
    p_values = {
        "p_shift": _p_values(tested.whole, by_shift),
        "p_identity": _p_values(tested.whole, by_identity),
        "p_rate": by_rate.sf(tested.whole),
    }
    marks = {
        "shift_95": np.quantile(by_shift, 0.95, axis=0),
        "identity_95": np.quantile(by_identity, 0.95, axis=0),
        "rate_95": by_rate.ppf(0.95),
    }
    strengths = {"strength": tested.whole}
    if before is not None:
        earlier = _Strengths.of(weights, members, before)
        strengths["strength_before"] = earlier.whole
        p_values["p_before"], marks["before_95"] = _against_earlier(tested, earlier)
    q = stats.false_discovery_control(np.max(list(p_values.values()), axis=0))
    columns = {**strengths, **p_values, "q": q, "reactivated": q <= FALSE_DISCOVERIES, **marks}
    return pd.DataFrame(columns).rename_axis("assembly")


class _Strengths(NamedTuple):
    """Each assembly's strength in one period, and the part that no shared rate explains."""

    whole: np.ndarray
    own: np.ndarray
    whole_error: np.ndarray
    own_error: np.ndarray

    @classmethod
    def of(cls, weights: np.ndarray, members: np.ndarray, scores: Scores) -> Self:
        """Return the assemblies' strengths, with standard errors from leaving out folds of time."""

        def both(correlations: np.ndarray) -> list[np.ndarray]:
            pairs = _off_diagonal(correlations)
            beyond_rate = pairs - _shared_rate(pairs, scores, members)
            return [_strengths(weights, pairs), _strengths(weights, beyond_rate)]

        n_bins, estimates = len(scores.values), []
        folds = np.arange(n_bins) * BLOCKS // n_bins % FOLDS
        for fold in range(FOLDS):
            out = scores.values[folds == fold]
            estimates.append(
                both((scores.correlations * n_bins - out.T @ out) / (n_bins - len(out)))
            )
        errors = np.maximum(np.std(estimates, axis=0) * np.sqrt(FOLDS - 1), 1e-9)
        whole, own = both(scores.correlations)
        return cls(whole, own, errors[0], errors[1])


def _against_earlier(now: _Strengths, earlier: _Strengths) -> tuple[np.ndarray, np.ndarray]:
    """Return each assembly's p-value for a gain since the earlier rest, and the strength for 5%.

    An assembly must also have gained beyond the shared rate, which is often higher after a task.
    """
    whole = stats.t(FOLDS - 1, earlier.whole, np.hypot(now.whole_error, earlier.whole_error))
    with_rate = earlier.own + now.whole - now.own
    own = stats.t(FOLDS - 1, with_rate, np.hypot(now.own_error, earlier.own_error))
    p = np.maximum(whole.sf(now.whole), own.sf(now.whole))
    return p, np.maximum(whole.ppf(0.95), own.ppf(0.95))


def _off_diagonal(matrix: np.ndarray) -> np.ndarray:
    return matrix - np.diag(np.diag(matrix))


def _strengths(weights: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    """Return each assembly's strength, Σ wᵢwⱼrᵢⱼ over i ≠ j.

    This equals the mean over bins of the squared projection, less each unit's own square.
    """
    return ((weights @ pairs) * weights).sum(axis=1)


def _shifted_strengths(
    weights: np.ndarray, scores: Scores, random: np.random.Generator
) -> np.ndarray:
    """Return the strengths with each unit shifted in time: shifted copies × assemblies."""
    copies = max(LEAST_SHIFTS, SHIFTS_AN_ASSEMBLY * len(weights)) if len(weights) else 1
    own, rows = weights**2 @ (scores.deviations > 0), weights.astype(np.float32)
    projections = (rows @ shifted(scores.values, random).T for _ in range(copies))
    return np.array([np.square(each).mean(axis=1, dtype=float) for each in projections]) - own


def _shuffled_strengths(
    weights: np.ndarray, scores: Scores, random: np.random.Generator
) -> np.ndarray:
    """Return the strengths with the weights shuffled across the units: shuffles × assemblies."""
    varies = scores.deviations > 0  # a silent unit has no correlations, and would only dilute them
    pairs = _off_diagonal(scores.correlations)[np.ix_(varies, varies)]
    work = max(1, len(weights) * len(pairs) * (len(pairs) + 1000))
    count = int(np.clip(SHUFFLES_WORK / work, LEAST_SHUFFLES, MOST_SHUFFLES))
    strengths = np.empty((count, len(weights)))
    for column, pattern in zip(strengths.T, weights[:, varies], strict=True):
        for part in np.array_split(column, 1 + count // 1000):
            part[:] = _strengths(random.permuted(np.tile(pattern, (len(part), 1)), axis=1), pairs)
    return strengths


def _shared_rate(pairs: np.ndarray, scores: Scores, members: np.ndarray) -> np.ndarray:
    """Return the correlations that one shared rate gives: products of the units' couplings to it.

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


def _p_values(observed: np.ndarray, null: np.ndarray) -> np.ndarray:
    """Return one-sided p-values against the null's draws, with the data as one more draw.

    A tie, allowing for rounding, counts against significance.
    """
    return (1 + (null >= observed - 1e-5).sum(axis=0)) / (1 + len(null))
