"""What a search for assemblies gives, and what can be asked of it afterwards."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from explorer.data.dataset import Dataset
from explorer.data.errors import listed
from explorer.data.loading import load_data
from explorer.engine.metrics import activity_ratio
from explorer.errors import UserError
from explorer.recordings.assemblies.readouts import ACTIVE_ABOVE
from explorer.recordings.counts import check_bins, checked_seed, inverse, unit_names
from explorer.recordings.nuisances import Cleaned, cleaned

if TYPE_CHECKING:
    import pandas as pd

LEAST_BINS = 200


def check_later(period: Dataset) -> None:
    """Raise a UserError if a period has too few bins for a test of reactivation."""
    check_bins(period, LEAST_BINS, "a test of reactivation needs")


@dataclass(frozen=True, eq=False)
class Origin:
    """What is kept of the recording in which the assemblies were found."""

    names: tuple[str, ...] | None
    bin_width: float | None
    deviations: np.ndarray
    readout: Callable[[np.ndarray], np.ndarray]  # from counts to activity

    def same_units(self, other: Dataset) -> np.ndarray:
        """Return `other`'s counts for the units in which the assemblies were found.

        Units are matched by name where both recordings have names. Raise a UserError if the units
        cannot be matched.
        """
        if self.names and other.feature_names and self.names != other.feature_names:
            columns = {name: at for at, name in enumerate(other.feature_names)}
            if missing := [name for name in self.names if name not in columns]:
                raise UserError(
                    f"{other.name} lacks units in which the assemblies were found: "
                    f"{listed(missing)}. Give the same units, with zeros for any that is silent."
                )
            return other.examples[:, [columns[name] for name in self.names]]
        if (width := other.examples.shape[1]) != len(self.deviations):
            raise UserError(
                f"The assemblies were found in {len(self.deviations):,} units, and {other.name} "
                f"has {width:,}. Give the same units in the same order, as bins × units."
            )
        return other.examples


@dataclass(frozen=True, eq=False, repr=False)
class Assemblies:
    """The assemblies of a recording, strongest first.

    Attributes
    ----------
    method : {"rbm", "ica"}
    patterns : array of shape (assemblies, units)
        For "rbm", each unit's extra spikes in a bin at full activity: the slope of its counts on
        the activity, never negative. For "ica", weights of length 1 on the z-scored counts.
    members : boolean array of shape (assemblies, units)
    activity : array of shape (bins, assemblies)
        For "rbm", the response of the assembly's hidden unit, scaled to a peak of 1. For
        "ica", the squared projection of the z-scored counts, less each unit's own square.
    strengths : array of shape (assemblies,)
        For "rbm", the log-likelihood that the assembly adds, in nats. For "ica", the variance of
        its projection.
    threshold : float
        The strength that each had to beat, from shifted data.
    notes : tuple of str
        What was left out, or why nothing was found.
    found_by : array of shape (assemblies,)
        The share of the repeated fits that found each, which is at least two thirds.
    left_out : array of int
        The bins that were left out of the search as artefacts.
    """

    method: str
    patterns: np.ndarray
    members: np.ndarray
    activity: np.ndarray
    strengths: np.ndarray
    threshold: float
    origin: Origin
    notes: tuple[str, ...]
    found_by: np.ndarray
    left_out: np.ndarray

    def __len__(self) -> int:
        return len(self.patterns)

    def __repr__(self) -> str:
        return f"<Assemblies by {self.method}: {len(self)} among {self.patterns.shape[1]:,} units>"

    @property
    def active(self) -> np.ndarray:
        """Whether each assembly is active (above 0.5, or 5 for "ica"): bins × assemblies."""
        return self.activity > ACTIVE_ABOVE[self.method]

    @property
    def assembly_of(self) -> np.ndarray:
        """Each unit's assembly, or -1 for none.

        A member of several assemblies gets the one in which it weighs most.
        """
        in_none = np.zeros((1, self.patterns.shape[1]))
        return np.vstack([in_none, self.patterns * self.members]).argmax(axis=0) - 1

    @property
    def order(self) -> np.ndarray:
        """The units sorted by `assembly_of`, heaviest first. Those in no assembly come last."""
        home, weight = self.assembly_of, (self.patterns * self.members).max(axis=0, initial=0)
        return np.lexsort((-weight, home, home < 0))

    @property
    def weights(self) -> np.ndarray:
        """The patterns as weights of length 1 on z-scored counts, whatever the method."""
        weights = self.patterns * (inverse(self.origin.deviations) if self.method == "rbm" else 1)
        return weights / np.linalg.norm(weights, axis=1, keepdims=True)

    def transform(self, counts: object) -> np.ndarray:
        """Return the assemblies' activity in other bins of the same units.

        Parameters
        ----------
        counts : array of shape (bins, units), or anything else that `load_data` reads or gives
            In bins of the same width. Named units are matched by their names.

        Returns
        -------
        array of shape (bins, assemblies)
            For the counts in which they were found, it is `activity`.
        """
        other, width = load_data(counts), self.origin.bin_width
        if width and other.bin_width and not np.isclose(width, other.bin_width):
            raise UserError(
                f"The assemblies were found in bins of {width:g} s, and {other.name} has bins of "
                f"{other.bin_width:g} s. Read it with bin_width={width:g}."
            )
        return self.origin.readout(self.origin.same_units(other))

    def reactivation(
        self, counts: object, random_state: int | None = 0, *, before: object = None
    ) -> "pd.DataFrame":
        """Test whether each assembly is present in a rest, and stronger there than before the task.

        Parameters
        ----------
        counts : array of shape (bins, units), or anything else that `load_data` reads or gives
            The same units, in order of time. The bins may have another width.
        random_state : int or None
        before : the same kind of thing as `counts`, optional
            A rest from before the task. Without it, a call means only that the assembly is present
            in `counts`, as units that share a rhythm always are.

        Returns
        -------
        DataFrame
            A row for each assembly. `strength` is the mean squared projection of the z-scored
            counts, less each unit's own square. `p_shift` tests it against units shifted in time,
            `p_identity` against the weights shuffled across units, and `p_rate` against what a
            rate shared by all gives these units. `q` is the largest of the three, corrected for
            the number of assemblies, and `reactivated` says that it is at most 0.05. `shift_95`,
            `identity_95` and `rate_95` are the nulls' 95th percentiles, and `members` names its
            units. With `before` there are also `strength_before`, `before_95` and a fourth test,
            `p_before`. `attrs["notes"]` names the nuisances that were taken out.
        """
        from explorer.recordings.reactivation import reactivation_table

        seed, rest = checked_seed(random_state), self._rest(counts)
        earlier = None if before is None else self._rest(before)
        if earlier and rest.given.bin_width and earlier.given.bin_width:
            widths = rest.given.bin_width, earlier.given.bin_width
            if not np.isclose(*widths):
                raise UserError(
                    f"The two rests have bins of {widths[0]:g} s and {widths[1]:g} s, so their "
                    "strengths cannot be compared. Read both with one bin_width."
                )
        earlier_scores = earlier.scores if earlier else None
        table = reactivation_table(self.weights, self.members, rest.scores, earlier_scores, seed)
        names = unit_names(rest.given)
        table["members"] = ["; ".join(names[row]) for row in self.members]
        table.attrs["notes"] = [
            *(f"In the tested period: {note}" for note in rest.notes),
            *(f"In the earlier rest: {note}" for note in (earlier.notes if earlier else ())),
        ]
        return table

    def _rest(self, counts: object) -> Cleaned:
        """Return another period in the assemblies' own units, without its nuisances."""
        other = load_data(counts)
        matched, names = self.origin.same_units(other), self.origin.names or other.feature_names
        check_later(other)
        return cleaned(replace(other, examples=matched, feature_names=names))


@dataclass(frozen=True, eq=False)
class Ratios:
    """The activity ratio (Eq. 12) of each column and of each bin. NaN where nothing fired."""

    lifetime: np.ndarray
    population: np.ndarray

    @classmethod
    def of(cls, values: np.ndarray) -> "Ratios":
        # In pieces, since the ratio makes float64 copies and a recording can be large.
        pieces = 1 + values.size // 2**22
        columns = np.array_split(values, min(pieces, values.shape[1]), axis=1)
        return cls(
            np.concatenate([activity_ratio(each, axis=0) for each in columns]),
            np.concatenate([activity_ratio(each, 1) for each in np.array_split(values, pieces)]),
        )


@dataclass(frozen=True, eq=False)
class Sparseness:
    """The activity ratios of the counts and of an RBM's code, with and without shifts in time.

    In the shifted versions, every unit is shifted by its own amount.
    """

    recording: Ratios
    shifted_recording: Ratios
    model: Ratios
    shifted_model: Ratios


@dataclass(frozen=True, eq=False)
class Analysis:
    """The RBM method's assemblies, with what was learnt on the way."""

    found: Assemblies
    sparseness: Sparseness
