"""The standard method: PCA, then ICA.

It is that of Lopes-dos-Santos et al. (2013), with the threshold from shifted data. The
Marchenko–Pastur bound assumes independent bins, so bursts alone pass it.
"""

import warnings

import numpy as np

from explorer.recordings.assemblies.counts import LEAST_MEMBERS, Scores, members_of, shifted
from explorer.recordings.assemblies.results import Assemblies

SHIFTED_COPIES = 20


def by_ica(counts: np.ndarray, seed: int) -> Assemblies:
    scores = Scores.of(counts)
    z = scores.values
    bound = _greatest_by_chance(z, seed)
    eigenvalues, axes = np.linalg.eigh(scores.correlations)
    axes = axes[:, eigenvalues > bound]
    unmixing, settled = _unmixing(z @ axes.astype(np.float32), seed)
    patterns = unmixing @ axes.T
    patterns /= np.linalg.norm(patterns, axis=1, keepdims=True)
    patterns *= np.sign(np.take_along_axis(patterns, np.abs(patterns).argmax(axis=1)[:, None], 1))

    weights = patterns.T.astype(np.float32)
    projections = z @ weights
    activity = projections**2 - z**2 @ weights**2  # so that no unit can activate it alone
    variances = projections.var(axis=0, dtype=np.float64)
    members = members_of(scores.slopes(projections) * np.sqrt(variances)[:, None], len(z))
    first = np.argsort(-variances)
    first = first[members[first].sum(axis=1) >= LEAST_MEMBERS]
    notes = () if settled else ("ICA did not converge, so another seed may give other patterns.",)
    return Assemblies(
        "ica", patterns[first], members[first], activity[:, first], variances[first], bound, notes
    )


def _greatest_by_chance(z: np.ndarray, seed: int) -> float:
    """The largest eigenvalue of any shifted copy's correlations."""
    random = np.random.default_rng(seed)
    copies = (shifted(z, random) for _ in range(SHIFTED_COPIES))
    return max(float(np.linalg.eigvalsh(each.T @ each)[-1]) for each in copies) / len(z)


def _unmixing(components: np.ndarray, seed: int) -> tuple[np.ndarray, bool]:
    """The unmixing matrix, and whether it converged."""
    from sklearn.decomposition import FastICA
    from sklearn.exceptions import ConvergenceWarning

    if components.shape[1] < 2:
        return np.eye(components.shape[1]), True
    ica = FastICA(max_iter=500, random_state=seed)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # it becomes a note
        ica.fit(components.astype(float))
    return ica.components_, ica.n_iter_ < ica.max_iter
