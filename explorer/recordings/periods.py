"""Parts of a recording. Times are in seconds, or in bins if the recording has no times."""

import math
import re
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from explorer.data.dataset import Dataset
from explorer.errors import UserError

LATEST = 1e12
_NUMBER = r"\s*(-?\d+(?:\.\d+)?)\s*"
_THOUSANDS = re.compile(r"(?<=\d),(?=\d{3}(?!\d))")


class Period(NamedTuple):
    start: float
    stop: float

    def __str__(self) -> str:
        return " to ".join(np.format_float_positional(each, 6, trim="-") for each in self)

    @classmethod
    def parsed(cls, text: object) -> "Period":
        plain = _THOUSANDS.sub("", text[:100].lower()) if isinstance(text, str) else ""
        if found := re.fullmatch(f"{_NUMBER}(?:to|-|–){_NUMBER}", plain):
            start, stop = (round(float(each), 6) for each in found.groups())
            if -LATEST < start < stop < LATEST:
                return cls(start, stop)
        raise UserError(f"A period is a start and a later stop, as in 0 to 300, not {text!r:.40}.")

    @classmethod
    def dragged(cls, one: float, other: float) -> "Period":
        """Return the period between the two ends of a drag, rounded to about a hand's precision."""
        if not (abs(one) < LATEST and abs(other) < LATEST and one != other):
            raise UserError("Drag from where a period starts to where it stops.")
        digits = 2 - math.floor(math.log10(abs(other - one)))
        return cls(*sorted(float(round(each, digits)) for each in (one, other)))


def usual_periods(recording: Dataset) -> tuple[Period, Period]:
    """Return the two default periods: before and after the recording's longest inner gap.

    If no gap lies well inside the recording, the periods are its halves.
    """
    starts, width = bin_edges(recording)
    middle, margin = len(starts) // 2, len(starts) // 5
    steps = np.diff(starts, prepend=starts[0])[margin : len(starts) - margin]
    cut = margin + int(steps.argmax()) if steps.max() > 2 * width else middle
    edges = np.round([starts[0], starts[cut - 1] + width, starts[cut], starts[-1] + width], 6)
    return Period(*edges[:2].tolist()), Period(*edges[2:].tolist())


def bin_edges(recording: Dataset) -> tuple[np.ndarray, float]:
    """Return the start of each bin, and the bins' width."""
    if recording.bin_starts is None or not recording.bin_width:
        return np.arange(len(recording.examples), dtype=float), 1.0
    return recording.bin_starts, recording.bin_width


def _within(recording: Dataset, start: float, stop: float) -> np.ndarray:
    """Return whether each bin's middle lies in the period from `start` to `stop`."""
    starts, width = bin_edges(recording)
    return (start <= starts + width / 2) & (starts + width / 2 < stop)


def period(recording: Dataset, start: float, stop: float) -> Dataset:
    """Return the recording's bins from `start` to `stop`, or raise a UserError if none exist."""
    if not (chosen := _within(recording, start, stop)).any():
        starts, width = bin_edges(recording)
        unit = "seconds" if recording.bin_width else "bins"
        raise UserError(
            f"{recording.name} has no bin from {start:,.10g} to {stop:,.10g}. It runs from "
            f"{starts[0]:,.10g} to {starts[-1] + width:,.10g}, in {unit}."
        )
    name = f"{recording.name} from {start:,.10g} to {stop:,.10g}"
    return replace(recording.with_rows(chosen), name=name)


def apart(
    searched: Dataset, whole: Dataset, test: Period, before: Period | None
) -> tuple[Dataset, Dataset, Dataset | None]:
    """Return the bins to search, and the two rests of `whole`. No two of them share a bin.

    Assemblies would be present in a rest if only because they had been found there.
    """
    rests = [test] if before is None else [test, before]
    if before and before.start < test.stop and test.start < before.stop:
        raise UserError("The earlier rest overlaps the tested period. Keep the two apart.")
    later, earlier = period(whole, *test), before and period(whole, *before)
    is_shared = np.any([_within(searched, *each) for each in rests], axis=0)
    if is_shared.all():
        raise UserError("The rests cover all the bins to be searched. Keep the two apart.")
    if is_shared.any():
        searched = replace(searched.with_rows(~is_shared), name=f"{searched.name} (less the rest)")
    return searched, later, earlier
