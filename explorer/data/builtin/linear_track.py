"""A real recording: sorted units of a rat that runs on a linear track for the first half.

From nelpy's example data, under the MIT licence.
"""

import re
from dataclasses import replace

import numpy as np

from explorer.data.arrays.matlab import read_matlab
from explorer.data.builtin.download import fetch
from explorer.data.dataset import DataError, Dataset, Limits, ReadOptions
from explorer.data.errors import listed
from explorer.data.files import File
from explorer.data.spikes.binning import counted
from explorer.data.spikes.trains import Spikes

NAME, BIN_WIDTH = "linear-track", 0.1
URL = (
    "https://raw.githubusercontent.com/nelpy/example-data/"
    "099548c0608ffaa92933c66346c0d96f05a18622/linear-track/"
)
SPIKES, TRAJECTORY = "spikes.mat", "trajectory.videoPositionTracking"
SHA256 = {
    SPIKES: "615b05a9228a5eaea7f99d5fc5b11848a4d94fc154104612410c887875b65bc7",
    TRAJECTORY: "10a883302c50e26d5f659ac4ee08d8901f7881c71f6800cd56d999a620b31cb5",
}


def linear_track(options: ReadOptions) -> Dataset:
    """Return the recording's spike counts (in 100 ms bins by default) and the rat's position."""
    if options.split == "test":
        raise DataError(f"{NAME} has no test split. Choose a part of it with `start` and `stop`.")
    width = options.bin_width or BIN_WIDTH
    options = replace(options, bin_width=width, key="spikes.time", trial=False)
    spikes = read_matlab(_file(SPIKES, options), options, Limits())
    assert isinstance(spikes, Spikes)
    notes: tuple[str, ...] = ("Units are named by their place in the file's nested cells.",)
    dataset = counted(replace(spikes, name=NAME, notes=notes), options, Limits())
    layout = dataset.layout.plus({"Left out": listed(options.ignore)} if options.ignore else {})
    assert dataset.bin_starts is not None

    seconds, x, y = _trajectory(_file(TRAJECTORY, options).read())
    centres = dataset.bin_starts + width / 2
    position = [np.interp(centres, seconds, axis, left=np.nan, right=np.nan) for axis in (x, y)]
    note = (
        f"The rat is tracked from start={np.ceil(seconds[0]):.0f} to "
        f"stop={np.floor(seconds[-1]):.0f}. Its position, in camera pixels, is NaN at other times."
    )
    notes = (*dataset.notes, note)
    return replace(dataset, position=np.column_stack(position), notes=notes, layout=layout)


def _file(name: str, options: ReadOptions) -> File:
    """Return one of the recording's files, downloading it if need be."""
    return fetch(NAME, URL, (name,), f"sha256:{SHA256[name]}", options.folder)


def _trajectory(content: bytes) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the seconds, x and y in a Trodes file, over the time that the rat is in view.

    The file has a text header that names its binary fields.
    """
    head, _, body = content.partition(b"<End settings>\n")
    settings = dict(re.findall(r"^(.+?): (.*)$", head.decode(), re.MULTILINE))
    fields = re.findall(r"<(\w+) (\w+)>", settings["Fields"])
    frames = np.frombuffer(body, np.dtype(fields).newbyteorder("<"))
    # With no rat in view, the tracker repeats one place.
    moves = np.flatnonzero(np.diff(frames["xloc"]) | np.diff(frames["yloc"]))
    frames = frames[moves[0] + 1 : moves[-1] + 1]
    return frames["time"] / float(settings["clockrate"]), frames["xloc"], frames["yloc"]
