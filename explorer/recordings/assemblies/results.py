"""What an analysis gives. All of it is plain data, so it can cross between processes."""

from dataclasses import dataclass

import numpy as np

from explorer.engine.metrics import activity_ratio

ACTIVE_ABOVE = {"rbm": 0.5, "ica": 5.0}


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
        For "rbm", the mean response of the assembly's hidden units, scaled to a peak of 1. For
        "ica", the squared projection of the z-scored counts, less each unit's own square.
    strengths : array of shape (assemblies,)
        For "rbm", the log-likelihood that the assembly adds, in nats. For "ica", the variance of
        its projection.
    threshold : float
        The strength that each had to beat, from shifted data.
    notes : tuple of str
        What to know before trusting the result.
    """

    method: str
    patterns: np.ndarray
    members: np.ndarray
    activity: np.ndarray
    strengths: np.ndarray
    threshold: float
    notes: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.patterns)

    def __repr__(self) -> str:
        return f"<Assemblies by {self.method}: {len(self)} among {self.patterns.shape[1]:,} units>"

    @property
    def active(self) -> np.ndarray:
        """Booleans, bins × assemblies: activity above 0.5, or for "ica" above 5."""
        return self.activity > ACTIVE_ABOVE[self.method]

    @property
    def assembly_of(self) -> np.ndarray:
        """For each unit, the assembly in which it weighs most among its own, or -1 for none."""
        in_none = np.zeros((1, self.patterns.shape[1]))
        return np.vstack([in_none, self.patterns * self.members]).argmax(axis=0) - 1

    @property
    def order(self) -> np.ndarray:
        """The units sorted by `assembly_of`, heaviest first. Those in no assembly come last."""
        home, weight = self.assembly_of, (self.patterns * self.members).max(axis=0, initial=0)
        return np.lexsort((-weight, home, home < 0))


@dataclass(frozen=True, eq=False)
class Ratios:
    """Eq. 12 for each column and for each bin. NaN where nothing fired."""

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
    """Of the counts and of an RBM's code, each beside the same with every unit shifted in time."""

    recording: Ratios
    shifted_recording: Ratios
    model: Ratios
    shifted_model: Ratios


@dataclass(frozen=True, eq=False)
class Analysis:
    """The RBM method's assemblies, with what was learnt on the way."""

    found: Assemblies
    sparseness: Sparseness
