"""Which units belong to an assembly, and which groups are no assembly. Both methods use it."""

import numpy as np
from scipy.optimize import nnls

from explorer.recordings.counts import Scores

MEMBER_SHARE = 0.25  # of the second closest member's correlation with the activity
CHANCE_DEVIATIONS = 4
LEAST_MEMBERS = 2
# Among fewer units, a rate that all share cannot be told from an assembly.
SHARED_AMONG, SHARED_BY = 10, 0.8


def slopes_on(activity: np.ndarray, scores: Scores) -> np.ndarray:
    """Each z-scored unit's slope on each column of `activity`, none negative: assemblies × units.

    Regressing on all at once stops an assembly from taking in the members of one that it
    overlaps. Free slopes would cancel each other, in pairs, where activities are alike.
    """
    if not activity.shape[1]:
        return np.zeros((0, len(scores.deviations)))
    centred = (activity - activity.mean(axis=0, dtype=np.float64)).astype(np.float32)
    basis, triangle = np.linalg.qr(centred)
    return np.column_stack([nnls(triangle, each)[0] for each in scores.values.T @ basis])


def members_of(correlations: np.ndarray, n_bins: int) -> np.ndarray:
    """From each unit's correlation with each activity, given the others: assemblies × units."""
    # The closest member is no yardstick, because one busy unit can all but set the activity.
    second = np.sort(correlations, axis=1)[:, -2, None]
    return correlations >= np.maximum(MEMBER_SHARE * second, CHANCE_DEVIATIONS / np.sqrt(n_bins))


def are_shared_rates(correlations: np.ndarray, scores: Scores) -> np.ndarray:
    """For each activity, whether most units are its members and nearly all rise with it."""
    n_bins, varying = len(scores.values), np.count_nonzero(scores.deviations)
    members = members_of(correlations, n_bins).sum(axis=1)
    rising = (correlations > 2 / np.sqrt(n_bins)).sum(axis=1)
    return (varying >= SHARED_AMONG) & (members > varying / 2) & (rising >= SHARED_BY * varying)


def shared_rate_notes(are_shared: np.ndarray) -> tuple[str, ...]:
    note = (
        "Nearly all the units rise and fall together, as in a change of state or an artefact. "
        "That shared rate is not counted as an assembly."
    )
    return (note,) if are_shared.any() else ()
