"""Spikes and counts in memory: lists and dicts of times, and pynapple's and Neo's objects."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from explorer.data.dataset import Dataset, ReadOptions
from explorer.data.errors import DataError
from explorer.data.spikes.trains import (
    MOST_UNITS,
    Spikes,
    are_samples,
    from_trains,
    is_rising,
    is_whole,
)


def from_objects(data: Any, options: ReadOptions) -> Dataset | Spikes | None:
    """Read spike trains or a TsdFrame in memory, or return None for a matrix or a table."""
    if hasattr(data, "segments"):  # Neo's Block
        if len(data.segments) != 1:
            raise DataError(f"The Block has {len(data.segments)} segments. Pass one of them.")
        data = data.segments[0]
    is_one_train = hasattr(data, "t_stop") and hasattr(data, "rescale")
    data = [data] if is_one_train else getattr(data, "spiketrains", data)
    support = getattr(data, "time_support", None)
    if isinstance(data, Mapping):
        spikes = _from_trains(type(data).__name__, list(data), [data[key] for key in data])
        if support is None:
            return spikes
        return replace(spikes, rate=1.0, observed=[np.column_stack([support.start, support.end])])
    if hasattr(data, "columns"):
        return None if support is None else _from_time_series(data)
    is_ragged_array = isinstance(data, np.ndarray) and data.dtype == object and data.ndim == 1
    is_list = isinstance(data, list | tuple) or hasattr(data, "t_stop") or is_ragged_array
    if not is_list or len(data) > MOST_UNITS:
        return None
    if len(data) and all(hasattr(each, "t_stop") for each in data):
        names = [getattr(each, "name", None) for each in data]
        are_named = all(names) and len(set(names)) == len(names)
        return _from_trains("Neo", names if are_named else list(range(len(names))), list(data))
    try:
        trains = list(map(_seconds, data))
    except ValueError:
        return None
    if not trains or any(train.ndim != 1 or train.dtype.kind not in "iuf" for train in trains):
        return None
    lengths = set(map(len, trains))
    if len(lengths) > 1:
        is_sorted = max(lengths) > 3 and options.bin_width is None and all(map(is_rising, trains))
        are_trains = bool(options.bin_width) or is_sorted
    else:  # these may be the rows of a matrix
        is_pairs = lengths == {2} and len(trains) > 2 and all((t % 1 == 0).any() for t in trains)
        is_padded = any(len(train) > 1 and train[-1] == 0 for train in trains)
        are_counts = all(is_whole(train) and not are_samples(train) for train in trains)
        is_matrix = is_pairs or is_padded or are_counts or options.unit or options.time is not None
        are_trains = bool(options.bin_width) and not is_matrix
    return from_trains("list", range(len(trains)), trains) if are_trains else None


def _seconds(train: Any) -> np.ndarray:
    """Return a train's times as a plain array, converted to seconds if they carry a unit."""
    train = train.rescale("s") if hasattr(train, "rescale") else train
    return np.asarray(getattr(train, "t", train))


def _from_trains(name: str, ids: list[Any], trains: list[Any]) -> Spikes:
    """Build Spikes from lists of times, or from Neo's or pynapple's trains.

    Neo's trains carry their unit of time, and the span over which they were observed.
    """
    timed = [train for train in trains if hasattr(train, "t_stop")]
    spans = {(float(_seconds(t.t_start)), float(_seconds(t.t_stop))) for t in timed}
    spikes = from_trains(name, ids, list(map(_seconds, trains)))
    return replace(spikes, rate=1.0 if timed else None, observed=[np.array([s]) for s in spans])


def _from_time_series(series: Any) -> Dataset:
    """Return a pynapple TsdFrame as a data set, with a bin width if its times are even.

    A TsdFrame's times are in seconds, at the middle of each bin.
    """
    values, times = np.asarray(series.values), np.asarray(series.t)
    if len(values) < 2 or not values.size:
        raise DataError("The TsdFrame needs at least two times and one column.")
    dataset = Dataset("TsdFrame", values, feature_names=tuple(map(str, series.columns)))
    width = float(f"{np.median(np.diff(times)):.6g}")
    if width > 0 and np.diff(times).min() > 0.99 * width:
        return replace(dataset, bin_width=width, bin_starts=times - width / 2)
    return replace(dataset, notes=("Its times are uneven, so it has no bin width.",))
