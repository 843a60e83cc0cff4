"""A claim, and the one rule by which its numbers are judged."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

LEAST_SEEDS = 3
RULE = (
    f"A difference counts only with {LEAST_SEEDS} seeds on each side, and means that differ by "
    "more than the two standard deviations added. ± is the standard deviation over seeds."
)

Finding = bool | None  # None: there are too few seeds to say


@dataclass(frozen=True)
class Claim:
    claim: str
    paper: str
    ours: str
    test: str  # what our numbers must show
    holds: Sequence[Finding]  # one entry for each part of the test
    tried: str = ""
    cause: str = ""  # of the parts that fail, as an experiment found it
    words: tuple[str, str, str] = "reproduced", "partly reproduced", "not reproduced"

    @property
    def verdict(self) -> str:
        wholly, partly, not_at_all = self.words
        if any(self.holds):
            return wholly if all(self.holds) else partly
        return "not settled" if None in self.holds else not_at_all


def below(low: ArrayLike, high: ArrayLike) -> Finding:
    """Whether `low` is below `high` by more than their spread.

    Each has a value for each seed, or is one number: a threshold, which has no spread.
    """
    sides = [np.asarray(side, dtype=float) for side in (low, high)]
    measured = [side for side in sides if side.ndim]
    if not measured or any(len(side) < LEAST_SEEDS for side in measured):
        return None
    return bool(sides[1].mean() - sides[0].mean() > sum(side.std(ddof=1) for side in measured))


def every(findings: Iterable[Finding]) -> Finding:
    """False if any is; otherwise None if any is, or if there are none."""
    found = set(findings)
    return False if False in found else True if found == {True} else None


def explained(guess: str, is_borne_out: Finding, evidence: str) -> str:
    """A claim's `cause`. The guess is called the cause only if its experiment bears it out."""
    if is_borne_out:
        return f"Cause: {guess}. {evidence}"
    return f"The cause is not known, since we could not show that {guess}. {evidence}"


def by_point(table: pd.DataFrame, x: str, measure: str) -> dict[float, np.ndarray]:
    """The seeds' values of `measure` at each `x` that has enough of them, in rising order of x."""
    points = {at: rows.to_numpy() for at, rows in table.groupby(x)[measure]}
    return {at: values for at, values in points.items() if len(values) >= LEAST_SEEDS}


def rising(points: Iterable[ArrayLike]) -> Finding:
    return every(below(low, high) for low, high in pairwise(points))


def spread(values: ArrayLike, digits: int = 2) -> str:
    """The mean and the standard deviation, or a lone value as it is."""
    array = np.asarray(values, dtype=float)
    mean = f"{array.mean():.{digits}f}"
    return f"{mean} ± {array.std(ddof=1):.{digits}f}" if array.size > 1 else mean
