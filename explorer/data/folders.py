"""Folders whose files' names say what they hold: Kilosort's and phy's, ALF's and suite2p's."""

import math
import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from explorer.data.arrays.matrices import npy_array, npy_header
from explorer.data.dataset import Dataset, Limits, ReadOptions
from explorer.data.errors import DataError, NeedsOption, listed
from explorer.data.files import File
from explorer.data.layout import Layout
from explorer.data.spikes.trains import Spikes, check_width, from_events

# In each, the first file gives the folder away.
_PHY = re.compile(r"(spike_times.npy)|spike_(clusters|templates).npy|params.py|cluster_group.*sv")
_ALF = re.compile(r"(?:_\w+_)?spikes\.(?:(times)|clusters)(?:\.[-\w]+)*\.npy")
_SUITE2P = re.compile(r"(iscell\.npy)|(?:spks|f|fneu)\.npy")
_MEMBER = re.compile("|".join(each.pattern for each in (_PHY, _ALF, _SUITE2P)), re.IGNORECASE)
# params.py is Python from a stranger, so it is searched and never run.
_SAMPLE_RATE = re.compile(r"^sample_rate *=(.*?)[ \t;]*(?:#.*)?\r?$", re.MULTILINE)
_NUMBER = re.compile(r" *(?:[\w.]*float\w*\(|['\"])?(\d+(?:_\d+)*\.?\d*(?:[eE][-+]?\d+)?)['\")]?")


def folder_of(path: Path) -> list[File]:
    """Return the files of the phy, ALF or suite2p folder that a file is part of, or else none."""
    beside = sorted(path.parent.iterdir()) if _MEMBER.fullmatch(path.name) else []
    files = [File.at(each) for each in beside if _MEMBER.fullmatch(each.name)]
    return files if any("iscell" in file.name or "times" in file.name for file in files) else []


def read_folder(
    name: str, files: list[File], options: ReadOptions, limits: Limits
) -> Dataset | Spikes | None:
    """Read the files as a phy, ALF or suite2p folder, or return None if they are none of these.

    Raise NeedsOption if there are several such folders, or spike times without their clusters.
    """
    members = [file for file in files if _MEMBER.fullmatch(file.base_name)]
    for pattern, read in (_PHY, _read_phy), (_ALF, _read_alf), (_SUITE2P, _read_rois):
        own = {file: found for file in members if (found := pattern.fullmatch(file.base_name))}
        folders = list(dict.fromkeys(file.folder for file, found in own.items() if found[1]))
        if folders and len(own) > 1:
            best = [each for each in folders if each.endswith("combined")]  # suite2p's planes
            folders = [each for each in folders if each == options.key] or best or folders
            if len(folders) > 1:
                raise NeedsOption(f"{name} holds {listed(folders)}. Choose one with `key=`.")
            chosen = {file.base_name: file for file in own if file.folder == folders[0]}
            return read(name, chosen, options, limits)
        if folders and len(files) == 1 and options.bin_width and options.unit is not False:
            shape, dtype = npy_header(files[0])
            if math.prod(shape[1:]) == 1 and (pattern is _ALF or dtype.kind in "iu"):
                raise NeedsOption(
                    f"{name} needs the file of clusters that says whose each spike is. Give the "
                    "whole folder, or set `unit=False` if all are of one unit."
                )
    return None


