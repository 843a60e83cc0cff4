"""The RBM method: merge the candidates that beat shifted data, and train those that are left."""

from dataclasses import replace

import numpy as np

from explorer.recordings.assemblies.candidates import evidence, learnt_code, refined, steps_for
from explorer.recordings.assemblies.consensus import consensus
from explorer.recordings.assemblies.members import LEAST_MEMBERS, judged, members_of, slopes_on
from explorer.recordings.assemblies.merging import distinct, merged
from explorer.recordings.assemblies.readouts import HiddenUnits
from explorer.recordings.assemblies.results import Analysis, Assemblies, Origin, Ratios, Sparseness
from explorer.recordings.counts import Progress, Scores, inverse, on_levels, shifted
from explorer.recordings.nuisances import Cleaned

LEAST_FITS, MOST_FITS, SHIFTED_COPIES = 4, 14, 5
SAME_PATTERN = 0.7  # the cosine from which two fits have found the same assembly
FIT_STAGES, LAST_STAGES = (100,), (400, 200)  # of refining: each fit's, and the agreed assemblies'
# Over the strongest candidate of any shifted copy. A few copies cannot show the tail of chance,
# which is longest where strengths are small.
MARGIN, MARGIN_NATS = 1.5, 5
LEAST_HIDDEN, MOST_HIDDEN = 32, 256
REPORT_EVERY = 100  # steps


class _Search:
    """One search of a recording, which trains many RBMs and counts their steps."""

    def __init__(self, recording: Cleaned, seed: int, progress: Progress) -> None:
        self.recording, self.random = recording, np.random.default_rng(seed)
        self.levels = on_levels(recording.counts)
        self.on = np.ascontiguousarray(recording.on(self.levels, self.random), np.float32)
        self._n_hidden, self._progress, self._steps = _hidden_units(recording.scores), progress, 0

    def code_of(self, on: np.ndarray) -> np.ndarray:
        """Train another RBM on binary bins, and return its code."""
        return learnt_code(on, self._n_hidden, int(self.random.integers(2**32)), self._advance)

    def chance(self) -> tuple[float, Ratios]:
        """Return the strength that an assembly must beat, and the ratios of shifted data's code."""
        by_unit, strongest = np.asfortranarray(self.on), 0.0
        for _ in range(SHIFTED_COPIES):
            code = self.code_of(on := np.ascontiguousarray(shifted(by_unit, self.random)))
            strongest = max(strongest, float(evidence(on, code).max()))
        return MARGIN * strongest + MARGIN_NATS, Ratios.of(code)

    def _advance(self, steps: int) -> None:
        self._steps += steps
        if self._steps % REPORT_EVERY == 0:
            self._progress(
                0.95 * self._steps / steps_for(len(self.on)) / (SHIFTED_COPIES + MOST_FITS)
            )


def by_rbm(recording: Cleaned, seed: int, progress: Progress) -> Analysis:
    """Return the assemblies that several RBMs agree on, with the ratios of their codes."""
    search, scores = _Search(recording, seed, progress), recording.scores
    threshold, shifted_model = search.chance()
    n_axes = scores.principal_axes(search.random)[0].shape[1]
    activities: list[np.ndarray] = []
    code = np.zeros((0, 0))

    def fit() -> np.ndarray:
        nonlocal code
        rough = merged(search.on, code := search.code_of(search.on), threshold)
        rough = rough[:, distinct(rough, scores, n_axes, search.random)]
        whole = HiddenUnits(search.levels, *refined(search.on, rough, seed, FIT_STAGES))
        activities.append(whole.of_binary(search.on))
        patterns = slopes_on(activities[-1], scores)
        return patterns * inverse(np.linalg.norm(patterns, axis=1, keepdims=True))

    agreed, doubts = consensus(fit, LEAST_FITS, MOST_FITS, SAME_PATTERN)
    mean_activity = np.zeros((len(search.on), len(agreed)), np.float32)
    for column, group in zip(mean_activity.T, agreed, strict=True):
        column[:] = np.mean([activities[number][:, place] for number, place in group.finds], axis=0)
    readout = HiddenUnits(search.levels, *refined(search.on, mean_activity, seed, LAST_STAGES))
    found = _assemblies(readout, search, threshold, np.array([each.share for each in agreed]))

    counts = recording.given.examples
    of_counts = Ratios.of(counts), Ratios.of(shifted(counts, search.random))
    sparseness = Sparseness(*of_counts, Ratios.of(code), shifted_model)
    return Analysis(replace(found, notes=(*found.notes, *doubts)), sparseness)


def _assemblies(
    readout: HiddenUnits, search: _Search, threshold: float, shares: np.ndarray
) -> Assemblies:
    """Return the trained hidden units that still pass every test, strongest first."""
    recording, scores, given = search.recording, search.recording.scores, search.recording.given
    activity = readout(recording.counts)
    strengths = evidence(search.on, readout.of_binary(search.on))
    kept = np.argsort(-strengths)[: np.count_nonzero(strengths > threshold)]
    while True:
        slopes = slopes_on(activity[:, kept], scores)
        correlations = slopes * activity[:, kept].std(axis=0)[:, None]
        members = members_of(correlations, len(activity))
        if not (lone := np.flatnonzero(members.sum(axis=1) < LEAST_MEMBERS)).size:
            break
        kept = np.delete(kept, lone[-1])
    # What is no assembly stays in the regression, or the assemblies' patterns would take it in.
    are_real, notes = judged(correlations, scores, recording.name_bins)
    kept = kept[are_real]
    readout = readout.only(kept)
    return Assemblies(
        "rbm",
        slopes[are_real] * scores.deviations,
        members[are_real],
        readout(given.examples),
        strengths[kept],
        threshold,
        Origin(given.feature_names, given.bin_width, scores.deviations, readout),
        notes,
        shares[kept],
        recording.left_out,
    )


def _hidden_units(scores: Scores) -> int:
    """Return how many hidden units to train, from PCA's rough count of the assemblies.

    There must be units to spare, or one would stand for two assemblies.
    """
    marchenko_pastur = (1 + np.sqrt(np.count_nonzero(scores.deviations) / len(scores.values))) ** 2
    axes = np.count_nonzero(np.linalg.eigvalsh(scores.correlations) > marchenko_pastur)
    return int(np.clip(16 * np.ceil(3 * axes / 16), LEAST_HIDDEN, MOST_HIDDEN))
