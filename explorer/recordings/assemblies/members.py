"""Which units belong to an assembly, and which groups are no assembly. Both methods use it."""

from collections.abc import Callable

import numpy as np
from scipy.optimize import nnls

from explorer.recordings.counts import Scores

MEMBER_SHARE = 0.25  # of the second closest member's correlation with the activity
CHANCE_DEVIATIONS = 4
LEAST_MEMBERS = 2
# Among fewer units, a rate that all share cannot be told from an assembly.
SHARED_AMONG, SHARED_BY = 10, 0.8
# A group that owes this share of its firing together to so few bins is an accident.
FEW_BINS, FEW_OF_ALL, OWED_SHARE = 8, 1 / 250, 0.7


def slopes_on(activity: np.ndarray, scores: Scores) -> np.ndarray:
    """Return each z-scored unit's non-negative slope on each activity: assemblies × units.

    Regressing on all at once stops an assembly from taking in the members of one that it
    overlaps. Free slopes would cancel each other, in pairs, where activities are alike.
    """
    if not activity.shape[1]:
        return np.zeros((0, len(scores.deviations)))
    centred = (activity - activity.mean(axis=0, dtype=np.float64)).astype(np.float32)
    basis, triangle = np.linalg.qr(centred)
    return np.column_stack([nnls(triangle, each)[0] for each in scores.values.T @ basis])


def members_of(correlations: np.ndarray, n_bins: int) -> np.ndarray:
    """Return which units are members of each assembly, as booleans: assemblies × units.

    `correlations` holds each unit's correlation with each activity, given the other activities.
    """
    # The closest member is no yardstick, because one busy unit can all but set the activity.
    second = np.sort(correlations, axis=1)[:, -2, None]
    return correlations >= np.maximum(MEMBER_SHARE * second, CHANCE_DEVIATIONS / np.sqrt(n_bins))


def judged(
    correlations: np.ndarray, scores: Scores, name_bins: Callable[[np.ndarray], str]
) -> tuple[np.ndarray, tuple[str, ...]]:
    """Return which groups are assemblies, and notes on why the others are not."""
    members = members_of(correlations, len(scores.values))
    are_shared = _are_shared_rates(correlations, scores)
    are_kept, notes = ~are_shared & (members.sum(axis=1) >= LEAST_MEMBERS), []
    if are_shared.any():
        notes.append(
            "Nearly all the units rise and fall together, as in a change of state or an artefact. "
            "That shared rate is not counted as an assembly."
        )
    for group in np.flatnonzero(are_kept):
        weights = correlations[group] * members[group]
        if len(bins := _few_bins_behind(weights, scores)):
            are_kept[group] = False
            notes.append(
                f"A group of {members[group].sum()} units is not counted, because it fires "
                f"together almost only at {name_bins(bins)}."
            )
    return are_kept, tuple(notes)


def _are_shared_rates(correlations: np.ndarray, scores: Scores) -> np.ndarray:
    """Return, for each activity, whether most units are its members and nearly all rise with it."""
    n_bins, varying = len(scores.values), np.count_nonzero(scores.deviations)
    members = members_of(correlations, n_bins).sum(axis=1)
    rising = (correlations > 2 / np.sqrt(n_bins)).sum(axis=1)
    return (varying >= SHARED_AMONG) & (members > varying / 2) & (rising >= SHARED_BY * varying)


def _few_bins_behind(weights: np.ndarray, scores: Scores) -> np.ndarray:
    """Return the handful of bins to which a pattern owes its strength, if there is one."""
    z = scores.values[:, weights != 0]
    weights = weights[weights != 0]
    together = (z @ weights) ** 2 - z**2 @ weights**2
    strongest = np.argsort(-together)[: min(FEW_BINS, int(FEW_OF_ALL * len(z)))]
    needed = np.searchsorted(np.cumsum(together[strongest]), OWED_SHARE * together.sum())
    if needed == len(strongest):
        return strongest[:0]
    return np.sort(strongest[together[strongest] > together[strongest[needed]] / 4])
