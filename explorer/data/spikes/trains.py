"""Spike times in one form, and how they are told from other numbers."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from explorer.data.errors import DataError, NeedsOption
from explorer.data.layout import Layout
from explorer.data.options import ReadOptions

SURE_SPIKES = 20  # this many unevenly rising numbers are no coincidence
MOST_UNITS = 100_000
PER_SECOND = {
    **dict.fromkeys(("seconds", "second", "secs", "sec", "s"), 1.0),
    **dict.fromkeys(("milliseconds", "millis", "msec", "ms"), 1e3),
    **dict.fromkeys(("microseconds", "usec", "us", "µs", "μs"), 1e6),
    **dict.fromkeys(("nanoseconds", "ns"), 1e9),
    **dict.fromkeys(("minutes", "min"), 1 / 60),
}
_TIME = re.compile(
    r"(?:spikes?|spk|event)?(?:t|ts|st|times?|timestamps?|spikes|(?=sample))(?:in)?"
    rf"(?P<unit>|{'|'.join(PER_SECOND)}|samples?|sampleindex)"
)
_UNIT = re.compile(
    r"(?:spike)?(?:unit|cluster|clu|neuron|cell|sender|template|gid|node)s?"
    r"(?:ids?|index|idx|name|number|no|label)?"
)


class Coded(NamedTuple):
    """A column stored as its distinct values, and each row's position among them."""

    values: np.ndarray  # each once, sorted
    codes: np.ndarray  # each row's position in `values`


@dataclass(frozen=True, eq=False)
class Spikes:
    """A recording's spikes before they are counted: the time and the unit of each."""

    name: str
    times: np.ndarray  # one for each spike, in the file's own type
    units: np.ndarray  # each spike's position in `ids`
    ids: tuple[str, ...]
    rate: float | None = None  # of `times`, in ticks a second, if the file says
    observed: Sequence[np.ndarray] = ()  # lists of (start, stop) in seconds; all must hold
    notes: tuple[str, ...] = ()
    layout: Layout = field(default_factory=Layout)
    unwanted: Sequence[str | int] | None = None  # the units in `ignore`, if it has columns too
    trials: Coded | None = None
    stimuli: Coded | None = None

    def only(self, rows: np.ndarray | slice) -> "Spikes":
        """Return some of the spikes, each with its unit, trial and stimulus."""
        trials, stimuli = (
            each and Coded(each.values, each.codes[rows]) for each in (self.trials, self.stimuli)
        )
        times, units = self.times[rows], self.units[rows]
        return replace(self, times=times, units=units, trials=trials, stimuli=stimuli)


def check_width(name: str, options: ReadOptions) -> None:
    """Refuse to read spikes unless the options say to count them either in bins or in trials.

    Readers call this before they do the work.
    """
    has_trials = options.names("trial") or options.names("stimulus")
    if options.bin_width and options.names("trial"):
        raise DataError("Each trial is one row, so clear `bin_width`. Use `start` and `stop`.")
    if not (options.bin_width or has_trials):
        other = " If they are not times, set `bin_width=False`." * (options.bin_width is None)
        advice = "To count them in bins of 25 ms, set `bin_width=0.025`."
        raise NeedsOption(f"{name} looks like spike times. {advice}{other}")


def letters(title: str) -> str:
    """Return a title's letters and digits alone, in lower case."""
    return re.sub(r"[\W_]", "", title.lower())


def names_time(title: str) -> bool:
    """Return whether a title is a usual name for times, such as "t" or "spike_times_ms"."""
    return bool(_TIME.fullmatch(letters(title)))


def names_unit(title: str) -> bool:
    """Return whether a title is a usual name for neurons' ids, such as "unit" or "cluster_id"."""
    return bool(_UNIT.fullmatch(letters(title)))


def stated_rate(*texts: str) -> float | None:
    """Return the ticks a second of the first text that names a unit of time, or else None.

    "ms", "timeMs" and "onset (ms)" all give 1000.
    """
    for text in texts:
        match, words = _TIME.fullmatch(letters(text)), re.findall(r"[^\W_]+", text.lower())
        if rate := PER_SECOND.get(match["unit"] if match else words[-1] if words else ""):
            return rate
    return None


def is_whole(values: np.ndarray) -> bool:
    """Return whether every value is a whole number."""
    if values.dtype.kind != "f":
        return True
    return all(np.array_equal(part, np.floor(part)) for part in (values[:100], values))


def are_samples(values: np.ndarray) -> bool:
    """Return whether the values look like sample numbers: whole, and reaching 1000.

    Whole numbers this large are neither counts nor seconds.
    """
    return bool(values.max(initial=0) >= 1000) and is_whole(values)


def is_uneven(steps: np.ndarray) -> bool:
    """Return whether intervals vary as those between spikes do, unlike a clock's steps."""
    return len(steps) > 1 and bool(steps.std() > 0.3 * steps.mean() > 0)


def is_rising(times: np.ndarray) -> bool:
    """Return whether times are sorted, with at most a tenth of them tied.

    Samples that have wrapped below 0 count as negative.
    """
    times = times.astype(np.int64) if times.dtype == np.uint64 else times
    later, earlier = times[1:], times[:-1]
    return bool((later >= earlier).all() and 10 * np.count_nonzero(later == earlier) <= len(later))


