"""Counts spikes, in equal bins or in trials."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from explorer.data.dataset import Dataset, Limits, ReadOptions
from explorer.data.errors import DataError, NeedsOption, listed
from explorer.data.spikes import trains
from explorer.data.spikes.trains import PER_SECOND, Coded, Spikes, is_whole, joined

_CHUNK = 1 << 16  # spikes: each step's arrays stay in the cache
_DAY, _LONG_SILENCE = 86_400, 60  # seconds
_FEW_SPIKES = 10**6  # more at so low a rate would span days, which is asked about anyway


def counted(spikes: Spikes, options: ReadOptions, limits: Limits) -> Dataset:
    """Count spikes into a data set of bins × units, or of trials × units.

    A bin holds its start and not its end.
    """
    trains.check_width(spikes.name, options)
    limits.check_features(spikes.name, len(spikes.ids), "Each unit is a feature.")
    spikes = without_units(spikes, options.ignore if spikes.unwanted is None else spikes.unwanted)
    is_timed = options.bin_width or (options.start, options.stop) != (None, None)
    spikes = _usable(spikes) if spikes.trials is None else spikes
    rate = _rate(spikes, options) if is_timed else 1.0
    if options.bin_width:
        _ask_about_strays(spikes, rate, options)
    dataset = (_in_bins if options.bin_width else _in_trials)(spikes, rate, options, limits)
    silent = [spikes.ids[i] for i in np.flatnonzero(dataset.examples.max(axis=0) == 0)]
    notes = (f"Units with no spikes are columns of zeros: {listed(silent)}.",) * bool(silent)
    unit = next((word for word, each in PER_SECOND.items() if each == rate), f"1/{rate:,.10g} s")
    why = "" if options.sample_rate or spikes.rate else ", as nothing says otherwise"
    layout = spikes.layout.plus({"Unit of time": unit + why} if is_timed else {})
    return replace(dataset, feature_names=spikes.ids, notes=(*dataset.notes, *notes), layout=layout)


def _in_trials(spikes: Spikes, rate: float, options: ReadOptions, limits: Limits) -> Dataset:
    """Count each unit's spikes in each trial, from `start` to `stop`, with stimuli as labels."""
    assert spikes.trials is not None
    trials, labels, notes = spikes.trials, None, list(spikes.notes)
    if spikes.stimuli is not None:
        if len((pairs := joined([spikes.stimuli, trials])).values) > len(trials.values):
            trials = pairs
            notes.append("Trials' names recur with other stimuli, so a row is a pair of the two.")
        labels = np.empty(len(trials.values), spikes.stimuli.values.dtype)
        labels[trials.codes] = spikes.stimuli.values[spikes.stimuli.codes]
    shape = len(trials.values), len(spikes.ids)
    limits.check_values(spikes.name, shape[0] * shape[1])
    seconds, (start, stop) = _seconds(spikes.times, rate) + 1e-9, _window(options)
    is_counted = (seconds >= start) & (seconds < stop) & (spikes.units >= 0)
    cells = (trials.codes.astype(np.intp) * shape[1] + spikes.units)[is_counted]
    if not len(cells):
        raise DataError(f"{spikes.name} has no spike from `start` to `stop`, which are in seconds.")
    counts = np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape).astype(np.float32)
    notes.append(f"{len(cells):,} of {len(seconds):,} spikes were counted, in {shape[0]:,} trials.")
    names = tuple(map(str, trials.values.tolist()))
    return Dataset(spikes.name, counts, labels, example_names=names, notes=tuple(notes))


