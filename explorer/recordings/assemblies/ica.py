"""The standard method: PCA, then ICA.

It is that of Lopes-dos-Santos et al. (2013), with the threshold from shifted data. The
Marchenko–Pastur bound assumes independent bins, so bursts alone pass it.
"""

import warnings

import numpy as np

from explorer.recordings.assemblies.consensus import consensus
from explorer.recordings.assemblies.members import judged, members_of, slopes_on
from explorer.recordings.assemblies.readouts import Projections
from explorer.recordings.assemblies.results import Assemblies, Origin
from explorer.recordings.counts import Progress
from explorer.recordings.nuisances import Cleaned

LEAST_FITS, MOST_FITS = 3, 6
# However two patterns turn in their plane, each keeps a cosine of 0.71 with one of the old two.
SAME_PATTERN = 0.8
TOLERANCE = 1e-9  # far below the usual, at which each start stops at a slightly different pattern


def by_ica(recording: Cleaned, seed: int, progress: Progress) -> Assemblies:
    """Return the assemblies that runs of ICA from different starts agree on."""
    scores, random = recording.scores, np.random.default_rng(seed)
    axes, bound = scores.principal_axes(random, lambda done: progress(0.7 * done))
    components, fits = (scores.values @ axes.astype(np.float32)).astype(float), list[np.ndarray]()

    def fit() -> np.ndarray:
        progress(0.7 + 0.3 * len(fits) / MOST_FITS)
        fits.append(_upright(_unmixing(components, int(random.integers(2**32))) @ axes.T))
        return fits[-1]

    agreed, doubts = consensus(fit, LEAST_FITS, MOST_FITS, SAME_PATTERN)
    patterns = np.zeros((len(agreed), len(axes)))
    for pattern, group in zip(patterns, agreed, strict=True):
        pattern[:] = sum(fits[number][place] for number, place in group.finds)
    patterns = _upright(patterns)

    projections = scores.values @ patterns.T.astype(np.float32)
    variances = projections.var(axis=0, dtype=np.float64)
    correlations = slopes_on(projections, scores) * np.sqrt(variances)[:, None]
    are_kept, notes = judged(correlations, scores, recording.name_bins)
    kept = np.flatnonzero(are_kept)[np.argsort(-variances[are_kept])]
    readout = Projections(scores.means, scores.deviations, patterns[kept].T.astype(np.float32))
    given = recording.given
    return Assemblies(
        "ica",
        patterns[kept],
        members_of(correlations, len(projections))[kept],
        readout(given.examples),
        variances[kept],
        bound,
        Origin(given.feature_names, given.bin_width, scores.deviations, readout),
        (*notes, *doubts),
        np.array([agreed[each].share for each in kept]),
        recording.left_out,
    )


def _upright(patterns: np.ndarray) -> np.ndarray:
    """Return the patterns with a length of 1, and with their largest weights positive."""
    largest = np.take_along_axis(patterns, np.abs(patterns).argmax(axis=1)[:, None], axis=1)
    return patterns * np.sign(largest) / np.linalg.norm(patterns, axis=1, keepdims=True)


def _unmixing(components: np.ndarray, seed: int) -> np.ndarray:
    """Return FastICA's unmixing matrix, from a start that the seed chooses."""
    from sklearn.decomposition import FastICA
    from sklearn.exceptions import ConvergenceWarning

    if components.shape[1] < 2:
        return np.eye(components.shape[1])
    # A pattern that has not settled is not found again, and so is left out.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return FastICA(max_iter=500, tol=TOLERANCE, random_state=seed).fit(components).components_
