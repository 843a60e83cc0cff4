"""From many candidates to a few assemblies.

Every echo, part or blend of a real assembly beats shifted data too. So the candidates are taken
in turn, and each must add something to those that were kept before it.
"""

import numpy as np
from scipy.linalg import qr

from explorer.recordings.assemblies.candidates import evidence
from explorer.recordings.assemblies.members import slopes_on
from explorer.recordings.assemblies.readouts import ACTIVE_ABOVE
from explorer.recordings.counts import Scores, inverse, shifted

SAME = 0.9  # the correlation in time from which two candidates are one
# A candidate is not new if those kept explain this share of its activity, or of its company.
ACTIVITY_EXPLAINED, COMPANY_EXPLAINED = 0.5, 0.92
# If part of an assembly was kept, the rest comes later: in much the same company, and with most
# of its evidence in bins that are already claimed.
REMNANT_COMPANY, REMNANT_EVIDENCE = 0.75, 0.6
CHANCE_DEVIATIONS, SHIFTED_COPIES = 2, 10


def merged(on: np.ndarray, code: np.ndarray, threshold: float) -> np.ndarray:
    """Return the activity of the candidates that add something new: bins × assemblies.

    Near-identical candidates are averaged, and each one kept has evidence above `threshold`. `on`
    is bins × units, and `code` is bins × candidates.
    """
    alone = evidence(on, code)
    code, alone = code[:, alone > threshold], alone[alone > threshold]
    in_time, in_company = _likenesses(on, code)
    waiting, unclaimed = np.ones(len(alone), bool), np.ones(len(on), bool)
    kept: list[int] = []
    activity = np.zeros_like(code)
    # By evidence for each event, since in total a blend of two outweighs either.
    for one in np.argsort(-alone / code.sum(axis=0)):
        company = _explained(in_company, one, kept)
        if (
            not waiting[one]
            or _explained(in_time, one, kept) > ACTIVITY_EXPLAINED
            or company > COMPANY_EXPLAINED
        ):
            continue
        same = waiting & (in_time[one] > SAME)
        waiting &= ~same
        response = code[:, same].mean(axis=1)
        activity[:, one] = response / response.max()  # hidden units that share a job stay below 1
        strength = evidence(on, activity[:, [one]], unclaimed)[0]
        is_remnant = company > REMNANT_COMPANY and strength < REMNANT_EVIDENCE * alone[one]
        if strength > threshold and not is_remnant:
            kept.append(one)
            unclaimed &= activity[:, one] <= ACTIVE_ABOVE["rbm"]
    return activity[:, kept]


def distinct(
    activity: np.ndarray, scores: Scores, n_axes: int, random: np.random.Generator
) -> np.ndarray:
    """Return the numbers of the columns of `activity` to keep, no two from the same assembly.

    The patterns span a space. If they are distinct assemblies, the counts vary more than those of
    independent units in every direction of it. Along the difference between two parts of one
    assembly they do not, since its events raise both parts alike. The test uses the counts
    themselves, so it sees what binarising hides, and its null keeps each unit's time course.
    `n_axes` is the number of principal axes that beat shifted data.
    """
    if not activity.shape[1]:
        return np.zeros(0, int)
    patterns = slopes_on(activity, scores)
    patterns *= inverse(np.linalg.norm(patterns, axis=1, keepdims=True))
    basis = np.linalg.qr(patterns.T)[0]
    variances, turned = np.linalg.eigh(basis.T @ scores.correlations @ basis)
    directions = (basis @ turned).astype(np.float32)
    copies = (shifted(scores.values, random) for _ in range(SHIFTED_COPIES))
    by_chance = np.array([(each @ directions).var(axis=0, dtype=float) for each in copies])
    are_real = variances - 1 > CHANCE_DEVIATIONS * np.sqrt(((by_chance - 1) ** 2).mean(axis=0))
    # Assemblies that overlap much also leave thin directions. PCA's count is a floor for those.
    count = min(max(are_real.sum(), n_axes), len(patterns))
    if not count:
        return np.zeros(0, int)
    # Pivoting picks one pattern for each real direction, as unlike each other as can be.
    *_, most_unlike = qr(directions[:, -count:].T @ patterns.T, pivoting=True)
    return np.sort(most_unlike[:count])


def _likenesses(on: np.ndarray, code: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the correlation in time, and the cosine of the company, of each two candidates.

    A candidate's company is each unit's correlation with it, less what that unit itself puts in.
    Two halves of one assembly keep the same company.
    """
    z, responses, n_bins = Scores.of(on).values, Scores.of(code).values, len(on)
    correlations = (responses.T @ z).astype(float) / n_bins
    between_units = (z.T @ z).astype(float) / n_bins
    company = correlations - correlations @ np.linalg.pinv(between_units, 1e-6, hermitian=True)
    company /= np.linalg.norm(company, axis=1, keepdims=True)
    return (responses.T @ responses).astype(float) / n_bins, company @ company.T


def _explained(likeness: np.ndarray, one: int, others: list[int]) -> float:
    """Return the R² of one candidate on the others, from a matrix of their likenesses."""
    shared = likeness[one, others]
    return float(shared @ np.linalg.solve(likeness[np.ix_(others, others)], shared))
