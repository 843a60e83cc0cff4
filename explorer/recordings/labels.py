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
ALONG_A_LINE = 0.9  # the share of the positions' variance from which they lie on a straight track


@dataclass(frozen=True, eq=False)
class Groups:
    codes: np.ndarray  # each row's number in `names`, or -1 for a row that is left out
    names: tuple[str, ...]
    are_places: bool


def grouped(by: ArrayLike, n_rows: int, places: object = None) -> Groups:
    """`by` is a label or a position for each row. `places` cuts positions into that many."""
    shape = np.shape(by)
    if len(shape) not in (1, 2) or shape[0] != n_rows or shape[1:] not in ((), (1,), (2,)):
        raise UserError(
            f"by must give a label, a position or an (x, y) pair for each of the {n_rows:,} rows "
            f"of the counts, and its shape is {shape}."
        )
    columns = pd.DataFrame(by).infer_objects().replace([np.inf, -np.inf, ""], np.nan)
    is_known = columns.notna().all(axis=1).to_numpy()
    known = columns[is_known]
    are_numbers = all(dtype.kind in "iuf" for dtype in known.dtypes)
    if places is None and are_numbers and _are_positions(known):
        places = DEFAULT_PLACES
    if places is not None:
        if not are_numbers:
            raise UserError("Only numbers can be cut into places, and these labels are not.")
        known = _centres(known, places)

    by_label = known.groupby(list(known.columns), observed=True)
    sizes, numbers = by_label.size(), by_label.ngroup().to_numpy()
    least = 1 if places is None else max(LEAST_IN_PLACE, LEAST_OF_USUAL * sizes.mean())
    is_kept = sizes.to_numpy() >= least
    codes = np.full(n_rows, -1)
    codes[is_known] = np.where(is_kept, np.cumsum(is_kept) - 1, -1)[numbers]
    _check(sizes.to_numpy()[is_kept], places is not None)
    return Groups(codes, tuple(map(_name, sizes.index[is_kept])), places is not None)


def _are_positions(known: pd.DataFrame) -> bool:
    is_measured = known.shape[1] == 2 or bool((known % 1).any(axis=None))
    return is_measured and len(known.drop_duplicates()) > MANY_VALUES


def _centres(positions: pd.DataFrame, places: object) -> pd.DataFrame:
    """The middle of each position's place. Pairs fall in squares, `places` to the longer side."""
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
    """Pairs that lie along a line, as the distance from its end. Others are left as they are."""
    if positions.shape[1] == 1 or len(positions) < 2:
        return positions
    variances, axes = np.linalg.eigh(positions.cov())
    if variances[1] < ALONG_A_LINE * variances.sum():
        return positions
    along = positions @ (axes[:, 1] * np.sign(axes[np.abs(axes[:, 1]).argmax(), 1]))
    return (along - along.min()).to_frame()


def _check(sizes: np.ndarray, are_places: bool) -> None:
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
