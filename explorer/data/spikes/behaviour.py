"""A second table that says where the animal was, or what it was shown, at each time."""

import re
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from explorer.data.dataset import Dataset, Limits, ReadOptions
from explorer.data.errors import DataError
from explorer.data.layout import Column
from explorer.data.loading import load_upload
from explorer.data.spikes.trains import letters, names_time, names_unit, stated_rate

_COORDINATE = re.compile(r"(?:pos(?:ition)?|loc|head|linear)?(?P<axis>[xy])?(?:pos(?:ition)?|loc)?")
_LENGTH_UNIT = re.compile(r"[\W_]+(cm|mm|m|px|pixels?)\W*$", re.IGNORECASE)
_STIMULUS = re.compile(r"stim(ulus)?(id|name)?|odou?r|condition|tone|image|epoch|state")
_TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx")
LONGEST_GAP = 10  # × the tracker's usual step. Over a longer gap, the position is not known.


def behaviour_columns(name: str, content: bytes, limits: Limits) -> tuple[Column, ...]:
    """Return a table's column of times, then its coordinates or stimuli. Other files give none."""
    if not name.lower().endswith(_TABLE_SUFFIXES):
        return ()
    start = (
        content
        if name.lower().endswith(".xlsx")
        else b"".join(content[:20_000].splitlines(True)[:100])
    )
    try:
        columns = load_upload({name: start}, ReadOptions(time=False), limits).layout.columns
    except DataError as error:
        columns = error.layout.columns if error.layout else ()
    times = [each for each in columns if names_time(each.name)]
    if not times or any(names_unit(each.name) for each in columns):
        return ()
    axes: dict[str, Column] = {}
    for column in columns:
        title = letters(_LENGTH_UNIT.sub("", column.name))
        if title and (found := _COORDINATE.fullmatch(title)) and not column.has_words:
            axes.setdefault(found["axis"] or "along", column)
    places = [axes["along"]] if "along" in axes else [axes[axis] for axis in "xy" if axis in axes]
    stimuli = [each for each in columns if _STIMULUS.fullmatch(letters(each.name))]
    # A wider table with a column of stimuli holds the counts themselves.
    chosen = places or (stimuli if len(columns) == 2 else [])
    return (times[0], *chosen) if chosen else ()


def with_behaviour(recording: Dataset, name: str, content: bytes, limits: Limits) -> Dataset:
    """Return the recording with the table's position or stimulus in the middle of each bin."""
    if not (columns := behaviour_columns(name, content, limits)):
        raise DataError(
            f"{name} needs a column called time, and either x, y or position, or else only one "
            "called stimulus."
        )
    if recording.bin_starts is None or not recording.bin_width:
        raise DataError(
            f"{name} gives times, and {recording.name} has none. Read that with `bin_width=0.025`."
        )
    time, *others = columns
    is_stimulus = bool(_STIMULUS.fullmatch(letters(others[0].name)))
    table = _read({name: content}, columns, is_stimulus, limits)
    values = dict(zip(table.feature_names or (), table.examples.T.astype(float), strict=True))
    seconds = values[time.name] / (stated_rate(time.name) or 1)
    order = np.argsort(seconds, kind="stable")
    seconds, middles = seconds[order], recording.bin_starts + recording.bin_width / 2
    latest = np.searchsorted(seconds, middles, side="right") - 1
    is_covered = (latest >= 0) & (middles <= seconds[-1])
    if not is_covered.any() or seconds[-1] - seconds[0] > 100 * (middles[-1] - middles[0]):
        raise DataError(
            f"{name}'s times run from {seconds[0]:,.10g} to {seconds[-1]:,.10g}, and the bins of "
            f"{recording.name} from {middles[0]:,.6g} s to {middles[-1]:,.6g} s. Put both on one "
            "clock. If its times are milliseconds, call their column 'time (ms)'."
        )
    paired = replace(recording, name=f"{recording.name.partition(' + ')[0]} + {name}")
    if table.labels is not None:
        labels = np.where(latest >= 0, table.labels[order][latest].astype(str), "")
        note = f"Each stimulus in {name} lasts until the time in its next row."
        return replace(paired, labels=labels, position=None, notes=(*recording.notes, note))

    steps = np.diff(seconds, append=seconds[-1])
    is_covered &= steps[latest] <= max(LONGEST_GAP * np.median(steps), recording.bin_width)
    position = np.zeros((len(middles), 2))
    for axis, column in enumerate(others):
        position[:, axis] = np.interp(middles, seconds, values[column.name][order])
    position[~is_covered] = np.nan
    note = f"{name} gives a position for {is_covered.sum():,} of the {len(middles):,} bins."
    return replace(paired, labels=None, position=position, notes=(*recording.notes, note))


def _read(
    contents: Mapping[str, bytes], columns: tuple[Column, ...], is_stimulus: bool, limits: Limits
) -> Dataset:
    """Read only the given columns, without the rows in which the tracker lost the animal."""
    label = columns[1].position if is_stimulus else False
    options = ReadOptions(time=False, index=False, label=label, missing="drop", image_shape=False)
    try:
        width = load_upload(contents, options, limits).layout.width
    except DataError as error:
        width = error.layout.width if error.layout else 0
    ignored = tuple(sorted(set(range(width)) - {each.position for each in columns}))
    return load_upload(contents, replace(options, ignore=ignored), limits)
