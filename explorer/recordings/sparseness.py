"""How selective is each unit? Sparseness over stimuli or places, with an interval and a test.

All of it is worked out on a tuning curve's spread, its variance over its squared mean, because
noise simply adds to that. Eq. 12's ratio is 1 / (1 + spread).
"""

import os

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats
from scipy.sparse import csr_array
from scipy.special import xlogy

from explorer.data.errors import listed
from explorer.data.loading import load_data
from explorer.errors import UserError
from explorer.recordings.counts import checked_seed, unit_names
from explorer.recordings.labels import grouped

DRAWS, SIGNIFICANT = 999, 0.05
PIECES = 8  # of time, each shifted by its own amount, or regular laps would stay aligned
STRETCHES = 30  # of time, which the bootstrap weighs as wholes
CHANCE_DEVIATIONS, LEAST_EVENNESS = 3, 0.25
MEAN = "mean_"  # begins the name of each column of the tuning curves


def sparseness(
    counts: object,
    by: ArrayLike | None = None,
    *,
    places: int | None = None,
    random_state: int | None = 0,
) -> pd.DataFrame:
    """Return each unit's sparseness over its mean responses to stimuli or places.

    Parameters
    ----------
    counts : array of shape (rows, units), or anything else that `load_data` reads or gives
        A row is a trial or a bin of time, in the order in which they were recorded.
    by : array of shape (rows,) or (rows, 2), or the name of a table's column, optional
        Each row's stimulus, place or position. Rows where it is missing are left out. By default
        it is the data's own `labels`, or else its `position`.
    places : int, optional
        Cut positions into this many equal places. Pairs (x, y) are measured along the track if
        it is straight, and otherwise fall in squares, this many to the longer side. Places that
        were hardly visited are left out. By default, fractions or pairs that take over 100 values
        are cut into 20, unless they are repeated as stimuli are.
    random_state : int or None

    Returns
    -------
    DataFrame
        A row for each unit, by name. `ratio` is Eq. 12 over the n mean responses, and
        `sparseness` is (1 − ratio) / (1 − 1/n): 0 for a flat unit, and 1 for one that answers a
        single label. `low` and `high` bound the true sparseness with 95% confidence. `p` tests
        it against `null`, which is "shift" where labels run on in time and otherwise "shuffle".
        With "shift" there are also Skaggs's `information`, in bits a spike, and `skaggs_sparsity`,
        which weigh each place by the time spent there, and their tests `p_information` and
        `p_skaggs`. The columns `mean_<label>` are the tuning curves. A silent unit has NaN.
        `attrs["notes"]` names any positions that were left out as jumps of the tracker.

    Examples
    --------
    >>> counts = np.tile([[4, 2], [0, 2], [0, 2]], (10, 1))
    >>> sparseness(counts, by=["a", "b", "c"] * 10).sparseness.tolist()
    [1.0, 0.0]
    """
    if isinstance(by, str) and (isinstance(counts, str | os.PathLike | pd.DataFrame)):
        counts, by = load_data(counts, label=by), None
    recording, random = load_data(counts), np.random.default_rng(checked_seed(random_state))
    if by is None and (by := recording.labels) is None and (by := recording.position) is None:
        raise UserError(
            f"Sparseness is measured over stimuli or places, and {recording.name} has none. Give "
            "a label or a position for each row (by=, or --by), name a table's label column, or "
            "name a spike table's trial and stimulus columns."
        )
    groups, names = grouped(by, len(recording.examples), places), unit_names(recording)
    is_labelled = groups.codes >= 0
    codes, values = groups.codes[is_labelled], recording.examples[is_labelled]
    curves = _curves(values.astype(float), codes)
    if (are_negative := (curves < 0).any(axis=0)).any():
        raise UserError(
            "Sparseness needs responses of 0 or more, and these units have a negative mean "
            f"response: {listed(names[are_negative].tolist())}. Give counts or rates, with no "
            "baseline taken off."
        )
    in_time = groups.are_places or _runs_on(codes, values, curves, bool(recording.bin_width))
    table = _tested(values, codes, curves, in_time, random)
    means = pd.DataFrame(curves.T, columns=[MEAN + name for name in groups.names])
    table = pd.concat([table, means], axis=1).set_axis(pd.Index(names, name="unit"))
    note = (
        "Positions far from all the others are left out, as jumps of the tracker: "
        f"{len(groups.strays):,}, in rows {listed(groups.strays.tolist())}."
    )
    table.attrs["notes"] = [note] * bool(len(groups.strays))
    return table


def tuning_curves(table: pd.DataFrame) -> pd.DataFrame:
    """Return the mean responses in a result of `sparseness`: units × labels."""
    return table.filter(regex=f"^{MEAN}").rename(columns=lambda name: name.removeprefix(MEAN))


