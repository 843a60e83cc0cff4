"""Spike times in one form, and how they are told from other numbers."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from explorer.data.dataset import DataError, Dataset, ReadOptions

SURE_SPIKES = 20  # this many unevenly rising numbers are no coincidence
MOST_UNITS = 100_000
MOST_COUNT = 1000  # a larger whole number is a sample, rather than a count or a time in seconds
_TIME = re.compile(
    r"(?:spike|spk|event)?(?:t|ts|st|times?|timestamps?|spikes|(?=samples?$))(?:in)?"
    r"(?P<unit>|s|secs?|seconds|ms|msec|milliseconds|us|µs|μs|samples?)"
)
_UNIT = re.compile(
    r"(?:spike)?(?:unit|cluster|clu|neuron|cell|sender|template|gid|node)s?"
    r"(?:ids?|index|idx|name|number|no|label)?"
)
_PER_SECOND = {"ms": 1e3, "msec": 1e3, "milliseconds": 1e3, "us": 1e6, "µs": 1e6, "μs": 1e6}


@dataclass(frozen=True, eq=False)
class Spikes:
    name: str
    times: np.ndarray  # one for each spike, in the file's own type
    units: np.ndarray  # each spike's position in `ids`
    ids: tuple[str, ...]
    rate: float | None = None  # of `times`, in ticks a second, if the file says
    observed: Sequence[np.ndarray] = ()  # lists of (start, stop) in seconds; all must hold
    notes: tuple[str, ...] = ()


def _letters(title: str) -> str:
    return re.sub(r"[\W_]", "", title.lower())


def names_time(title: str) -> bool:
    return bool(_TIME.fullmatch(_letters(title)))


def names_unit(title: str) -> bool:
    return bool(_UNIT.fullmatch(_letters(title)))


def names_spike_times(file_name: str) -> bool:
    return "spiketime" in _letters(file_name)


def stated_rate(title: str) -> float | None:
    """Ticks a second, from a title such as "time (ms)"."""
    match = _TIME.fullmatch(_letters(title))
    unit = match["unit"] if match else ""
    return 1.0 if unit in ("s", "sec", "secs", "seconds") else _PER_SECOND.get(unit)


def is_whole(values: np.ndarray) -> bool:
    if values.dtype.kind != "f":
        return True
    return all(np.array_equal(part, np.floor(part)) for part in (values[:100], values))


def is_uneven(steps: np.ndarray) -> bool:
    """Whether these are the gaps between spikes, rather than a clock's."""
    return len(steps) > 1 and bool(steps.std() > 0.3 * steps.mean() > 0)


def is_rising(times: np.ndarray) -> bool:
    """Sorted, but for a few ties. Samples that have wrapped below 0 count as negative."""
    times = times.astype(np.int64) if times.dtype == np.uint64 else times
    later, earlier = times[1:], times[:-1]
    return bool((later >= earlier).all() and 10 * np.count_nonzero(later == earlier) <= len(later))


def is_train(times: np.ndarray) -> bool:
    head = times[:10_000]
    head = (head.astype(np.int64) if head.dtype == np.uint64 else head).astype(np.float64)
    return len(head) >= SURE_SPIKES and is_rising(head) and is_uneven(np.diff(head))


def from_events(name: str, times: np.ndarray, units: np.ndarray) -> Spikes:
    """From each spike's time and its unit's id."""
    if len(times) != len(units):
        raise DataError(f"{name} has {len(times):,} spike times but {len(units):,} unit ids.")
    if units.dtype.kind in "fb" and np.isfinite(units).all() and is_whole(units):
        units = units.astype(np.int64)
    if units.dtype.kind in "iu" and len(units) and 0 <= units.min() <= units.max() < 10**6:
        is_used = np.zeros(int(units.max()) + 1, bool)  # far quicker than sorting
        is_used[units] = True
        ids, positions = np.flatnonzero(is_used), (np.cumsum(is_used, dtype=np.int32) - 1)[units]
    else:
        ids, positions = np.unique(units, return_inverse=True)
    return Spikes(name, times, positions, tuple(map(str, ids.tolist())))


def from_trains(name: str, ids: Iterable[object], trains: Sequence[np.ndarray]) -> Spikes:
    """From each unit's times."""
    names = tuple(map(str, ids))
    for unit, train in zip(names, trains, strict=True):
        if train.dtype.kind not in "iuf" or sum(side > 1 for side in train.shape) > 1:
            raise DataError(f"{name}: unit {unit} is not a list of spike times.")
    filled = [train.ravel() for train in trains if train.size]
    units = np.repeat(np.arange(len(trains), dtype=np.int32), [train.size for train in trains])
    return Spikes(name, np.concatenate(filled) if filled else np.empty(0), units, names)