def _in_bins(spikes: Spikes, rate: float, options: ReadOptions, limits: Limits) -> Dataset:
    """Count each unit's spikes in equal bins over the time that was observed.

    Refuse bins that are too fine for the times' precision, too many for the limit, or all empty.
    """
    name, width = spikes.name, float(options.bin_width or 0)
    step = float(np.spacing(np.abs([spikes.times.min(), spikes.times.max()]).max())) / rate
    if spikes.times.dtype in ("f2", "f4") and step > width / 4:
        raise DataError(
            f"{name}'s times are {spikes.times.dtype}, and only exact to {step * 1000:.2g} ms. Set "
            f"`bin_width={step * 4.2:.2g}` or more, or export the times again as float64."
        )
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
            f"{last:,.10g} s. Widen the bins, or set `start` and `stop`. If the times are "
            "milliseconds, set `sample_rate=1000`."
        )
    sizes = lengths.astype(np.intp)
    counts = np.zeros((sizes.sum(), len(spikes.ids)), np.float32)
    offsets = np.cumsum(sizes) - sizes
    total = partial = 0
    for part in (slice(at, at + _CHUNK) for at in range(0, len(spikes.times), _CHUNK)):
        seconds, units = _seconds(spikes.times[part], rate) + slack, spikes.units[part]
        span = 0 if len(spans) == 1 else np.searchsorted(spans[1:, 0], seconds, side="right")
        bins = np.floor((seconds - spans[span, 0]) / width)
        is_inside = (bins >= 0) & (bins < sizes[span])
        if not is_inside.all():
            partial += int(np.sum((bins == sizes[span]) & (seconds < spans[span, 1])))
        cells = ((bins + offsets[span]) * counts.shape[1] + units)[is_inside].astype(np.intp)
        np.add.at(counts.reshape(-1), cells, np.float32(1))
        total += len(cells)
    if not total:
        raise DataError(
            f"{name} has no spike in a whole bin of {width:g} s. Its spikes run from "
            f"{first:,.10g} s to {last:,.10g} s: check `bin_width`, `start` and `stop`, in seconds."
        )

    places = np.arange(len(counts)) - np.repeat(offsets, sizes)
    starts = np.repeat(spans[:, 0], sizes) + width * places
    notes = [
        f"{total:,} spikes were counted in bins of {width:g} s, from {starts[0]:,.10g} s to "
        f"{starts[-1] + width:,.10g} s.",
        *spikes.notes,
    ]
    if len(spans) > 1:
        notes.append(f"The bins cover {len(spans):,} observed intervals, and skip the gaps.")
    if partial:
        notes.append(f"Spikes in a last, partial bin were dropped: {partial:,}.")
    if outside := len(spikes.times) - total - partial:
        notes.append(f"Spikes outside the time that was binned were dropped: {outside:,}.")
    labels = None
    if spikes.stimuli is not None:
        labels = _stimuli_of_bins(spikes.stimuli, _seconds(spikes.times, rate), starts + width / 2)
        notes.append(
            "A bin has a stimulus if the spikes on both sides of its middle have that one."
        )
    return Dataset(name, counts, labels, notes=tuple(notes), bin_width=width, bin_starts=starts)


def _stimuli_of_bins(stimuli: Coded, seconds: np.ndarray, middles: np.ndarray) -> np.ndarray:
    """Return the stimulus at each bin's middle, or the empty text where it is in doubt."""
    order = np.argsort(seconds, kind="stable")
    following = np.searchsorted(seconds[order], middles)
    before, after = (stimuli.codes[order].take(following - n, mode="clip") for n in (1, 0))
    return np.where(before == after, stimuli.values.astype(str)[before], "")


def without_units(spikes: Spikes, unwanted: Sequence[str | int]) -> Spikes:
    """Leave out the units that have these ids, each of which may follow the word "unit"."""
    ids = {u if u in spikes.ids else u.removeprefix("unit ") for u in map(str, unwanted)}
    if not ids:
        return spikes
    if unknown := sorted(ids - set(spikes.ids)):
        raise DataError(f"{spikes.name} has no unit {unknown[0]}. It has {listed(spikes.ids)}.")
    is_kept = np.array([unit not in ids for unit in spikes.ids])
    units = np.where(is_kept, np.cumsum(is_kept, dtype=np.int32) - 1, -1)[spikes.units]
    rows = units >= 0 if spikes.trials is None else slice(None)  # a trial keeps its row
    kept = tuple(unit for unit in spikes.ids if unit not in ids)
    return replace(spikes, units=units, ids=kept).only(rows)


