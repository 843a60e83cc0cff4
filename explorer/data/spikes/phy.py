"""Kilosort's and phy's folders."""

import re
from dataclasses import replace

import numpy as np

from explorer.data.arrays.matrices import npy_array
from explorer.data.dataset import DataError, Limits, ReadOptions
from explorer.data.errors import NeedsOption, listed
from explorer.data.files import PHY_FILES, File
from explorer.data.spikes.binning import needs_width, without_units
from explorer.data.spikes.trains import Spikes, from_events

# params.py is Python from a stranger, so it is searched and never run.
_SAMPLE_RATE = re.compile(
    rb"^\W*sample_rate\s*=\s*(?:[\w.]*float\w*\(|['\"])?(\d[\d_]*\.?\d*(?:[eE][-+]?\d+)?)['\")]?"
    rb"[ \t;]*(?:#.*)?\r?$",
    re.MULTILINE,
)


def is_phy(files: list[File]) -> bool:
    names = {file.base_name for file in files}
    return "spike_times.npy" in names and len(names.intersection(PHY_FILES)) > 1


def read_phy(name: str, files: list[File], options: ReadOptions, limits: Limits) -> Spikes:
    found = _one_folder(name, files)
    if options.bin_width is None:
        raise needs_width(name)
    # The clusters are the templates after merging and splitting.
    clusters = found.get("spike_clusters.npy") or found.get("spike_templates.npy")
    if clusters is None:
        raise DataError(f"{name} needs spike_clusters.npy, which says whose each spike is.")
    stated = _SAMPLE_RATE.findall(found["params.py"].read()) if "params.py" in found else []
    rate = options.sample_rate or (float(stated[-1]) if stated else None)
    if not rate:
        raise NeedsOption(
            f"{name} has no params.py that gives sample_rate as a number. Set sample_rate "
            "(--sample-rate), in samples a second.",
        )
    samples = npy_array(found["spike_times.npy"], limits).ravel()
    if samples.dtype.kind == "i":  # none is before the file's start, so a negative one is dropped
        samples = samples.astype(np.int64, copy=False).view(np.uint64)
    spikes = from_events(name, samples, npy_array(clusters, limits).ravel())

    groups = _groups(found.get("cluster_group.tsv") or found.get("cluster_groups.csv"))
    ids = sorted({*spikes.ids, *groups}, key=float)
    if len(ids) > len(spikes.ids):
        column = {unit: i for i, unit in enumerate(ids)}
        moved = np.array([column[unit] for unit in spikes.ids], np.int32)
        spikes = replace(spikes, units=moved[spikes.units], ids=tuple(ids))
    notes = [f"The units are those of {clusters.base_name}."]
    if noise := [unit for unit, is_noise in groups.items() if is_noise]:
        notes.append(f"Clusters marked as noise were left out: {listed(noise)}.")
    spikes = replace(spikes, rate=rate, notes=tuple(notes))
    return without_units(spikes, [*noise, *options.ignore])


def _one_folder(name: str, files: list[File]) -> dict[str, File]:
    folders = [f.name.rpartition("/")[0] for f in files if f.base_name == "spike_times.npy"]
    if len(folders) > 1:
        raise DataError(f"{name} holds several sorted recordings. Choose one: {listed(folders)}.")
    return {f.base_name: f for f in files if f.name.rpartition("/")[0] == folders[0]}


def _groups(file: File | None) -> dict[str, bool]:
    """Whether each listed cluster is noise."""
    lines = file.read().decode("utf-8-sig", "replace").lower().splitlines() if file else []
    groups = {}
    for words in (re.findall(r"[^\s,;\"]+", line) for line in lines):
        ids = [word for word in words if re.fullmatch(r"[0-9]+(\.0*)?", word)]
        if ids and len(words) > 1 and words[0] in (ids[0], "good", "mua", "noise", "unsorted"):
            groups[str(int(float(ids[0])))] = "noise" in words
    return groups