def _tested(
    values: np.ndarray,
    codes: np.ndarray,
    curves: np.ndarray,
    in_time: bool,
    random: np.random.Generator,
) -> pd.DataFrame:
    """Return each unit's measures with their tests. Labels that run on in time get Skaggs's too."""
    n_labels, spread, occupancy = len(curves), _spreads(curves), np.bincount(codes) / len(codes)
    values = np.ascontiguousarray(values, np.float32)
    rearranged = _shifted if in_time else np.random.Generator.permutation
    by_chance = (_curves(values, rearranged(random, codes)) for _ in range(DRAWS))
    measured = [(_spreads(each), *_skaggs(each, occupancy)) for each in by_chance]
    null, null_information, null_sparsity = np.array(measured).swapaxes(0, 1)
    low, high = _bootstrap_interval(values, codes, spread, in_time, random)
    # A handful of spikes looks the same in every resample. Only the null shows what they are worth.
    low = np.minimum(low, spread - np.quantile(null, 0.975, axis=0))
    low, high = np.minimum(low, spread), np.maximum(high, spread)

    def as_sparseness(spreads: np.ndarray) -> np.ndarray:
        spreads = spreads.clip(0, n_labels - 1)
        return (spreads * n_labels / ((1 + spreads) * (n_labels - 1))).clip(0, 1)

    table = pd.DataFrame(
        {
            "ratio": 1 / (1 + spread),
            "sparseness": as_sparseness(spread),
            "low": as_sparseness(low),
            "high": as_sparseness(high),
            "p": _p_values(spread, null),
            "null": "shift" if in_time else "shuffle",
        }
    )
    if not in_time:
        return table
    information, sparsity = _skaggs(curves, occupancy)
    return table.assign(
        information=information,
        p_information=_p_values(information, null_information),
        skaggs_sparsity=sparsity,
        p_skaggs=_p_values(1 / sparsity, 1 / null_sparsity),
    )


def _skaggs(curves: np.ndarray, occupancy: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each unit's information in bits a spike, and its sparsity (Skaggs et al., 1996)."""
    means = occupancy @ curves
    relative = curves / np.where(means != 0, means, np.nan)
    information = occupancy @ xlogy(relative.clip(0), relative.clip(0)) / np.log(2)
    return information, 1 / (occupancy @ relative**2)


def _p_values(observed: np.ndarray, null: np.ndarray) -> np.ndarray:
    """Return the share of the null's draws that are as high, with the data as one more draw."""
    p = (1 + (null >= observed * (1 - 1e-5) - 1e-7).sum(axis=0)) / (1 + len(null))
    return np.where(np.isnan(observed), np.nan, p)


def _bootstrap_interval(
    values: np.ndarray,
    codes: np.ndarray,
    spread: np.ndarray,
    in_time: bool,
    random: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray]:
    """Return the low and high ends of a 95% bootstrap interval for each unit's spread.

    The draws put random weights on trials or stretches of time, because resampling could leave a
    label empty.
    """
    n_rows = len(codes)
    parts = np.arange(n_rows) * (min(STRETCHES, n_rows) if in_time else n_rows) // n_rows
    # With few repeats the weights vary more, so that a mean's interval is as wide as Student's.
    repeats = max(2, min(np.median(np.bincount(codes)), parts[-1] + 1))
    worth = (repeats - 1) * (stats.norm.isf(0.025) / stats.t.isf(0.025, repeats - 1)) ** 2
    evenness = max((worth - 1) / repeats, LEAST_EVENNESS)
    weights = (random.gamma(evenness, size=parts[-1] + 1)[parts] + 1e-9 for _ in range(DRAWS))
    again = np.array([_spreads(_curves(values, codes, each)) for each in weights])

    # Noise raises a spread, and the weights raise it as much again. Each end is the wider of two
    # ways to take that off: reflecting the draws, or moving them down.
    least, most = np.quantile(again, [0.025, 0.975], axis=0)
    bias = again.mean(axis=0) - spread
    low = np.minimum(spread**2 / np.maximum(most, 1e-300), least - 2 * bias)
    return low, np.maximum(2 * spread - least, most - bias)


def _curves(values: np.ndarray, codes: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    """Return the tuning curves, as the weighted mean of each label's rows: labels × units."""
    weights = np.ones(len(codes)) if weights is None else weights
    by_row = csr_array((weights.astype(values.dtype), codes, np.arange(len(codes) + 1)))
    return (by_row.T @ values) / np.bincount(codes, weights)[:, None]


def _spreads(curves: np.ndarray) -> np.ndarray:
    """Return each tuning curve's variance over its squared mean, or NaN for a silent unit."""
    means = curves.mean(axis=0)
    return (curves / np.where(means != 0, means, np.nan)).var(axis=0)


def _shifted(random: np.random.Generator, codes: np.ndarray) -> np.ndarray:
    pieces = np.array_split(np.roll(codes, random.integers(len(codes))), min(PIECES, len(codes)))
    return np.concatenate([np.roll(piece, random.integers(len(piece))) for piece in pieces])


def _runs_on(codes: np.ndarray, values: np.ndarray, curves: np.ndarray, are_bins: bool) -> bool:
    """Return whether neighbouring rows share a label in a way that makes shuffling a weak test."""
    n_rows, repeats = len(codes), np.count_nonzero(codes[1:] == codes[:-1])
    if n_rows - repeats > len(curves):
        chance = float(((np.bincount(codes) / n_rows) ** 2).sum())
        deviation = np.sqrt(n_rows * chance * (1 - chance))
        return bool(repeats - n_rows * chance > CHANCE_DEVIATIONS * deviation)
    # Each label comes once. That is a table sorted by stimulus, unless the counts run on too.
    rest = values - curves[codes]
    squares = (rest**2).sum(axis=0)
    alike = (rest[1:] * rest[:-1]).sum(axis=0)[squares > 0] / squares[squares > 0]
    excess = (alike + len(curves) / n_rows).sum()  # taking off the means made them less alike
    return are_bins or bool(excess > CHANCE_DEVIATIONS * np.sqrt(len(alike) / n_rows))