def _usable(spikes: Spikes) -> Spikes:
    """Return the spikes without impossible times, and with wrapped sample numbers put right.

    Missing, infinite and negative unsigned times are dropped, with a note. A recording with no
    spike left is refused.
    """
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
        return _unwrapped(replace(spikes, times=times))
    notes = (*spikes.notes, f"{problem} were dropped: {np.count_nonzero(~is_good):,}.")
    return _usable(replace(spikes, times=times, notes=notes).only(is_good))


def _unwrapped(spikes: Spikes) -> Spikes:
    """Return the spikes with sample numbers that passed 2³¹, and so fell below 0, put right."""
    first, last = spikes.times.min(), spikes.times.max()
    if not (-(2**31) <= first < -(2**30) and 2**30 < last < 2**31 and is_whole(spikes.times)):
        return spikes
    note = "The 32-bit sample numbers had wrapped round to negative ones, and were unwrapped."
    return replace(spikes, times=spikes.times.astype(np.int64) % 2**32, notes=(*spikes.notes, note))


def _ask_about_strays(spikes: Spikes, rate: float, options: ReadOptions) -> None:
    """Refuse to let a few spikes far from all the others stretch the recording."""
    times, width = spikes.times, options.bin_width or 0
    first, last = float(times.min()), float(times.max())
    is_late = times > (first + last) / 2
    late = np.count_nonzero(is_late)
    few = min(late, len(times) - late)
    if spikes.observed or len(times) < trains.SURE_SPIKES or not 0 < few <= 1 + len(times) // 200:
        return
    before, after = float(times[~is_late].max()) / rate, float(times[is_late].min()) / rate
    is_open = options.stop is None if few == late else options.start is None
    if is_open and after - before > max(0.75 * (last - first) / rate, _LONG_SILENCE):
        option, near, far = ("stop", np.ceil(before + width), np.ceil(last / rate + width))
        if few != late:
            option, near, far = "start", np.floor(after), np.floor(first / rate)
        raise NeedsOption(
            f"{spikes.name} has a gap with no spike from {before:,.10g} s to {after:,.10g} s, and "
            f"only {few:,} beyond it. Set `{option}={near:.0f}` to leave the gap out, or "
            f"`{option}={far:.0f}` to keep it."
        )


def _rate(spikes: Spikes, options: ReadOptions) -> float:
    """Return the ticks a second of the spikes' times: as stated, or else 1 for seconds.

    Raise NeedsOption if no rate is stated and the times do not look like seconds.
    """
    if rate := options.sample_rate or spikes.rate:
        return rate
    last = float(spikes.times.max())
    span = last - float(spikes.times.min())
    is_sparse = span > _DAY and len(spikes.times) < 0.1 * span * len(spikes.ids)
    if is_sparse or _is_nearly_silent(spikes) or trains.are_samples(spikes.times):
        raise NeedsOption(
            f"{spikes.name}'s times run to {last:,.0f}, and may not be seconds. Set `sample_rate` "
            "to the number in a second: 1000 for milliseconds, or 1 if they are seconds."
        )
    return 1.0


def _is_nearly_silent(spikes: Spikes) -> bool:
    """Return whether no unit would fire once a minute, if the times were seconds."""
    if not trains.SURE_SPIKES <= len(spikes.times) < _FEW_SPIKES or spikes.trials is not None:
        return False
    early, late = np.quantile(spikes.times, [0.1, 0.9])  # so that a stray spike does not count
    return bool(np.bincount(spikes.units).max() < (late - early) / 60)


def _seconds(times: np.ndarray, rate: float) -> np.ndarray:
    """Convert times in ticks to float64 seconds, allowing for the rounding of float32."""
    exact = times.astype(np.float64)
    if times.dtype == np.float32 and not is_whole(times):
        exact += np.spacing(np.abs(times)) / 2  # the latest time that is stored as this one
    return exact / rate


