"""Which assemblies repeated fits agree on. One fit's answer depends on its seed."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

LEAST_SHARE, DOUBTFUL_SHARE = 2 / 3, 1 / 4  # of the fits


class Agreed(NamedTuple):
    finds: list[tuple[int, int]]  # each fit that found it, and its place among that fit's patterns
    share: float  # of all the fits


class Consensus(NamedTuple):
    agreed: list[Agreed]
    notes: tuple[str, ...]


def consensus(
    fit: Callable[[], np.ndarray], least_fits: int, most_fits: int, least_cosine: float
) -> Consensus:
    """Call `fit` again and again, and return the assemblies that two thirds of the calls find.

    Each call gives patterns, as rows of length 1. Two patterns are the same assembly if their
    cosine is at least `least_cosine`. If the first few calls are unanimous, no more are made.
    """
    fits = [fit() for _ in range(least_fits)]
    if any(group.share < 1 for group in _groups(fits, least_cosine)):
        fits += [fit() for _ in range(most_fits - least_fits)]
    groups = _groups(fits, least_cosine)
    doubtful = sum(DOUBTFUL_SHARE <= group.share < LEAST_SHARE for group in groups)
    note = f"Patterns that only some of the {len(fits)} fits found are left out: {doubtful}."
    return Consensus(
        [each for each in groups if each.share >= LEAST_SHARE], (note,) * bool(doubtful)
    )


def _groups(fits: Sequence[np.ndarray], least_cosine: float) -> list[Agreed]:
    """Return all the fits' patterns, gathered into groups with at most one from each fit."""
    finds = [(fit, place) for fit, patterns in enumerate(fits) for place in range(len(patterns))]
    fit_of, patterns = np.array([fit for fit, _ in finds]), np.vstack(fits)
    likeness = patterns @ patterns.T
    likeness[likeness < least_cosine] = 0
    groups = []
    while likeness.any():
        # The next group forms round the pattern that is most like its best partner in each fit.
        partners = [likeness[:, fit_of == fit].max(axis=1, initial=0) for fit in range(len(fits))]
        centre = likeness[np.sum(partners, axis=0).argmax()]
        group = [int((centre * (fit_of == fit)).argmax()) for fit in np.unique(fit_of[centre > 0])]
        groups.append(Agreed([finds[each] for each in group], len(group) / len(fits)))
        likeness[group] = likeness[:, group] = 0
    return groups
