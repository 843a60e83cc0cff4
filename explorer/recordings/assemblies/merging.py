"""From many candidates to a few assemblies.

Every echo, part or blend of a real assembly beats shifted data too. So the candidates are taken
in turn, and each must add something to those that were kept before it.
"""

import numpy as np

from explorer.recordings.assemblies.candidates import evidence
from explorer.recordings.assemblies.counts import Scores
from explorer.recordings.assemblies.results import ACTIVE_ABOVE

SAME = 0.9  # the correlation in time from which two candidates are one
# A candidate is not new if those kept explain this share of its activity, or of its company.
ACTIVITY_EXPLAINED, COMPANY_EXPLAINED = 0.5, 0.92
# If part of an assembly was kept, the rest comes later: in much the same company, and with most
# of its evidence in bins that are already claimed.
REMNANT_COMPANY, REMNANT_EVIDENCE = 0.75, 0.6


def merged(on: np.ndarray, code: np.ndarray, threshold: float) -> tuple[np.ndarray, np.ndarray]:
    """The assemblies' activity (bins × assemblies) and strengths, strongest first.

    `on` is bins × units, and `code` is bins × candidates.
    """
    alone = evidence(on, code)
    code, alone = code[:, alone > threshold], alone[alone > threshold]
    in_time, in_company = _likenesses(on, code)
    waiting, unclaimed = np.ones(len(alone), bool), np.ones(len(on), bool)
    kept: list[int] = []
    activity, strengths = np.zeros_like(code), np.zeros(len(alone))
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
        strengths[one] = evidence(on, activity[:, [one]], unclaimed)[0]
        is_remnant = company > REMNANT_COMPANY and strengths[one] < REMNANT_EVIDENCE * alone[one]
        if strengths[one] > threshold and not is_remnant:
            kept.append(one)
            unclaimed &= activity[:, one] <= ACTIVE_ABOVE["rbm"]
    kept.sort(key=lambda one: -strengths[one])
    return activity[:, kept], strengths[kept]


def _likenesses(on: np.ndarray, code: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Between each two candidates: the correlation in time, and the cosine of their company.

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
    """The R² of one candidate on the others."""
    shared = likeness[one, others]
    return float(shared @ np.linalg.solve(likeness[np.ix_(others, others)], shared))
