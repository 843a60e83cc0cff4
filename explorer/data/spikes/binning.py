"""Counts spikes in equal bins."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from explorer.data.dataset import DataError, Dataset, Limits, ReadOptions
from explorer.data.errors import NeedsOption, listed
from explorer.data.spikes.trains import MOST_COUNT, Spikes, is_whole

_CHUNK = 1 << 16  # spikes: each step's arrays stay in the cache


def needs_width(name: str) -> NeedsOption:
    return NeedsOption(
        f"{name} looks like spike times. Give a bin width in seconds, such as bin_width=0.025 "
        "(--bin-width 0.025). If the numbers are not times, set bin_width=False (--no-bins).",
    )


def bin_spikes(spikes: Spikes, options: ReadOptions, limits: Limits) -> Dataset:
    """Bins × units. A bin holds its start and not its end."""
    name, width = spikes.name, options.bin_width
    if width is False:
        raise NeedsOption(f"{name} holds only spike times, so it needs a bin_width.")
    if not width:
        raise needs_width(name)
    spikes = _usable(spikes)
    limits.check_features(name, len(spikes.ids), "Each unit is a feature.")
    rate = _rate(spikes, options)
    first, last = _seconds(np.array([spikes.times.min(), spikes.times.max()]), rate)
    # 0.003 / 0.001 is just under 3 in floating point. A time this near to an edge is on it.
    slack = min(max(1e-9, 4 * np.spacing(max(abs(first), abs(last)))), width / 1000)

    with np.errstate(over="ignore", invalid="ignore"):  # an absurd width is refused below
        spans = _spans(spikes, options, first + slack, last + slack, width)
        lengths = np.floor((spans[:, 1] - spans[:, 0] + slack) / width)
    if not lengths.sum() * len(spikes.ids) <= limits.values:
        raise DataError(
            f"{name}: {lengths.sum():,.0f} bins of {width:g} s for {len(spikes.ids):,} units pass "
            f"the limit of {limits.values:,} numbers. Its spikes run from {first:,.10g} s to "
            f"{last:,.10g} s. Widen the bins, or set start and stop. If those are not seconds, "
            "set sample_rate (1000 for milliseconds)."
        )
    sizes = lengths.astype(np.int64)
    counts = np.zeros((sizes.sum(), len(spikes.ids)), np.float32)
    offsets = np.cumsum(sizes) - sizes
    counted = partial = 0
    for seconds, units in _chunks(spikes, rate, slack):
        span = 0 if len(spans) == 1 else np.searchsorted(spans[1:, 0], seconds, side="right")
        bins = np.floor((seconds - spans[span, 0]) / width)
        is_inside = (bins >= 0) & (bins < sizes[span])
        if not is_inside.all():
            partial += int(np.sum((bins == sizes[span]) & (seconds < spans[span, 1])))
        cells = ((bins + offsets[span]) * counts.shape[1] + units)[is_inside].astype(np.intp)
        np.add.at(counts.reshape(-1), cells, np.float32(1))
        counted += len(cells)
    if not counted:
        raise DataError(
            f"{name} has no spike in a whole bin of {width:g} s. Its spikes run from "
            f"{first:,.10g} s to {last:,.10g} s: check bin_width, start and stop, in seconds."
        )

    starts = np.repeat(spans[:, 0], sizes) + width * (
        np.arange(len(counts)) - np.repeat(offsets, sizes)
    )
    notes = [
        f"{counted:,} spikes were counted in bins of {width:g} s, from {starts[0]:,.10g} s to "
        f"{starts[-1] + width:,.10g} s.",
        *spikes.notes,
    ]
    if len(spikes.ids) == 1:
        notes.append("All the spikes are of one unit. If they are not, give each spike's unit too.")
    if rate != 1:
        notes.append(f"Times were divided by {rate:,.10g} to give seconds.")
    if len(spans) > 1:
        notes.append(f"The bins cover {len(spans):,} observed intervals, and skip the gaps.")
    if partial:
        notes.append(
            f"Bins are all equal, so spikes in a last, partial bin were dropped: {partial:,}."
        )
    if outside := len(spikes.times) - counted - partial:
        notes.append(f"Spikes outside the time that was binned were dropped: {outside:,}.")
    if spikes.times.dtype == np.float32:
        step = float(np.spacing(np.abs(spikes.times).max())) / rate
        if step > width / 100:
            notes.append(
                f"The times are float32, which is only exact to {step * 1000:.2g} ms here."
            )
    if silent := [spikes.ids[i] for i in np.flatnonzero(counts.max(axis=0) == 0)]:
        notes.append(f"Units with no spikes are columns of zeros: {listed(silent)}.")
    return Dataset(
        name,
        counts,
        feature_names=spikes.ids,
        notes=tuple(notes),
        bin_width=width,
        bin_starts=starts,
    )


def without_units(spikes: Spikes, unwanted: Sequence[str | int]) -> Spikes:
    """Leave out the units that have these ids."""
    ids = set(map(str, unwanted))
    if not ids:
        return spikes
    if unknown := sorted(ids - set(spikes.ids)):
        raise DataError(f"{spikes.name} has no unit {unknown[0]}. It has {listed(spikes.ids)}.")
    is_kept = np.array([unit not in ids for unit in spikes.ids])
    chosen = is_kept[spikes.units]
    return replace(
        spikes,
        times=spikes.times[chosen],
        units=(np.cumsum(is_kept, dtype=np.int32) - 1)[spikes.units[chosen]],
        ids=tuple(unit for unit in spikes.ids if unit not in ids),
    )


def _usable(spikes: Spikes) -> Spikes:
    times, problem = spikes.times, None
    if times.dtype.kind == "u" and times.dtype.itemsize == 8:
        times = times.astype(np.uint64, copy=False).view(np.int64)  # -1 is stored as 1.8e19
    if not len(times):
        raise DataError(f"{spikes.name} holds no spikes.")
    if times.dtype.kind == "f" and not np.isfinite([times.min(), times.max()]).all():
        is_good, problem = np.isfinite(times), "Missing or infinite times"
    elif spikes.times.dtype.kind == "u" and times.min() < 0:
        is_good, problem = times >= 0, "Spikes before the first sample"
    if problem is None:
        return replace(spikes, times=times)
    notes = (*spikes.notes, f"{problem} were dropped: {np.count_nonzero(~is_good):,}.")
    return _usable(replace(spikes, times=times[is_good], units=spikes.units[is_good], notes=notes))


def _rate(spikes: Spikes, options: ReadOptions) -> float:
    if rate := options.sample_rate or spikes.rate:
        return rate
    if is_whole(spikes.times) and (last := spikes.times.max()) >= MOST_COUNT:
        raise NeedsOption(
            f"{spikes.name}'s times are whole numbers up to {last:,.0f}, so they are probably not "
            "seconds. Set sample_rate (--sample-rate) to the samples in a second: 1000 for "
            "milliseconds, or 1 if they are seconds.",
        )
    return 1.0


def _seconds(times: np.ndarray, rate: float) -> np.ndarray:
    exact = times.astype(np.float64)
    if times.dtype == np.float32 and not is_whole(times):
        exact += np.spacing(np.abs(times)) / 2  # the latest time that is stored as this one
    return exact / rate


def _chunks(spikes: Spikes, rate: float, slack: float) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    for start in range(0, len(spikes.times), _CHUNK):
        part = slice(start, start + _CHUNK)
        yield _seconds(spikes.times[part], rate) + slack, spikes.units[part]


def _spans(
    spikes: Spikes, options: ReadOptions, first: float, last: float, width: float
) -> np.ndarray:
    """The sorted (start, stop) pairs to fill with bins."""
    start = -np.inf if options.start is None else options.start
    stop = np.inf if options.stop is None else options.stop
    spans = np.array([[start, stop]])
    for intervals in spikes.observed:
        spans = _overlap(spans, intervals)
    if not len(spans):
        when = " from start to stop" if np.isfinite([start, stop]).any() else ""
        raise DataError(
            f"{spikes.name} has no time{when} "
            "at which every unit was observed. Choose other times, or leave units out with ignore."
        )
    # An open end stops at the bin of the first or last spike: a recording need not start at 0.
    if spans[0, 0] == -np.inf:
        spans[0, 0] = min(np.floor(first / width) * width, spans[0, 1])
    if spans[-1, 1] == np.inf:
        spans[-1, 1] = spans[-1, 0] + max(np.floor((last - spans[-1, 0]) / width) + 1, 0) * width
    return spans


def _overlap(spans: np.ndarray, intervals: np.ndarray) -> np.ndarray:
    """The time in both. `spans` is sorted and disjoint, as is the result."""
    edges = np.unique(np.concatenate([spans.ravel(), intervals.ravel()]))
    is_shared = np.ones(len(edges) - 1, bool)
    for starts, stops in (np.sort(each, axis=0).T for each in (spans, intervals)):
        begun, ended = (np.searchsorted(side, edges[:-1], side="right") for side in (starts, stops))
        is_shared &= begun > ended
    return edges[np.flatnonzero(np.diff(is_shared, prepend=False, append=False))].reshape(-1, 2)


def already_binned(dataset: Dataset, options: ReadOptions) -> Dataset:
    """Apply bin_width, start and stop to a matrix, which must hold counts."""
    width, name = options.bin_width or dataset.bin_width, dataset.name
    if not width:
        raise DataError(
            f"start, stop and sample_rate need spike times and a bin_width. {name} has neither."
        )
    if dataset.bin_width is None or dataset.bin_starts is None:
        counts = dataset.examples
        if (
            dataset.image_shape
            or counts.min() < 0
            or counts.max() >= MOST_COUNT
            or not is_whole(counts)
        ):
            raise DataError(
                f"{name} holds neither spike times nor counts, so leave out bin_width. Spike times "
                "are columns named time and unit, or one sorted row or column for each unit."
            )
        note = f"These are counts already, so each example is taken as one bin of {width:g} s."
        starts, notes = np.arange(len(counts)) * width, (*dataset.notes, note)
    elif not np.isclose(width, dataset.bin_width, rtol=1e-6, atol=0):
        raise DataError(f"{name} is already in bins of {dataset.bin_width:g} s, not {width:g} s.")
    else:
        starts, notes = dataset.bin_starts, dataset.notes
    low = -np.inf if options.start is None else options.start
    high = np.inf if options.stop is None else options.stop
    rows = slice(*np.searchsorted(starts, [low - width * 1e-6, high - width * (1 - 1e-6)]))
    if not len(starts[rows]):
        raise DataError(
            f"{name} has no whole bin between start and stop. Its bins run from "
            f"{starts[0]:,.10g} s to {starts[-1] + width:,.10g} s."
        )
    return replace(
        dataset,
        examples=dataset.examples[rows],
        labels=None if dataset.labels is None else dataset.labels[rows],
        example_names=None if dataset.example_names is None else dataset.example_names[rows],
        position=None if dataset.position is None else dataset.position[rows],
        notes=notes,
        bin_width=width,
        bin_starts=starts[rows],
    )
