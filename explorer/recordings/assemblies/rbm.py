"""The RBM method: merge the candidates that beat shifted data, and train those that are left."""

from collections.abc import Callable

import numpy as np

from explorer.data.dataset import Dataset
from explorer.recordings.assemblies.candidates import (
    evidence,
    learnt_code,
    on_levels,
    refined,
    steps_for,
)
from explorer.recordings.assemblies.members import (
    LEAST_MEMBERS,
    are_shared_rates,
    members_of,
    shared_rate_notes,
    slopes_on,
)
from explorer.recordings.assemblies.merging import distinct, merged
from explorer.recordings.assemblies.readouts import HiddenUnits
from explorer.recordings.assemblies.results import Analysis, Assemblies, Origin, Ratios, Sparseness
from explorer.recordings.counts import Scores, shifted

SEEDS, SHIFTED_COPIES = 2, 3
# Over the strongest candidate of any shifted copy. A few copies cannot show the tail of chance,
# which is longest where strengths are small.
MARGIN, MARGIN_NATS = 1.5, 5
LEAST_HIDDEN, MOST_HIDDEN = 32, 256
REPORT_EVERY = 100  # steps


def by_rbm(recording: Dataset, seed: int, progress: Callable[[float], object]) -> Analysis:
    counts = recording.examples
    random, scores = np.random.default_rng(seed), Scores.of(counts)
    steps, all_steps = 0, steps_for(len(counts)) * SEEDS * (1 + SHIFTED_COPIES)
    n_hidden = _hidden_units(scores)

    def advance(count: int) -> None:
        nonlocal steps
        steps += count
        if steps % REPORT_EVERY == 0:
            progress(0.9 * steps / all_steps)

    def candidates(bins: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        on = np.ascontiguousarray(bins, np.float32)
        seeds = random.integers(2**32, size=SEEDS).tolist()
        return on, np.hstack([learnt_code(on, n_hidden, each, advance) for each in seeds])

    levels = on_levels(counts)
    fired, by_chance = np.asfortranarray(counts > levels), np.empty(SHIFTED_COPIES)
    for copy in range(SHIFTED_COPIES):
        on, code = candidates(shifted(fired, random))
        by_chance[copy] = evidence(on, code).max()
    shifted_model = Ratios.of(code[:, :n_hidden])

    on, code = candidates(fired)
    threshold = MARGIN * float(by_chance.max()) + MARGIN_NATS
    rough = merged(on, code, threshold)
    rough = rough[:, distinct(rough, scores, random)]
    readout = HiddenUnits(levels, *refined(on, rough, seed))
    found = _assemblies(readout, recording, on, scores, threshold)
    sparseness = Sparseness(
        Ratios.of(counts),
        Ratios.of(shifted(counts, random)),
        Ratios.of(code[:, :n_hidden]),
        shifted_model,
    )
    return Analysis(found, sparseness)


def _assemblies(
    readout: HiddenUnits,
    recording: Dataset,
    on: np.ndarray,
    scores: Scores,
    threshold: float,
) -> Assemblies:
    """Those of the trained hidden units that still pass every test, strongest first."""
    activity = readout(recording.examples)
    strengths = evidence(on, activity)
    kept = np.argsort(-strengths)[: np.count_nonzero(strengths > threshold)]
    while True:
        slopes = slopes_on(activity[:, kept], scores)
        correlations = slopes * activity[:, kept].std(axis=0)[:, None]
        members = members_of(correlations, len(on))
        if not (lone := np.flatnonzero(members.sum(axis=1) < LEAST_MEMBERS)).size:
            break
        kept = np.delete(kept, lone[-1])
    # A shared rate stays in the regression, or the assemblies' patterns would take it in.
    are_shared = are_shared_rates(correlations, scores)
    kept = kept[~are_shared]
    readout = readout.only(kept)
    return Assemblies(
        "rbm",
        slopes[~are_shared] * scores.deviations,
        members[~are_shared],
        readout(recording.examples),
        strengths[kept],
        threshold,
        Origin(recording.feature_names, recording.bin_width, scores.deviations, readout),
        shared_rate_notes(are_shared),
    )


def _hidden_units(scores: Scores) -> int:
    """Enough to spare, or one would stand for two assemblies. PCA gives a rough count."""
    marchenko_pastur = (1 + np.sqrt(np.count_nonzero(scores.deviations) / len(scores.values))) ** 2
    axes = np.count_nonzero(np.linalg.eigvalsh(scores.correlations) > marchenko_pastur)
    return int(np.clip(16 * np.ceil(3 * axes / 16), LEAST_HIDDEN, MOST_HIDDEN))
