"""HDF5 files: an NWB file's units table, or plain matrices."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from explorer.data.arrays.variables import Variable, from_variables
from explorer.data.dataset import DataError, Dataset, Limits, ReadOptions
from explorer.data.files import File
from explorer.data.spikes.binning import needs_width, without_units
from explorer.data.spikes.trains import Spikes

if TYPE_CHECKING:
    import h5py


def arrays_in(file: "h5py.File") -> tuple[dict[str, "h5py.Dataset"], bool]:
    """The file's own arrays, unread, and whether it has others, which lie in other files.

    Those are never opened: an upload must not name files on the server.
    """
    import h5py

    links: dict[str, object] = {}
    file.visititems_links(links.__setitem__)
    items = {key: file[key] for key, link in links.items() if isinstance(link, h5py.HardLink)}
    arrays = {key: item for key, item in items.items() if isinstance(item, h5py.Dataset)}
    own = {key: array for key, array in arrays.items() if not (array.external or array.is_virtual)}
    leads_out = any(isinstance(link, h5py.ExternalLink) for link in links.values())
    return own, leads_out or len(own) < len(arrays)


def read_hdf5(file: File, options: ReadOptions, limits: Limits) -> Dataset | Spikes:
    import h5py

    with file.on_disk() as path, h5py.File(path, "r", locking=False) as opened:
        arrays, _ = arrays_in(opened)
        if file.suffix == ".nwb" or "nwb_version" in opened.attrs:
            return _units_table(file.name, arrays, options, limits)
        if any("pandas_type" in opened[key.rpartition("/")[0] or "/"].attrs for key in arrays):
            raise DataError(
                f"{file.name} is in pandas' own layout. Pass what pandas.read_hdf gives, or save "
                "the table as CSV."
            )
        variables = {
            key: Variable(array.shape, partial(_values, array), array.dtype.kind in "biufc")
            for key, array in arrays.items()
            if array.shape is not None
        }
        options = replace(options, key=options.key and options.key.lstrip("/"))
        return from_variables(file.name, variables, options, limits)


def _values(array: "h5py.Dataset") -> np.ndarray:
    import h5py

    if h5py.check_string_dtype(array.dtype):
        return np.array(array.asstr("utf-8")[()]).astype(str)
    return np.asarray(array[()])


def _units_table(
    name: str, arrays: Mapping[str, "h5py.Dataset"], options: ReadOptions, limits: Limits
) -> Spikes:
    def column(key: str) -> np.ndarray:
        limits.check_values(name, arrays[key].size)
        return _values(arrays[key])

    table = (options.key or "units").strip("/")
    if f"{table}/spike_times_index" not in arrays:
        others = [key.rpartition("/")[0] for key in arrays if key.endswith("/spike_times_index")]
        raise DataError(
            f"{name} has no table {table!r} of spike times. "
            + (f"Set key to one of {others}." if others else "Sort its spikes first.")
        )
    if options.bin_width is None:
        raise needs_width(name)
    limits.check_features(name, arrays[f"{table}/id"].size, "Each unit is a feature.")
    ids, times = tuple(map(str, column(f"{table}/id"))), column(f"{table}/spike_times")
    counts: np.ndarray = np.diff(column(f"{table}/spike_times_index").astype(np.int64), prepend=0)
    if len(counts) != len(ids) or (counts < 0).any() or counts.sum() != len(times):
        raise DataError(f"{name} is damaged: its spike_times_index does not fit its spike_times.")

    observed, notes = [], []
    if f"{table}/obs_intervals_index" in arrays:
        ends = column(f"{table}/obs_intervals_index").astype(np.int64)
        each = np.split(column(f"{table}/obs_intervals").reshape(-1, 2), ends[:-1])
        ignored = set(map(str, options.ignore))
        wanted = (own for unit, own in zip(ids, each, strict=True) if unit not in ignored)
        observed = list({own.tobytes(): own for own in wanted if len(own)}.values())
        if len(observed) > 1:
            notes.append(
                "The units' obs_intervals differ, so only the time that they all share was binned. "
                "The ignore option leaves out a unit."
            )
    if "intervals/invalid_times/start_time" in arrays:
        starts, stops = (column(f"intervals/invalid_times/{e}_time") for e in ("start", "stop"))
        valid = np.column_stack([[-np.inf, *np.sort(stops)], [*np.sort(starts), np.inf]])
        observed.append(valid[valid[:, 0] < valid[:, 1]])
        notes.append("The file's invalid_times were left out.")
    units = np.repeat(np.arange(len(ids), dtype=np.int32), counts)
    spikes = Spikes(name, times, units, ids, 1.0, observed, tuple(notes))
    return without_units(spikes, options.ignore)
