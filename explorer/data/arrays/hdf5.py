"""HDF5 files: the units of a Neurodata Without Borders file, SONATA, or plain variables."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from explorer.data.arrays.variables import Variable, from_variables
from explorer.data.dataset import Dataset, Limits, ReadOptions
from explorer.data.errors import DataError, parsing
from explorer.data.files import File
from explorer.data.layout import Layout
from explorer.data.spikes.trains import Spikes, check_width
from explorer.data.tables.cells import cell_of

if TYPE_CHECKING:
    import h5py


def read_units(
    name: str, arrays: Mapping[str, Variable], options: ReadOptions, limits: Limits
) -> Spikes:
    """Read the spikes in an NWB file's table of units, with the intervals that were observed."""

    def column(key: str) -> np.ndarray:
        """Load the array at a path as a flat one, refusing a file that lacks it."""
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


def arrays_in(file: "h5py.File") -> tuple[dict[str, "h5py.Dataset"], bool]:
    """Return a file's own arrays, unread, and whether it also refers to other files.

    The other files are never opened: an upload must not name files on the server.
    """
    import h5py

    links: dict[str, object] = {}
    file.visititems_links(links.__setitem__)
    items = {key: file[key] for key, link in links.items() if isinstance(link, h5py.HardLink)}
    arrays = {key: item for key, item in items.items() if isinstance(item, h5py.Dataset)}
    own = {key: array for key, array in arrays.items() if not (array.external or array.is_virtual)}
    leads_out = any(isinstance(link, h5py.ExternalLink) for link in links.values())
    return own, leads_out or len(own) < len(arrays)


@contextmanager
def opened(name: str, path: Path) -> Iterator["h5py.File"]:
    """Yield an HDF5 file open for reading, trying again without a lock if the first try fails."""
    import h5py

    with parsing(name):
        try:  # HDF5 shares a file within a process only if it is locked alike
            file = h5py.File(path, "r")
        except OSError:
            file = h5py.File(path, "r", locking=False)
    with file:
        yield file


def read_hdf5(file: File, options: ReadOptions, limits: Limits) -> Dataset | Spikes:
    """Read an NWB file's units, or another HDF5 file's variables. Refuse pandas' layout."""
    with file.on_disk() as path, opened(file.name, path) as root:
        with parsing(file.name):
            arrays = arrays_in(root)[0]
            variables = {key: _variable(key, a) for key, a in arrays.items() if a.shape is not None}
        options = replace(options, key=options.key and options.key.strip("/"))
        if (file.suffix == ".nwb" or "nwb_version" in root.attrs) and options.key not in arrays:
            return read_units(file.name, variables, options, limits)
        if any("pandas_type" in array.parent.attrs for array in arrays.values()):
            raise DataError(f"{file.name} is in pandas' layout. Pass what pandas.read_hdf gives.")
        return from_variables(file.name, variables, options, limits)


def _variable(key: str, array: "h5py.Dataset") -> Variable:
    """Return an HDF5 array as an unread variable, with any unit of measurement that it states."""
    # SONATA's timestamps are milliseconds, unless they say otherwise.
    is_sonata = key.startswith("spikes/") and key.endswith("/timestamps")
    is_sonata = is_sonata and ("node_ids" in array.parent or "gids" in array.parent)
    stated = np.ravel(array.attrs.get("units", array.attrs.get("unit", "ms" * is_sonata)))
    unit = " ".join(str(cell_of(each)) for each in stated)
    return Variable(array.shape, partial(_values, array), array.dtype.kind in "biufc", unit=unit)


def _values(array: "h5py.Dataset") -> np.ndarray:
    """Load a whole HDF5 array, decoding any text as UTF-8."""
    import h5py

    is_text = h5py.check_string_dtype(array.dtype)
    return np.array(array.asstr("utf-8")[()]).astype(str) if is_text else np.asarray(array[()])