def _window(options: ReadOptions) -> tuple[float, float]:
    """Return `start` and `stop` in seconds, with an infinity for either that is not set."""
    start, stop = options.start, options.stop
    return -np.inf if start is None else start, np.inf if stop is None else stop


def _spans(
    spikes: Spikes, options: ReadOptions, first: float, last: float, width: float
) -> np.ndarray:
    """Return the sorted (start, stop) pairs, in seconds, to fill with bins.

    They are the times from `start` to `stop` at which every unit was observed. `first` and `last`
    are the times of the first and last spikes.
    """
    spans = np.array([_window(options)])
    for intervals in spikes.observed:
        spans = _overlap(spans, intervals)
    # An open end stops at the bin of the first or last spike: a recording need not start at 0.
    is_open_ended = len(spans) and spans[-1, 1] == np.inf
    if len(spans) and spans[0, 0] == -np.inf:
        spans = spans[min(np.sum(spans[:, 1] <= first), len(spans) - 1) :]
        spans[0, 0] = np.clip(np.floor(first / width) * width, *spans[0])
    if is_open_ended:
        spans = spans[: max(np.sum(spans[:, 0] <= last), 1)]
        bins = max(np.floor((last - spans[-1, 0]) / width) + 1, 0)
        spans[-1, 1] = min(spans[-1, 0] + bins * width, spans[-1, 1])
    if not len(spans):
        raise DataError(
            f"{spikes.name} has no time at which every unit was observed. Check `start` and "
            "`stop`, or leave units out with `ignore=`."
        )
    return spans


def _overlap(spans: np.ndarray, intervals: np.ndarray) -> np.ndarray:
    """Return the (start, stop) pairs that lie within both `spans` and `intervals`.

    `spans` is sorted and disjoint, as is the result.
    """
    edges = np.unique(np.concatenate([spans.ravel(), intervals.ravel()]))
    is_shared = np.ones(len(edges) - 1, bool)
    for starts, stops in (np.sort(each, axis=0).T for each in (spans, intervals)):
        begun, ended = (np.searchsorted(side, edges[:-1], side="right") for side in (starts, stops))
        is_shared &= begun > ended
    return edges[np.flatnonzero(np.diff(is_shared, prepend=False, append=False))].reshape(-1, 2)


def _row_starts(dataset: Dataset, width: float) -> np.ndarray:
    """Return each row's start time, from the rows' names or else in steps of `width` from 0.

    The names serve if they are times in steps of `width`, which may jump.
    """
    with suppress(ValueError):
        times = np.array(dataset.example_names or (), float)
        steps = np.diff(times) / width
        if len(steps) and steps.min() > 0.99 and np.median(steps) < 1.01:
            return times
    return np.arange(len(dataset.examples)) * width


def already_binned(dataset: Dataset, options: ReadOptions) -> Dataset:
    """Apply bin_width, start and stop to a matrix of counts or traces."""
    width, name, starts = options.bin_width or dataset.bin_width, dataset.name, dataset.bin_starts
    if not width or dataset.image_shape or options.sample_rate:
        raise DataError(
            f"{name} holds no spike times, so clear `sample_rate`. If its rows are moments, "
            "`bin_width` says how long each is, and then `start` and `stop` choose among them."
        )
    if dataset.bin_width is None or starts is None:
        layout = dataset.layout.plus({"Rows": f"{width:g} s each, as they are"})
        dataset, starts = replace(dataset, layout=layout), _row_starts(dataset, width)
    elif not np.isclose(width, dataset.bin_width, rtol=1e-6, atol=0):
        raise DataError(f"{name} is already in bins of {dataset.bin_width:g} s, not {width:g} s.")
    low, high = _window(options)
    rows = slice(*np.searchsorted(starts, [low - width * 1e-6, high - width * (1 - 1e-6)]))
    if not len(starts[rows]):
        raise DataError(
            f"{name} has no whole bin from `start` to `stop`. Its bins run from "
            f"{starts[0]:,.10g} s to {starts[-1] + width:,.10g} s."
        )
    return replace(dataset, bin_width=width, bin_starts=starts).with_rows(rows)
