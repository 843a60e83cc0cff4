"""The RBM method: merge the candidates, and keep those that beat shifted data."""

from collections.abc import Callable

import numpy as np

from explorer.recordings.assemblies.candidates import evidence, learnt_code, steps_for
from explorer.recordings.assemblies.counts import (
    LEAST_MEMBERS,
    Scores,
    binarised,
    members_of,
    shifted,
)
from explorer.recordings.assemblies.merging import merged
from explorer.recordings.assemblies.results import Analysis, Assemblies, Ratios, Sparseness

SEEDS, SHIFTED_COPIES = 2, 3
# Over the strongest candidate of any shifted copy. A few copies cannot show the tail of chance,
# which is longest where strengths are small.
MARGIN, MARGIN_NATS = 1.5, 5
LEAST_HIDDEN, MOST_HIDDEN = 32, 256
REPORT_EVERY = 100  # steps


def by_rbm(counts: np.ndarray, seed: int, progress: Callable[[float], object]) -> Analysis:
    random, scores = np.random.default_rng(seed), Scores.of(counts)
    steps, all_steps = 0, steps_for(len(counts)) * SEEDS * (1 + SHIFTED_COPIES)
    n_hidden = _hidden_units(scores)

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
    threshold = MARGIN * float(by_chance.max()) + MARGIN_NATS
    activity, strengths = merged(on, code, threshold)
    while True:
        slopes = scores.slopes(activity)
        members = members_of(slopes * activity.std(axis=0)[:, None], len(on))
        if not (lone := np.flatnonzero(members.sum(axis=1) < LEAST_MEMBERS)).size:
            break
        activity, strengths = np.delete(activity, lone[-1], 1), np.delete(strengths, lone[-1])
    found = Assemblies("rbm", slopes * scores.deviations, members, activity, strengths, threshold)
    sparseness = Sparseness(
        Ratios.of(counts),
        Ratios.of(shifted(counts, random)),
        Ratios.of(code[:, :n_hidden]),
        shifted_model,
    )
    return Analysis(found, sparseness)


def _hidden_units(scores: Scores) -> int:
    """Enough to spare, or one would stand for two assemblies. PCA gives a rough count."""
    marchenko_pastur = (1 + np.sqrt(np.count_nonzero(scores.deviations) / len(scores.values))) ** 2
    axes = np.count_nonzero(np.linalg.eigvalsh(scores.correlations) > marchenko_pastur)
    return int(np.clip(16 * np.ceil(3 * axes / 16), LEAST_HIDDEN, MOST_HIDDEN))
