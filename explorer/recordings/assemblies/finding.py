"""The door to both methods: it checks what is given, and says what to know of the result."""

from collections.abc import Callable
from dataclasses import replace
from numbers import Integral

import numpy as np

from explorer.data.loading import load_data
from explorer.data.truth import Match, match_truth
from explorer.errors import UserError
from explorer.recordings.assemblies.counts import Scores
from explorer.recordings.assemblies.ica import by_ica
from explorer.recordings.assemblies.rbm import by_rbm
from explorer.recordings.assemblies.results import Analysis, Assemblies

METHODS = ("rbm", "ica")
LEAST_UNITS, FEW_UNITS, MOST_UNITS = 3, 10, 5000
LEAST_BINS, BINS_A_UNIT = 200, 2
AGREED = 0.7  # the |r| from which two methods' patterns are called the same assembly


def find_assemblies(
    counts: object, method: str = "rbm", random_state: int | None = 0, *, verbose: bool = False
) -> Assemblies:
    """Find the groups of units that fire together, and how many there are.

    Parameters
    ----------
    counts : array of shape (bins, units), or anything else that `load_data` reads or gives
        The bins must be in order of time.
    method : {"rbm", "ica"}
        "rbm" merges the hidden units of RBMs, and keeps those that beat the same analysis with
        each unit shifted in time. "ica" is the field's standard: the principal components that
        beat shifted data, then FastICA.
    random_state : int or None
        None gives another result each time.
    verbose : bool
        Whether the RBM method shows a progress bar.

    Returns
    -------
    Assemblies
        Its `patterns` and `members` are (assemblies, units), and its `activity` is
        (bins, assemblies). Read its `notes`.

    Examples
    --------
    >>> found = find_assemblies(load_data("assemblies"))
    >>> found.members.shape, found.activity.shape
    ((8, 80), (20000, 8))
    """
    if not isinstance(method, str) or method not in METHODS:
        raise UserError(f"method must be 'rbm' or 'ica', not {method!r:.40}.")
    checked, seed = checked_counts(counts), _seed(random_state)
    if method == "ica":
        return _with_notes(by_ica(checked, seed), checked)
    return (analyse_with_bar(checked, seed) if verbose else analyse(checked, seed)).found


def analyse(
    counts: object, seed: int = 0, progress: Callable[[float], object] = lambda done: None
) -> Analysis:
    """The RBM method in full. `progress` gets the share done, and may raise to stop it."""
    checked = checked_counts(counts)
    analysis = by_rbm(checked, seed, progress)
    analysis = replace(analysis, found=_with_notes(analysis.found, checked))
    progress(1.0)
    return analysis


def analyse_with_bar(counts: object, seed: int) -> Analysis:
    from tqdm.auto import tqdm

    with tqdm(total=100, bar_format="{l_bar}{bar}| {elapsed}<{remaining}") as bar:
        return analyse(counts, seed, lambda done: bar.update(int(100 * done) - bar.n))


def agreement(found: Assemblies, other: Assemblies, counts: np.ndarray) -> Match:
    """For each assembly of `found`, its partner in `other` and the |r| of their patterns."""
    deviations = Scores.of(counts).deviations
    to_scores = {"rbm": 1 / np.where(deviations > 0, deviations, np.inf), "ica": 1}
    return match_truth(
        found.patterns * to_scores[found.method], other.patterns * to_scores[other.method]
    )


def checked_counts(given: object) -> np.ndarray:
    """Bins × units, or a UserError that says why assemblies cannot be sought in it."""
    dataset = load_data(given)
    counts = dataset.examples
    n_bins, n_units = counts.shape
    if n_bins < (least := max(LEAST_BINS, BINS_A_UNIT * n_units)):
        advice = (
            "If its rows are the units, transpose it (transpose=True, or --transpose)."
            if n_units > n_bins
            else "Use narrower bins or a longer recording."
        )
        raise UserError(
            f"{dataset.name} has {n_bins:,} bins of {n_units:,} units, and assemblies need at "
            f"least {least:,} bins. {advice}"
        )
    if n_units > MOST_UNITS:
        raise UserError(
            f"{dataset.name} has {n_units:,} units, past the limit of {MOST_UNITS:,}. "
            "Analyse one region at a time."
        )
    if (varying := int((counts.max(axis=0) > counts.min(axis=0)).sum())) < LEAST_UNITS:
        raise UserError(
            f"Assemblies need at least {LEAST_UNITS} units whose counts vary, and "
            f"{dataset.name} has {varying}."
        )
    return counts


def _seed(random_state: object) -> int:
    if random_state is None:
        return int(np.random.default_rng().integers(2**32))
    if isinstance(random_state, Integral) and 0 <= int(random_state) < 2**32:
        return int(random_state)
    raise UserError(
        f"random_state must be None or a whole number from 0 to {2**32 - 1:,}, "
        f"not {random_state!r:.40}."
    )


def _with_notes(found: Assemblies, counts: np.ndarray) -> Assemblies:
    notes, varies = [], counts.max(axis=0) > counts.min(axis=0)
    if not len(found):
        notes.append(
            "Nothing beat shifted data: these units fire together no more than chance would have "
            "them. Try another bin width (10 to 100 ms is usual), or a longer recording."
        )
    if found.method == "rbm" and counts.dtype.kind == "f" and (counts[:1000] % 1).any():
        notes.append(
            "These values are not counts. On smooth traces the RBM method splits assemblies, so "
            "prefer method 'ica', or deconvolve the traces into events first."
        )
    if not varies.all():
        notes.append(f"Units that never vary are in no assembly: {(~varies).sum():,} of them.")
    if varies.sum() < FEW_UNITS and len(found) > 1:
        notes.append(
            f"With only {varies.sum()} units, these may be parts of one assembly. "
            "Compare the two methods."
        )
    if varies.sum() >= FEW_UNITS:
        notes += [
            f"Assembly {number} holds most of the units. It may be a change of state, or an "
            "artefact, that moves all their rates together."
            for number in np.flatnonzero(found.members.sum(axis=1) > varies.sum() / 2)
        ]
    return replace(found, notes=(*found.notes, *notes))
