"""The standard method: PCA, then ICA.

It is that of Lopes-dos-Santos et al. (2013), with the threshold from shifted data. The
Marchenko–Pastur bound assumes independent bins, so bursts alone pass it.
"""

import warnings

import numpy as np

from explorer.data.dataset import Dataset
from explorer.recordings.assemblies.members import (
    LEAST_MEMBERS,
    are_shared_rates,
    members_of,
    shared_rate_notes,
    slopes_on,
)
from explorer.recordings.assemblies.readouts import Projections
from explorer.recordings.assemblies.results import Assemblies, Origin
from explorer.recordings.counts import Scores

REPEATED = 0.9  # the |cosine| from which two runs of ICA give the same pattern


def by_ica(recording: Dataset, seed: int) -> Assemblies:
    scores = Scores.of(recording.examples)
    z = scores.values
    axes, bound = scores.principal_axes(np.random.default_rng(seed))
    patterns, are_settled = _independent_patterns(z, axes, seed)

    projections = z @ patterns.T.astype(np.float32)
    variances = projections.var(axis=0, dtype=np.float64)
    correlations = slopes_on(projections, scores) * np.sqrt(variances)[:, None]
    members, are_shared = members_of(correlations, len(z)), are_shared_rates(correlations, scores)
    kept = np.flatnonzero(are_settled & ~are_shared & (members.sum(axis=1) >= LEAST_MEMBERS))
    kept = kept[np.argsort(-variances[kept])]

    notes = shared_rate_notes(are_shared)
    if not are_settled.all():
        notes += (
            "Patterns on which ICA did not settle are left out, because another seed gives "
            f"others: {np.count_nonzero(~are_settled)} of {len(patterns)}.",
        )
    readout = Projections(scores.means, scores.deviations, patterns[kept].T.astype(np.float32))
    return Assemblies(
        "ica",
        patterns[kept],
        members[kept],
        readout(recording.examples),
        variances[kept],
        bound,
        Origin(recording.feature_names, recording.bin_width, scores.deviations, readout),
        notes,
    )


def _independent_patterns(
    z: np.ndarray, axes: np.ndarray, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """Patterns of length 1 whose largest weight is positive, and whether each can be trusted."""
    components = z @ axes.astype(np.float32)
    unmixing, converged = _unmixing(components, seed)
    are_settled = np.ones(len(unmixing), bool)
    if not converged:  # often only a few components wander
        again, _ = _unmixing(components, (seed + 1) % 2**32)
        are_settled = np.abs(unmixing @ again.T).max(axis=1) >= REPEATED
    patterns = unmixing @ axes.T
    patterns *= np.sign(np.take_along_axis(patterns, np.abs(patterns).argmax(axis=1)[:, None], 1))
    return patterns, are_settled


def _unmixing(components: np.ndarray, seed: int) -> tuple[np.ndarray, bool]:
    """The unmixing matrix with rows of length 1, and whether it converged."""
    from sklearn.decomposition import FastICA
    from sklearn.exceptions import ConvergenceWarning

    if components.shape[1] < 2:
        return np.eye(components.shape[1]), True
    ica = FastICA(max_iter=500, random_state=seed)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # the caller deals with it
        rows = ica.fit(components.astype(float)).components_
    return rows / np.linalg.norm(rows, axis=1, keepdims=True), ica.n_iter_ < ica.max_iter