def is_train(times: np.ndarray) -> bool:
    """Return whether values look like one unit's spike times: enough of them, rising unevenly."""
    head = times[:10_000]
    head = (head.astype(np.int64) if head.dtype == np.uint64 else head).astype(np.float64)
    return len(head) >= SURE_SPIKES and is_rising(head) and is_uneven(np.diff(head))


def are_events(times: np.ndarray, units: np.ndarray) -> bool:
    """Return whether times rise unevenly within each unit, and are no clock that units share."""
    order = np.argsort(units, kind="stable")
    steps = np.diff(times[order])[units[order][1:] == units[order][:-1]]
    is_rising = len(steps) >= SURE_SPIKES // 2 and steps.min() >= 0 and np.mean(steps == 0) < 0.5
    return bool(is_rising and is_uneven(steps) and is_uneven(np.diff(np.sort(times))))


def coded(values: np.ndarray) -> Coded:
    """Return the sorted distinct values, and each value's position among them.

    Floats that are all whole become integers.
    """
    if values.dtype.kind == "f" and np.abs(values).max(initial=0) < 2**53 and is_whole(values):
        values = values.astype(np.int64)
    if values.dtype.kind in "iu" and len(values) and 0 <= values.min() <= values.max() < 10**6:
        is_used = np.zeros(int(values.max()) + 1, bool)  # far quicker than sorting
        is_used[values] = True
        return Coded(np.flatnonzero(is_used), (np.cumsum(is_used, dtype=np.int32) - 1)[values])
    return Coded(*np.unique(values, return_inverse=True))


def joined(columns: Sequence[Coded]) -> Coded:
    """Merge columns into one, with a name such as "2-1" for each combination that occurs."""
    first, *others = columns
    for other in others:
        pairs = coded(first.codes.astype(np.int64) * len(other.values) + other.codes)
        left, right = np.divmod(pairs.values, len(other.values))
        names = map("{}-{}".format, first.values[left], other.values[right])
        first = Coded(np.array(list(names)), pairs.codes)
    return first


def from_events(name: str, times: np.ndarray, units: np.ndarray) -> Spikes:
    """Build Spikes from each spike's time and its unit's id, refusing unequal lengths."""
    if len(times) != len(units):
        raise DataError(f"{name} has {len(times):,} spike times but {len(units):,} unit ids.")
    ids, positions = coded(units)
    return Spikes(name, times, positions, tuple(map(str, ids.tolist())))


def from_trains(name: str, ids: Iterable[object], trains: Sequence[np.ndarray]) -> Spikes:
    """Build Spikes from one array of times for each unit, refusing any that is not a vector."""
    names = tuple(map(str, ids))
    for unit, train in zip(names, trains, strict=True):
        if train.dtype.kind not in "iuf" or sum(side > 1 for side in train.shape) > 1:
            raise DataError(f"{name}: unit {unit} is not a list of spike times.")
    filled = [train.ravel() for train in trains if train.size]
    units = np.repeat(np.arange(len(trains), dtype=np.int32), [train.size for train in trains])
    return Spikes(name, np.concatenate(filled) if filled else np.empty(0), units, names)


def padded_way(matrix: np.ndarray, options: ReadOptions, has_titles: bool) -> str:
    """Return "row" or "column" if each of those lists one unit's sorted times, or else "".

    The lists may be padded with zeros or gaps.
    """
    ways = [("row", matrix), ("column", matrix.T)] * (matrix.dtype.kind != "b")
    # Where both ways are sorted, named columns or else the shorter side are the units.
    if options.transpose or (
        options.transpose is None and (has_titles or len(matrix) > matrix.shape[1])
    ):
        ways.reverse()
    for way, lines in ways:
        if len(lines) > MOST_UNITS or lines.shape[1] < (3 if options.bin_width else 8):
            continue
        if not all(is_rising(_unpadded(line[:1000])) for line in lines):  # settles most, quickly
            continue
        if not all(map(is_rising, trains := list(map(_unpadded, lines)))):
            continue
        longest, padding = max(trains, key=len), lines.size - sum(map(len, trains))
        if options.bin_width and (len(longest) > 1 or not all(map(is_whole, trains))):
            return way
        if is_train(longest) or (padding >= len(trains) > 1 and len(longest) >= 8):
            return way
    return ""


def from_padded(name: str, ids: Iterable[object], lines: np.ndarray, way: str) -> Spikes:
    """Build Spikes from a matrix with one unit's padded times in each row, refusing unsorted times.

    `way` says whether those were rows or columns in the file, for the message.
    """
    trains = list(map(_unpadded, lines))
    for number, train in enumerate(trains, start=1):
        if not is_rising(train):
            raise DataError(f"{name}: the spike times in {way} {number} are not sorted.")
    padding = lines.size - sum(map(len, trains))
    notes = (f"{padding:,} zeros or gaps are padding.",) * bool(padding)
    return replace(from_trains(name, ids, trains), notes=notes)


def _unpadded(values: np.ndarray) -> np.ndarray:
    """Return one unit's times without gaps, or the zeros that pad either end."""
    values = values[values == values]
    filled = np.flatnonzero(values)
    if not len(filled):
        return values[:0]
    first = 0 if filled[0] == 1 else filled[0]  # one leading 0 is a spike at that time
    return values[first : filled[-1] + 1]
