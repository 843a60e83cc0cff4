"""The RBM method: merge the candidates, and keep those that beat shifted data."""

from collections.abc import Callable

import numpy as np

from explorer.assemblies.candidates import evidence, learnt_code, steps_for
from explorer.assemblies.counts import Scores, binarised, members_of, shifted
from explorer.assemblies.results import Analysis, Assemblies, Ratios, Sparseness

SEEDS, SHIFTED_COPIES = 2, 3
MARGIN = 1.5  # over the strongest candidate of any shifted copy
SAME = 0.9  # the correlation in time from which two candidates are one
EXPLAINED = 0.5  # the share of a candidate's variance from which others account for it
LEAST_HIDDEN, MOST_HIDDEN = 32, 256
REPORT_EVERY = 100  # steps


def by_rbm(counts: np.ndarray, seed: int, progress: Callable[[float], object]) -> Analysis:
    random, scores = np.random.default_rng(seed), Scores.of(counts)
    steps, all_steps = 0, steps_for(len(counts)) * SEEDS * (1 + SHIFTED_COPIES)
    n_hidden = _hidden_units(len(scores.principal_axes()[0]))

    def advance(count: int) -> None:
        nonlocal steps
        steps += count
        if steps % REPORT_EVERY == 0:
            progress(0.95 * steps / all_steps)

    def candidates(bins: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        on = np.ascontiguousarray(bins, np.float32)
        seeds = random.integers(2**32, size=SEEDS).tolist()
        return on, np.hstack([learnt_code(on, n_hidden, each, advance) for each in seeds])

    fired, by_chance = binarised(counts), np.empty(SHIFTED_COPIES)
    for copy in range(SHIFTED_COPIES):
        on, code = candidates(shifted(fired, random))
        by_chance[copy] = evidence(on, code).max()
    shifted_model = Ratios.of(code[:, :n_hidden])

    on, code = candidates(fired)
    threshold = MARGIN * float(by_chance.max())
    activity, strengths = _chosen(on, code, threshold)
    slopes = scores.slopes(activity)
    members = members_of(slopes * activity.std(axis=0)[:, None], len(on))
    found = Assemblies("rbm", slopes * scores.deviations, members, activity, strengths, threshold)
    sparseness = Sparseness(
        Ratios.of(counts),
        Ratios.of(shifted(counts, random)),
        Ratios.of(code[:, :n_hidden]),
        shifted_model,
    )
    return Analysis(found, sparseness, by_chance)


def _hidden_units(principal_axes: int) -> int:
    """Enough to spare, or one would stand for two assemblies. PCA gives a rough count."""
    return int(np.clip(16 * np.ceil(3 * principal_axes / 16), LEAST_HIDDEN, MOST_HIDDEN))


def _chosen(on: np.ndarray, code: np.ndarray, threshold: float) -> tuple[np.ndarray, np.ndarray]:
    """The activities (bins × assemblies) and strengths of the candidates that stand, merged.

    Any echo of a real assembly beats shifted data. So each candidate is judged on the bins that
    no earlier one has claimed, and is dropped if it is mostly a blend of those.
    """
    alone = evidence(on, code)
    code, alone = code[:, alone > threshold], alone[alone > threshold]
    z = Scores.of(code).values
    likeness = (z.T @ z).astype(float) / len(z)
    waiting, unclaimed = np.ones(len(alone), bool), np.ones(len(on), bool)
    leaders: list[int] = []
    activity, strengths = np.zeros_like(code), np.zeros(len(alone))
    # By evidence for each event, since in total a blend of two outweighs either.
    for leader in np.argsort(-alone / code.sum(axis=0)):
        if not waiting[leader] or _explained(likeness, leader, leaders) > EXPLAINED:
            continue
        same = waiting & (likeness[leader] > SAME)
        waiting &= ~same
        response = code[:, same].mean(axis=1)
        activity[:, leader] = response / response.max()  # units that share a job never reach 1
        strengths[leader] = evidence(on, activity[:, [leader]], unclaimed)[0]
        if strengths[leader] > threshold:
            leaders.append(leader)
            unclaimed &= activity[:, leader] <= 0.5
    leaders.sort(key=lambda leader: -strengths[leader])
    return activity[:, leaders], strengths[leaders]


def _explained(likeness: np.ndarray, one: int, others: list[int]) -> float:
    """The R² of one candidate on others, from the correlations of all."""
    shared = likeness[one, others]
    return float(shared @ np.linalg.solve(likeness[np.ix_(others, others)], shared))
