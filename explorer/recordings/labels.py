"""Sorts a recording's rows by stimulus or place."""

from dataclasses import dataclass
from numbers import Integral

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from explorer.errors import UserError

DEFAULT_PLACES, MOST_LABELS = 20, 5000
MANY_VALUES = 100  # fractions that take more values than this are positions, and not labels
# A place that was only brushed has no mean to speak of, and its noise would swamp the others'.
LEAST_IN_PLACE, LEAST_OF_USUAL = 5, 0.1  # rows, and a share of the mean place's rows
# Positions are jumps of the tracker if so few lie beyond a gap of this share of the others' range.
MOST_STRAYS, STRAY_GAP = 0.05, 0.05
ALONG_A_LINE = 0.9  # the share of the positions' variance from which they lie on a straight track


@dataclass(frozen=True, eq=False)
class Groups:
    codes: np.ndarray  # each row's number in `names`, or -1 for a row that is left out
    names: tuple[str, ...]
    are_places: bool
    strays: np.ndarray  # the rows that are left out as jumps of the tracker


def grouped(by: ArrayLike, n_rows: int, places: object = None) -> Groups:
    """Return the rows sorted into groups by stimulus or place.

    `by` is a label or a position for each row. `places` cuts positions into that many places. Raise
    a UserError if the groups are too few, too many or too small for measuring sparseness.
    """
    shape = np.shape(by)
    if len(shape) not in (1, 2) or shape[0] != n_rows or shape[1:] not in ((), (1,), (2,)):
        raise UserError(
            f"by must give a label, a position or an (x, y) pair for each of the {n_rows:,} rows "
            f"of the counts, and its shape is {shape}."
        )
    columns = pd.DataFrame(by).infer_objects().replace([np.inf, -np.inf, ""], np.nan)
    columns = columns.astype(dict.fromkeys(columns.select_dtypes(np.float16), float))  # for groupby
    is_known = columns.notna().all(axis=1).to_numpy()
    known = columns[is_known]
    are_numbers = all(dtype.kind in "iuf" for dtype in known.dtypes)
    if places is None and are_numbers and _are_positions(known):
        places = DEFAULT_PLACES
    strays = np.zeros(0, int)
    if places is not None:
        if not are_numbers:
            raise UserError("Only numbers can be cut into places, and these labels are not.")
        is_stray = _are_strays(known.to_numpy(float))
        strays = np.flatnonzero(is_known)[is_stray]
        is_known = is_known & ~np.isin(np.arange(n_rows), strays)
        known = _centres(known[~is_stray], places)

    by_label = known.groupby(list(known.columns), observed=True)
    sizes, numbers = by_label.size(), by_label.ngroup().to_numpy()
    least = 1 if places is None else max(LEAST_IN_PLACE, LEAST_OF_USUAL * sizes.mean())
    is_kept = sizes.to_numpy() >= least
    codes = np.full(n_rows, -1)
    codes[is_known] = np.where(is_kept, np.cumsum(is_kept) - 1, -1)[numbers]
    _check(sizes.to_numpy()[is_kept], places is not None)
    return Groups(codes, tuple(map(_name, sizes.index[is_kept])), places is not None, strays)


def _are_positions(known: pd.DataFrame) -> bool:
    is_measured = known.shape[1] == 2 or bool((known % 1).any(axis=None))
    return is_measured and len(known.drop_duplicates()) > MANY_VALUES and not _are_stimuli(known)


def _are_stimuli(known: pd.DataFrame) -> bool:
    """Return whether numbers come again exactly, in a whole grid or in no path's order."""
    repeats = known.value_counts()
    if repeats.median() < 2:
        return False
    is_grid = known.shape[1] == 2 and len(repeats) == known.nunique().prod() > known.nunique().max()
    is_even = repeats.max() <= 2 * repeats.median()
    jumps_about = (known.diff().abs().mean() > (known - known.mean()).abs().mean() / 2).any()
    return bool((is_grid and is_even) or jumps_about)


def _are_strays(positions: np.ndarray) -> np.ndarray:
    """Return which positions lie apart from all the others, beyond a gap that no animal jumps."""
    is_stray = np.zeros(len(positions), bool)
    if not (few := int(MOST_STRAYS * len(positions))):
        return is_stray
    ordered = np.sort(positions, axis=0)
    least_gap = STRAY_GAP * (ordered[-few - 1] - ordered[few]).max()
    for values, column in zip(positions.T, ordered.T, strict=True):
        # Places that are given as whole numbers all lie a step apart.
        steps = np.diff(column)
        usual = steps[few:-few].max(initial=0)
        gaps = np.flatnonzero(steps > max(least_gap, 1.5 * usual) if least_gap else [])
        if len(below := gaps[gaps < few]):
            is_stray |= values <= column[below[-1]]
        if len(above := gaps[gaps >= len(steps) - few]):
            is_stray |= values > column[above[0]]
    return is_stray


def _centres(positions: pd.DataFrame, places: object) -> pd.DataFrame:
    """Return the middle of the place in which each position falls.

    Pairs (x, y) fall in squares, `places` to the longer side, unless they lie along a line.
    """
    if not isinstance(places, Integral) or not 2 <= (count := int(places)) <= MOST_LABELS:
        raise UserError(
            f"places must be a whole number from 2 to {MOST_LABELS:,}, not {places!r:.40}."
        )
    positions = _along_track(positions.astype(float))
    least, side = positions.min(), (positions.max() - positions.min()).max() / count
    if not side > 0:
        return positions
    centres = least + side * (((positions - least) // side).clip(upper=count - 1) + 0.5)
    return centres.round(1 - int(np.floor(np.log10(side))))


def _along_track(positions: pd.DataFrame) -> pd.DataFrame:
    """Return (x, y) pairs along a line as distances from its end, and other positions unchanged."""
    if positions.shape[1] == 1 or len(positions) < 2:
        return positions
    variances, axes = np.linalg.eigh(positions.cov())
    if variances[1] < ALONG_A_LINE * variances.sum():
        return positions
    along = positions @ (axes[:, 1] * np.sign(axes[np.abs(axes[:, 1]).argmax(), 1]))
    return (along - along.min()).to_frame()


def _check(sizes: np.ndarray, are_places: bool) -> None:
    """Raise a UserError if the groups are too few or too many, or most have only one row."""
    what = "well-visited places" if are_places else "different labels"
    if not 2 <= len(sizes) <= MOST_LABELS:
        raise UserError(
            f"Sparseness needs from 2 to {MOST_LABELS:,} {what}, and there are {len(sizes):,}."
        )
    if np.median(sizes) < 2:
        raise UserError(
            "Most labels have only one row, so tuning cannot be told from noise. Give a row for "
            "each trial, with repeats of each stimulus. If the labels are positions, cut them "
            "into places (places=20, or --places 20)."
        )


def _name(label: object) -> str:
    if isinstance(label, tuple):
        return " ".join(map(_name, label))
    return f"{label:.12g}" if isinstance(label, float) else str(label)
