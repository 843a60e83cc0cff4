"""The units table of a Neurodata Without Borders file."""

from collections.abc import Mapping

import numpy as np

from explorer.data.arrays.variables import Variable
from explorer.data.dataset import Limits, ReadOptions
from explorer.data.errors import DataError
from explorer.data.layout import Layout
from explorer.data.spikes.trains import Spikes, check_width


def read_units(
    name: str, arrays: Mapping[str, Variable], options: ReadOptions, limits: Limits
) -> Spikes:
    def column(key: str) -> np.ndarray:
        if key not in arrays:
            raise DataError(f"{name} is damaged: it has no {key}.")
        return arrays[key].vector(name, limits)

    table = options.key or "units"
    if f"{table}/spike_times_index" not in arrays:
        others = [key.rpartition("/")[0] for key in arrays if key.endswith("/spike_times_index")]
        raise DataError(
            f"{name} has no table {table!r} of spike times. Sort its spikes first, or set `key` to "
            + (f"one of {others}." if others else "the path of a matrix of traces.")
        )
    check_width(name, options)
    ids, times = column(f"{table}/id"), column(f"{table}/spike_times")
    names = column(f"{table}/unit_name") if f"{table}/unit_name" in arrays else ids[:0]
    ids, called = (names, "unit_name") if len(set(names)) == len(ids) else (ids, "id")
    counts: np.ndarray = np.diff(column(f"{table}/spike_times_index").astype(np.int64), prepend=0)
    if len(counts) != len(ids) or (counts < 0).any() or counts.sum() != len(times):
        raise DataError(f"{name} is damaged: its spike_times_index does not fit its spike_times.")

    observed, notes = [], []
    if f"{table}/obs_intervals_index" in arrays:
        ends = column(f"{table}/obs_intervals_index").astype(np.int64)
        each = np.split(column(f"{table}/obs_intervals").reshape(-1, 2), ends[:-1])
        ignored = {str(unit).removeprefix("unit ") for unit in options.ignore}
        wanted = (own for unit, own in zip(ids, each, strict=False) if str(unit) not in ignored)
        observed = list({own.tobytes(): own for own in wanted if len(own)}.values())
        if len(observed) > 1:
            notes.append("Only the time in all units' obs_intervals counts. `ignore` drops a unit.")
    if "intervals/invalid_times/start_time" in arrays:
        starts, stops = (column(f"intervals/invalid_times/{e}_time") for e in ("start", "stop"))
        valid = np.column_stack([[-np.inf, *np.sort(stops)], [*np.sort(starts), np.inf]])
        observed.append(valid[valid[:, 0] < valid[:, 1]])
        notes.append("The file's invalid_times were left out.")
    units = np.repeat(np.arange(len(ids), dtype=np.int32), counts)
    layout = Layout({"Format": "NWB", "Units": f"{table}/{called}"})
    return Spikes(name, times, units, tuple(map(str, ids)), 1.0, observed, tuple(notes), layout)
