"""The door to both methods: it checks what is given, and says what to know of the result."""

from dataclasses import replace

import numpy as np

from explorer.data.dataset import Dataset
from explorer.data.errors import listed
from explorer.data.loading import load_data
from explorer.data.truth import Match, match_truth
from explorer.errors import UserError
from explorer.recordings.assemblies.ica import by_ica
from explorer.recordings.assemblies.rbm import by_rbm
from explorer.recordings.assemblies.results import LEAST_BINS, Analysis, Assemblies
from explorer.recordings.counts import (
    Progress,
    check_bins,
    checked_seed,
    progress_bar,
    unit_names,
    unseen,
)
from explorer.recordings.nuisances import Cleaned, cleaned

METHODS = ("rbm", "ica")
LEAST_UNITS, MOST_UNITS, BINS_A_UNIT = 3, 5000, 2
CLOSE_PAIR = 0.4  # a correlation that two different neurons seldom reach
AGREED = 0.7  # the |r| from which two methods' patterns are called the same assembly


def find_assemblies(
    counts: object, method: str = "rbm", random_state: int | None = 0, *, verbose: bool = False
) -> Assemblies:
    """Find the groups of units that fire together, and how many there are.

    Artefacts, wild values, bad units and drifting rates are taken out first, and named in the
    result's `notes`. Only the assemblies that repeated fits agree on are kept.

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
        Whether to show a progress bar.

    Returns
    -------
    Assemblies
        Its `patterns` and `members` are (assemblies, units), and its `activity` is
        (bins, assemblies). `transform` and `reactivation` follow them into other bins.

    Examples
    --------
    >>> found = find_assemblies(load_data("assemblies"))
    >>> found.members.shape, found.activity.shape
    ((8, 80), (20000, 8))
    """
    if not isinstance(method, str) or method not in METHODS:
        raise UserError(f"method must be 'rbm' or 'ica', not {method!r:.40}.")
    recording, seed = checked_recording(counts), checked_seed(random_state)
    with progress_bar(verbose) as progress:
        if method == "rbm":
            return analyse(recording, seed, progress).found
        found = by_ica(clean := cleaned(recording), seed, progress)
        progress(1.0)
        return _with_notes(found, clean)


def analyse(counts: object, seed: int = 0, progress: Progress = unseen) -> Analysis:
    """Check and clean a recording, and return the RBM method's assemblies and activity ratios."""
    analysis = by_rbm(clean := cleaned(checked_recording(counts)), seed, progress)
    progress(1.0)
    return replace(analysis, found=_with_notes(analysis.found, clean))


def agreement(found: Assemblies, other: Assemblies) -> Match:
    """Return the partner in `other` of each assembly of `found`, and the |r| of their patterns."""
    return match_truth(found.weights, other.weights)


def checked_recording(given: object) -> Dataset:
    """Load and return a recording, or raise a UserError if assemblies cannot be sought in it."""
    dataset = load_data(given)
    counts, n_units = dataset.examples, dataset.examples.shape[1]
    check_bins(dataset, max(LEAST_BINS, BINS_A_UNIT * n_units), "assemblies need")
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
    return dataset


def _with_notes(found: Assemblies, recording: Cleaned) -> Assemblies:
    """Return the assemblies with notes on an empty result, suspect units and the cleaning."""
    notes, counts = list(found.notes), recording.given.examples
    if not len(found) and not notes:
        notes.append(
            "Nothing beat shifted data: these units fire together no more than chance would have "
            "them. Try another bin width (10 to 100 ms is usual), or a longer recording."
        )
    for number in np.flatnonzero(found.members.sum(axis=1) == 2):
        first, second = np.flatnonzero(found.members[number])
        if recording.scores.correlations[first, second] > CLOSE_PAIR:
            names = unit_names(recording.given)[[first, second]].tolist()
            notes.append(
                f"Assembly {number} is two very alike units, {listed(names)}. Check that they are "
                "not one neuron that was sorted twice."
            )
    if constant := np.count_nonzero(counts.max(axis=0) == counts.min(axis=0)):
        notes.append(f"Units that never vary are in no assembly: {constant:,} of them.")
    return replace(found, notes=(*notes, *recording.notes))