def _read_phy(name: str, found: dict[str, File], options: ReadOptions, limits: Limits) -> Spikes:
    """Read the spikes in a Kilosort or phy folder, marking noise clusters to be left out."""
    check_width(name, options)
    # The clusters are the templates after merging and splitting.
    clusters = found.get("spike_clusters.npy") or found.get("spike_templates.npy")
    if clusters is None:
        raise DataError(f"{name} needs spike_clusters.npy, which says whose each spike is.")
    stated = _NUMBER.fullmatch(["", *_SAMPLE_RATE.findall(_text(found.get("params.py")))][-1])
    if not (rate := options.sample_rate or (stated and float(stated[1]))):
        raise NeedsOption(f"{name} has no params.py that gives a plain rate. Set `sample_rate`.")
    samples = npy_array(found["spike_times.npy"], limits).ravel()
    if samples.dtype.kind == "i":  # none is before the file's start, so a negative one is dropped
        samples = samples.astype(np.int64, copy=False).view(np.uint64)
    spikes = from_events(name, samples, npy_array(clusters, limits).ravel())

    groups = {}  # whether each listed cluster is noise
    curated = found.get("cluster_group.tsv") or found.get("cluster_groups.csv")
    for line in _text(curated).splitlines():
        words = re.findall(r"[^\s,;\"]+", line.lower())
        ids = [word for word in words if re.fullmatch(r"[0-9]+(\.0*)?", word)]
        if ids and len(words) > 1 and words[0] in (ids[0], "good", "mua", "noise", "unsorted"):
            groups[str(int(float(ids[0])))] = "noise" in words
    columns = {unit: i for i, unit in enumerate(sorted({*spikes.ids, *groups}, key=float))}
    if len(columns) > len(spikes.ids):
        moved = np.array([columns[unit] for unit in spikes.ids], np.int32)
        spikes = replace(spikes, units=moved[spikes.units], ids=tuple(columns))
    noise = [unit for unit, is_noise in groups.items() if is_noise]
    notes = (f"Clusters marked as noise were left out: {listed(noise)}.",) * bool(noise)
    layout = Layout({"Format": "phy", "Units": clusters.base_name})
    unwanted = [*noise, *options.ignore]
    return replace(spikes, rate=rate, notes=notes, layout=layout, unwanted=unwanted)


def _text(file: File | None) -> str:
    """Return a file's content as text, or the empty text if there is no file."""
    return file.read().decode("utf-8-sig", "replace") if file else ""


def _read_alf(name: str, found: dict[str, File], options: ReadOptions, limits: Limits) -> Spikes:
    """Read the spikes in an ALF folder, from spikes.times.npy and spikes.clusters.npy."""
    check_width(name, options)
    pair = [[found[key] for key in found if f".{word}." in key] for word in ("times", "clusters")]
    if list(map(len, pair)) != [1, 1]:
        raise DataError(f"{name} needs one spikes.times.npy and one spikes.clusters.npy.")
    spikes = from_events(name, *(npy_array(file, limits).ravel() for (file,) in pair))
    return replace(spikes, rate=1.0, layout=Layout({"Format": "ALF"}))


def _read_rois(name: str, found: dict[str, File], options: ReadOptions, limits: Limits) -> Dataset:
    """Read the traces of the regions that suite2p calls cells, as frames × cells."""
    is_open = options.key in (None, "iscell", found["iscell.npy"].folder)
    signals = ["spks", "f"] if is_open else [str(options.key).lower()]
    if not (file := next((found[key] for s in signals if (key := f"{s}.npy") in found), None)):
        raise NeedsOption(f"{name} holds {listed(found)}. Choose the traces with `key=`.")
    traces, verdicts = npy_array(file, limits), npy_array(found["iscell.npy"], limits)
    is_undone = is_open and not traces.any() and "f.npy" in found
    if is_undone:  # without deconvolution, suite2p saves zeros as the spikes
        traces = npy_array(file := found["f.npy"], limits)
    if traces.ndim != 2 or verdicts.shape[:1] != traces.shape[:1]:
        raise DataError(f"{name} is damaged: its iscell.npy does not fit {file.name}.")
    cells = np.flatnonzero(verdicts.reshape(len(traces), -1)[:, 0])
    if not len(cells):
        raise DataError(f"{name}'s iscell.npy calls no region a cell.")
    note = f"{len(cells):,} of {len(traces):,} regions are cells. `key` chooses spks, F or Fneu."
    note += " spks.npy is all zeros, so F.npy was read." * is_undone
    layout, ids = Layout({"Format": "suite2p", "Traces": file.name}), tuple(map(str, cells))
    return Dataset(name, traces[cells].T, feature_names=ids, notes=(note,), layout=layout)