def from_objects(data: object, options: ReadOptions) -> Spikes | None:
    """A TsGroup, or a dict or list of each unit's times. None for anything else."""
    if isinstance(data, Mapping):
        spikes = from_trains(type(data).__name__, data, [_seconds(data[key]) for key in data])
        support = getattr(data, "time_support", None)
        if support is None:
            return spikes
        return replace(spikes, rate=1.0, observed=[np.column_stack([support.start, support.end])])
    is_ragged_array = isinstance(data, np.ndarray) and data.dtype == object and data.ndim == 1
    if not isinstance(data, list | tuple | np.ndarray) or options.bin_width is False:
        return None
    if (isinstance(data, np.ndarray) and not is_ragged_array) or not 0 < len(data) <= MOST_UNITS:
        return None
    try:
        trains = [_seconds(each) for each in data]
    except ValueError:
        return None
    if any(train.ndim != 1 or train.dtype.kind not in "iuf" for train in trains):
        return None
    lengths = {len(train) for train in trains}
    if options.bin_width:
        is_pairs = (
            lengths == {2}
            and len(trains) > 2
            and all(t[0] % 1 == 0 or t[1] % 1 == 0 for t in trains)
        )
        is_padded = any(len(train) > 1 and train[-1] == 0 for train in trains)
        are_counts = all(is_whole(train) and train.max(initial=0) < MOST_COUNT for train in trains)
        are_trains = len(lengths) > 1 or not (is_pairs or is_padded or are_counts)
    else:
        are_trains = max(lengths) > 3 and len(lengths) > 1 and all(map(is_rising, trains))
    return from_trains("list", range(len(trains)), trains) if are_trains else None


def _seconds(train: object) -> np.ndarray:
    if hasattr(train, "rescale"):  # Neo's trains carry their unit
        train = train.rescale("s")
    return np.asarray(getattr(train, "t", train))


def in_matrix(dataset: Dataset, options: ReadOptions) -> Spikes | None:
    """The spikes in a matrix of (time, unit) pairs or of padded trains, if it is one.

    Unless a bin width was given, the evidence must be strong.
    """
    matrix, is_asked = dataset.examples, bool(options.bin_width)
    if dataset.image_shape or dataset.bin_width or options.bin_width is False:
        return None
    if matrix.dtype.kind == "b" or (options.label not in (None, False) and not is_asked):
        return None
    if matrix.shape[1] == 1 and dataset.labels is not None:
        if is_asked or _are_events(matrix[:, 0], dataset.labels, is_asked):
            return from_events(dataset.name, matrix[:, 0], dataset.labels)
        return None
    if spikes := _padded(dataset, options):
        return spikes
    if matrix.shape[1] == 1 and names_spike_times(dataset.name):
        return from_trains(dataset.name, ["0"], [matrix])
    for events in matrix, matrix.T:
        # An amplitude or two may follow. Then it takes more evidence to say that these are spikes.
        is_pairs = events.shape[1] == 2
        has_more = events.shape[1] in (3, 4) and not dataset.feature_names
        for time in (0, 1) if is_pairs or has_more else ():
            times, units = events[:, time], events[:, 1 - time]
            if is_whole(units[:10_000]) and _are_events(times, units, is_asked and is_pairs):
                note = f"Of each spike's first two numbers, number {time + 1} is its time."
                return replace(from_events(dataset.name, times, units), notes=(note,))
    return None


def _are_events(times: np.ndarray, units: np.ndarray, is_asked: bool) -> bool:
    times, units = times[:10_000].astype(np.float64), units[:10_000]
    distinct = len(np.unique(times))
    if is_asked and not is_whole(times):
        return True
    if 2 * distinct <= len(times) or len(np.unique(units)) >= distinct:
        return False
    if is_asked:
        return True
    order = np.argsort(units, kind="stable")
    steps = np.diff(times[order])[units[order][1:] == units[order][:-1]]
    return (
        len(steps) >= SURE_SPIKES // 2 and steps.min() >= 0 and is_uneven(np.diff(np.sort(times)))
    )


def _padded(dataset: Dataset, options: ReadOptions) -> Spikes | None:
    matrix = dataset.examples
    ways = [(matrix, dataset.example_names, "row"), (matrix.T, dataset.feature_names, "column")]
    # Where both ways are sorted, named columns or else the shorter side are the units.
    if options.transpose or dataset.feature_names or len(matrix) > matrix.shape[1]:
        ways.reverse()
    for lines, names, line in ways:
        if len(lines) > MOST_UNITS or lines.shape[1] < (3 if options.bin_width else 8):
            continue
        trains = []
        for values in lines:
            if not is_rising(_unpadded(values[:1000])) or not is_rising(train := _unpadded(values)):
                break
            trains.append(train)
        else:
            padding = lines.size - sum(map(len, trains))
            if _are_trains(trains, padding, bool(options.bin_width)):
                note = f"Each {line} is one unit's spike times."
                note += f" {padding:,} zeros or gaps are padding." if padding else ""
                spikes = from_trains(dataset.name, names or range(len(trains)), trains)
                return replace(spikes, notes=(note,))
    return None


def _are_trains(trains: list[np.ndarray], padding: int, is_asked: bool) -> bool:
    longest = max(trains, key=len)
    if is_asked:
        return len(longest) > 1 or not all(map(is_whole, trains))
    return is_train(longest) or (padding >= len(trains) > 1 and len(longest) >= 8)


def _unpadded(values: np.ndarray) -> np.ndarray:
    values = values[values == values]
    filled = np.flatnonzero(values)
    if not len(filled):
        return values[:0]
    first = 0 if filled[0] == 1 else filled[0]  # one leading 0 is a spike at that time
    return values[first : filled[-1] + 1]
